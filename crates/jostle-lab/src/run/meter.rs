//! Counts what the peers send and receive, second by second.

use std::collections::BTreeMap;
use std::time::Duration;

use jostle_core::base::{Purpose, Traffic};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{STEP, Script};
use crate::score::Histogram;

/// A peer's bytes since it started.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counters {
    /// Those sent, in the order of [`Purpose::ALL`].
    pub sent: [u64; Purpose::ALL.len()],
    /// Those received.
    pub received: u64,
}

impl From<Traffic> for Counters {
    fn from(traffic: Traffic) -> Self {
        let sent = Purpose::ALL.map(|(purpose, _)| traffic.sent_for(purpose));
        Self { sent, received: traffic.received() }
    }
}

/// What a run cost, after its warm-up. Bytes include IP, UDP and encryption.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Usage {
    /// How long was counted, in seconds.
    pub counted_s: f64,
    /// Everything in and out of the backbone.
    pub backbone_bytes: u64,
    /// Everything that anyone sent.
    pub total_bytes: u64,
    /// What the peers' bytes were spent on.
    pub peer_bytes_by_purpose: BTreeMap<&'static str, u64>,
    /// The most links that any peer held at once.
    pub links_max: usize,
    /// Of one peer's bits sent in one second: the mean.
    pub upload_mean_bps: u64,
    /// The same: the median.
    pub upload_median_bps: u64,
    /// The same: the 99th percentile.
    pub upload_p99_bps: u64,
    /// The same: the most.
    pub upload_max_bps: u64,
    /// Of one peer's bits received in one second: the mean.
    pub download_mean_bps: u64,
    /// The same: the 99th percentile.
    pub download_p99_bps: u64,
    /// Of the time that a peer's packet waited in its own uplink's queue: the 95th percentile.
    /// Only a simulation can tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue_p95_ms: Option<f64>,
    /// What the plots are drawn from.
    #[serde(skip)]
    pub detail: UsageDetail,
}

/// The distributions behind a [`Usage`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct UsageDetail {
    /// The bits sent, over every peer and second.
    pub uploads: Histogram,
    /// The bits received.
    pub downloads: Histogram,
    /// How long the peers' packets waited in their uplinks' queues, in microseconds.
    pub queue_waits: Histogram,
}

/// Turns readings of the peers' counters into a [`Usage`].
///
/// Whenever [`is_due`](Self::is_due), and once more at the end, the driver reads every peer and
/// the backbone. It also reads a peer one last time when that is gone.
#[derive(Debug)]
pub struct Meter {
    /// The first step that is counted.
    start: Duration,
    end: Duration,
    last: FxHashMap<usize, Counters>,
    by_purpose: [u64; Purpose::ALL.len()],
    uploads: Histogram,
    downloads: Histogram,
    /// The backbone's bytes, sent and received: at the start, and at the latest reading.
    backbone: [(u64, u64); 2],
    links_max: usize,
}

impl Meter {
    /// A meter for one run of `script`.
    pub fn new(script: &Script) -> Self {
        Self {
            start: STEP * script.warmup().as_micros().div_ceil(STEP.as_micros()) as u32,
            end: script.length(),
            last: FxHashMap::default(),
            by_purpose: Default::default(),
            uploads: Histogram::default(),
            downloads: Histogram::default(),
            backbone: [(0, 0); 2],
            links_max: 0,
        }
    }

    /// Whether a counted second starts at this step. Read before the step's cues are given.
    pub fn is_due(&self, at: Duration) -> bool {
        at.checked_sub(self.start).is_some_and(|counted| counted.subsec_nanos() == 0)
    }

    /// Whether counting starts at this step.
    pub fn starts_at(&self, at: Duration) -> bool {
        at == self.start
    }

    /// Takes one peer's counters.
    pub fn read_peer(&mut self, at: Duration, visit: usize, counters: Counters) {
        let last = self.last.insert(visit, counters).unwrap_or_default();
        if at > self.start {
            let bytes: [u64; Purpose::ALL.len()] =
                std::array::from_fn(|i| counters.sent[i] - last.sent[i]);
            self.by_purpose = std::array::from_fn(|i| self.by_purpose[i] + bytes[i]);
            self.uploads.add(8 * bytes.iter().sum::<u64>());
            self.downloads.add(8 * (counters.received - last.received));
        }
    }

    /// Takes the bytes that the backbone has sent and received since the run began.
    pub fn read_backbone(&mut self, at: Duration, sent: u64, received: u64) {
        if at <= self.start {
            self.backbone[0] = (sent, received);
        }
        self.backbone[1] = (sent, received);
    }

    /// Notes that some peer held this many links.
    pub fn note_links(&mut self, links: usize) {
        self.links_max = self.links_max.max(links);
    }

    /// What has been counted, with the `queue_waits` of [`UsageDetail`] if the driver knows them.
    pub fn finish(self, queue_waits: Option<Histogram>) -> Usage {
        let [first, last] = self.backbone;
        let (sent, received) = (last.0 - first.0, last.1 - first.1);
        Usage {
            counted_s: self.end.saturating_sub(self.start).as_secs_f64(),
            backbone_bytes: sent + received,
            total_bytes: sent + self.by_purpose.iter().sum::<u64>(),
            peer_bytes_by_purpose: Purpose::ALL
                .iter()
                .map(|&(_, name)| name)
                .zip(self.by_purpose)
                .collect(),
            links_max: self.links_max,
            upload_mean_bps: self.uploads.mean().round() as u64,
            upload_median_bps: self.uploads.percentile(50),
            upload_p99_bps: self.uploads.percentile(99),
            upload_max_bps: self.uploads.percentile(100),
            download_mean_bps: self.downloads.mean().round() as u64,
            download_p99_bps: self.downloads.percentile(99),
            queue_p95_ms: queue_waits.as_ref().map(|waits| waits.percentile(95) as f64 / 1000.0),
            detail: UsageDetail {
                uploads: self.uploads,
                downloads: self.downloads,
                queue_waits: queue_waits.unwrap_or_default(),
            },
        }
    }
}
