//! The figures by which schemes are compared, and how they vary with the seed.

use serde::Serialize;

use crate::run::Outcome;

/// One column of a comparison.
pub(super) struct Measure {
    /// Its key in JSON, where it has the unit that a single run gives it.
    pub(super) key: &'static str,
    pub(super) name: &'static str,
    /// The unit for people, and how many of it the JSON's unit makes.
    pub(super) unit: &'static str,
    pub(super) scale: f64,
    pub(super) decimals: usize,
    pub(super) read: fn(&Outcome) -> f64,
}

const fn measure(
    (key, name): (&'static str, &'static str),
    (unit, scale, decimals): (&'static str, f64, usize),
    read: fn(&Outcome) -> f64,
) -> Measure {
    Measure { key, name, unit, scale, decimals, read }
}

const PERCENT: (&str, f64, usize) = ("%", 100.0, 1);
const SECONDS: (&str, f64, usize) = ("s", 1.0, 1);
const METRES: (&str, f64, usize) = ("m", 1.0, 3);
const KBPS: (&str, f64, usize) = ("kbit/s", 1e-3, 0);

/// Who is shown, and what that costs the backbone and the busiest peers.
pub(super) const MEASURES: [Measure; 9] = [
    measure(("inconsistency_mean", "inconsistency"), ("%", 100.0, 2), |run| {
        run.score.inconsistency_mean
    }),
    measure(("perfect_share", "perfect"), PERCENT, |run| run.score.perfect_share),
    measure(("episode_p90_s", "episode p90"), ("s", 1.0, 2), |run| run.score.episode_p90_s),
    measure(("blind_max_s", "blind max"), SECONDS, |run| run.score.blind_max_s),
    measure(("ghost_max_s", "ghost max"), SECONDS, |run| run.score.ghost_max_s),
    measure(("reporting_share", "reporting"), PERCENT, |run| run.score.reporting_share),
    measure(("backbone_kb_s", "backbone"), ("kB/s", 1.0, 1), Outcome::backbone_kb_s),
    measure(("upload_p99_bps", "upload p99"), KBPS, |run| run.usage.upload_p99_bps as f64),
    measure(("links_max", "links"), ("max", 1.0, 0), |run| run.usage.links_max as f64),
];

/// How well poses are shown, and what that asks of a peer's line.
pub(super) const POSE_MEASURES: [Measure; 10] = [
    measure(("near_error_p95_m", "near error p95"), METRES, |run| run.score.poses.near_error_p95_m),
    measure(("near_stray_p99_m", "near stray p99"), METRES, |run| run.score.poses.near_stray_p99_m),
    measure(("near_facing_p95_deg", "near facing p95"), ("deg", 1.0, 1), |run| {
        run.score.poses.near_facing_p95_deg
    }),
    measure(("state_wrong_share", "wrong state"), ("%", 100.0, 2), |run| {
        run.score.poses.state_wrong_share
    }),
    measure(("carrier_share", "carrying"), PERCENT, |run| run.score.carrier_share),
    measure(("served_share", "served"), PERCENT, |run| run.score.served_share),
    measure(("upload_median_bps", "upload median"), KBPS, |run| run.usage.upload_median_bps as f64),
    measure(("download_mean_bps", "download mean"), KBPS, |run| run.usage.download_mean_bps as f64),
    measure(("download_p99_bps", "download p99"), KBPS, |run| run.usage.download_p99_bps as f64),
    measure((QUEUE_KEY, "queue p95"), ("ms", 1.0, 1), |run| run.usage.queue_p95_ms.unwrap_or(0.0)),
];

/// The one figure that a run on real sockets lacks.
const QUEUE_KEY: &str = "queue_p95_ms";

/// One figure over the seeds.
#[derive(Debug, Clone, Copy, Serialize)]
pub(super) struct Spread {
    pub(super) mean: f64,
    pub(super) min: f64,
    pub(super) max: f64,
}

impl Spread {
    pub(super) fn of(values: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        Self {
            mean: values.clone().sum::<f64>() / values.len() as f64,
            min: values.clone().fold(f64::INFINITY, f64::min),
            max: values.fold(f64::NEG_INFINITY, f64::max),
        }
    }
}

impl Measure {
    pub(super) fn is_known_of(&self, run: &Outcome) -> bool {
        self.key != QUEUE_KEY || run.usage.queue_p95_ms.is_some()
    }

    pub(super) fn title(&self) -> String {
        format!("{} ({})", self.name, self.unit)
    }

    /// The mean in the unit for people, and half the range if it is `with_range`.
    pub(super) fn write(&self, spread: Spread, with_range: bool) -> String {
        let number = |value: f64| format!("{:.*}", self.decimals, value * self.scale);
        match with_range {
            true => format!("{} ±{}", number(spread.mean), number((spread.max - spread.min) / 2.0)),
            false => number(spread.mean),
        }
    }
}
