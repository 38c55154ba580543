//! What the backbone knows of one visit.

use std::time::Duration;

use rustc_hash::FxHashSet;

use crate::link::{Link, PATIENCE};
use crate::peer::COVERED_PATIENCE;
use crate::range::Place;
use crate::trust::PublicKey;
use crate::wire::{Card, Record, Seek, Status};
use crate::{Stamp, Time, VisitId};

/// A position is not predicted further ahead than a reporting peer lets it be.
const MOST_PREDICTION_S: f64 = 4.0;
/// The backbone waits this much longer than a peer would, so that the peer is the one that probes.
const COURTESY: Duration = Duration::from_millis(150);

#[derive(Debug)]
pub(super) struct Member {
    pub(super) key: PublicKey,
    /// The serial of its latest login or change of mode.
    pub(super) serial: u32,
    pub(super) reporting: bool,
    /// Its latest record, and when that was true.
    pub(super) record: Option<(Record, Time)>,
    /// The others that it has been told of, and that are still in its range.
    pub(super) told: FxHashSet<VisitId>,
    pub(super) next_scan: Time,
    pub(super) next_check: Time,
}

impl Member {
    pub(super) fn new(now: Time, key: PublicKey) -> Self {
        let told = FxHashSet::default();
        Self {
            key,
            serial: 0,
            reporting: false,
            record: None,
            told,
            next_scan: now,
            next_check: now,
        }
    }

    pub(super) fn place(&self, now: Time) -> Option<Place> {
        let (record, dated) = self.record.as_ref()?;
        Some(Place::of(record, now.seconds_since(*dated).min(MOST_PREDICTION_S)))
    }

    /// Where it was when it was last `heard`, on the backbone's word. Dated any later, a hint would
    /// keep a crashed avatar alive.
    pub(super) fn hint(&self, heard: Time) -> Option<Record> {
        self.record.as_ref().map(|(record, _)| record.restated(Status::Hint, Stamp::of(heard)))
    }

    /// The frame that starts a walk towards it.
    pub(super) fn seek(&self, link: &Link, arriving: bool) -> Option<Seek> {
        Some(Seek {
            card: Card::udp(self.key, link.address()),
            hint: self.hint(link.heard())?,
            hops: 0,
            arriving,
        })
    }

    /// How long its link may be silent.
    pub(super) fn patience(&self) -> Duration {
        COURTESY + if self.reporting { PATIENCE } else { COVERED_PATIENCE }
    }
}
