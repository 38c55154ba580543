//! The HyperVerse paper's baseline: everyone reports, and the backbone connects every pair.

use super::neighbours::{MOST_LINKS, Neighbours};
use crate::VisitId;
use crate::link::Ended;
use crate::peer::Parts;
use crate::scheme::Strategy;
use crate::scheme::seeker::Seeker;
use crate::wire::{Record, Seek};

#[derive(Debug, Default)]
pub(crate) struct Tracker {
    neighbours: Neighbours,
}

impl Strategy for Tracker {
    fn link_cap(&self, _asked: usize) -> usize {
        MOST_LINKS
    }

    fn is_reporting(&self) -> bool {
        true
    }

    fn surveyed(&mut self, parts: &mut Parts) {
        self.neighbours.tend(parts);
    }

    fn make_room(&mut self, _parts: &mut Parts, _needed: bool) -> bool {
        true
    }

    fn link_ended(&mut self, parts: &mut Parts, ended: Ended) {
        self.neighbours.link_ended(parts, ended);
    }

    fn seek(&mut self, parts: &mut Parts, seek: Seek) -> Option<(Record, VisitId)> {
        Some(Seeker::of(parts, seek)?.greet(parts))
    }
}
