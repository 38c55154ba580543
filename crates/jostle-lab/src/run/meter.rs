//! Counts what the peers send, second by second.

use std::collections::BTreeMap;
use std::time::Duration;

use jostle_core::traffic::{Purpose, Traffic};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{STEP, Script};
use crate::score::Histogram;

/// The bytes that someone has sent since it started, in the order of [`Purpose::ALL`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Sent(pub [u64; Purpose::ALL.len()]);

impl From<Traffic> for Sent {
    fn from(traffic: Traffic) -> Self {
        Self(Purpose::ALL.map(|(purpose, _)| traffic.sent_for(purpose)))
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
    /// The same: the 99th percentile.
    pub upload_p99_bps: u64,
    /// The same: the most.
    pub upload_max_bps: u64,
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
    last: FxHashMap<usize, Sent>,
    by_purpose: Sent,
    uploads: Histogram,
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
            by_purpose: Sent::default(),
            uploads: Histogram::default(),
            backbone: [(0, 0); 2],
            links_max: 0,
        }
    }

    /// Whether a counted second starts at this step. Read before the step's cues are given.
    pub fn is_due(&self, at: Duration) -> bool {
        at.checked_sub(self.start).is_some_and(|counted| counted.subsec_nanos() == 0)
    }

    /// Takes one peer's counters.
    pub fn read_peer(&mut self, at: Duration, visit: usize, sent: Sent) {
        let last = self.last.insert(visit, sent).unwrap_or_default();
        if at > self.start {
            let bytes: [u64; Purpose::ALL.len()] = std::array::from_fn(|i| sent.0[i] - last.0[i]);
            self.by_purpose.0 = std::array::from_fn(|i| self.by_purpose.0[i] + bytes[i]);
            self.uploads.add(8 * bytes.iter().sum::<u64>());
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

    /// What has been counted.
    pub fn finish(self) -> Usage {
        let [first, last] = self.backbone;
        let (sent, received) = (last.0 - first.0, last.1 - first.1);
        Usage {
            counted_s: self.end.saturating_sub(self.start).as_secs_f64(),
            backbone_bytes: sent + received,
            total_bytes: sent + self.by_purpose.0.iter().sum::<u64>(),
            peer_bytes_by_purpose: Purpose::ALL
                .iter()
                .map(|&(_, name)| name)
                .zip(self.by_purpose.0)
                .collect(),
            links_max: self.links_max,
            upload_mean_bps: self.uploads.mean().round() as u64,
            upload_p99_bps: self.uploads.percentile(99),
            upload_max_bps: self.uploads.percentile(100),
        }
    }
}
