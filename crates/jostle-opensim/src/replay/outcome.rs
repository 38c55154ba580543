//! The figures of a run in a region, as JSON and as a summary for people.

use std::fmt;

use jostle_lab::replay::Punctuality;
use jostle_lab::run::{Script, Settings};
use jostle_lab::score::Score;
use serde::Serialize;

/// How right the two views were.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Outcome {
    /// What was run.
    #[serde(flatten)]
    pub settings: Settings,
    /// The region's name.
    pub region: String,
    /// Whether the run reached its end, rather than being stopped.
    pub complete: bool,
    /// The views that the region gave.
    pub client_server: Score,
    /// The views that the overlay gave.
    pub peer_to_peer: Score,
    /// How far an avatar was from where the trace had it: the median.
    pub off_trace_median_m: f64,
    /// The same: the 90th percentile.
    pub off_trace_p90_m: f64,
    /// Whether the clients kept to real time.
    #[serde(flatten)]
    pub punctuality: Punctuality,
    /// The avatars in the region that were not ours, and were not scored.
    pub strangers: Vec<Stranger>,
    /// Every visit, by the number that it has in the tables' logs.
    pub visits: Vec<VisitRecord>,
}

/// An avatar that is not ours.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Stranger {
    /// Its account's id, as in the tables' logs.
    pub id: String,
    /// Its first and last name.
    pub name: String,
}

/// What became of one visit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct VisitRecord {
    /// The avatar's id in the trace.
    pub id: String,
    /// The account that played it, unless it was over before its turn came.
    pub account: Option<String>,
    /// Why its client ended early, if it did.
    pub trouble: Option<String>,
}

impl VisitRecord {
    pub(super) fn new(script: &Script, visit: usize) -> Self {
        Self {
            id: script.trace().name(script.avatar(visit)).to_owned(),
            account: None,
            trouble: None,
        }
    }
}

/// A row of the comparison: its name, its decimals, and how to read it off a score.
type Measure = (&'static str, usize, fn(&Score) -> f64);

pub(super) const MEASURES: [Measure; 7] = [
    ("inconsistency (%)", 2, |score| 100.0 * score.inconsistency_mean),
    ("perfect views (%)", 1, |score| 100.0 * score.perfect_share),
    ("visits never inconsistent (%)", 0, |score| {
        let visits = &score.detail.inconsistent_time;
        let spotless = visits.iter().find(|&(share, _)| share == 0).map_or(0, |(_, count)| count);
        100.0 * spotless as f64 / visits.count().max(1) as f64
    }),
    ("episode p90 (s)", 1, |score| score.episode_p90_s),
    ("longest episode (s)", 1, |score| score.detail.episodes.percentile(100) as f64 / 1000.0),
    ("longest blind spell (s)", 1, |score| score.blind_max_s),
    ("longest ghost (s)", 1, |score| score.ghost_max_s),
];

impl Outcome {
    pub(super) fn views(&self) -> [(&'static str, &Score); 2] {
        [("client/server", &self.client_server), ("peer-to-peer", &self.peer_to_peer)]
    }

    /// What was run and how faithfully, a sentence a line.
    pub(super) fn circumstances(&self) -> Vec<String> {
        let count = |is: fn(&VisitRecord) -> bool| self.visits.iter().filter(|v| is(v)).count();
        let played = count(|visit| visit.account.is_some());
        let online = self.client_server.detail.moments.iter().map(|moment| moment.online);
        let mut lines = vec![
            format!(
                "{} in {:?}: {played} of {} visits played, {} to {} at once; {} views scored.",
                self.settings.scheme,
                self.region,
                self.visits.len(),
                online.clone().min().unwrap_or(0),
                online.max().unwrap_or(0),
                self.client_server.samples,
            ),
            format!(
                "Avatars were within {} m of the trace half of the time, and within {} m for 90%.",
                self.off_trace_median_m, self.off_trace_p90_m
            ),
        ];
        let notes = [
            ("Clients that dropped out", count(|visit| visit.trouble.is_some())),
            ("Avatars that were not ours, and are not scored", self.strangers.len()),
        ];
        lines.extend(notes.iter().filter(|(_, n)| *n > 0).map(|(what, n)| format!("{what}: {n}.")));
        lines.extend((!self.complete).then(|| "The run was stopped before its end.".to_owned()));
        lines
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n\n{:30}", self.circumstances().join("\n"), "")?;
        self.views().iter().try_for_each(|(name, _)| write!(f, "{name:>15}"))?;
        for (name, decimals, read) in MEASURES {
            write!(f, "\n{name:30}")?;
            self.views()
                .iter()
                .try_for_each(|(_, score)| write!(f, "{:>15.decimals$}", read(score)))?;
        }
        Ok(())
    }
}
