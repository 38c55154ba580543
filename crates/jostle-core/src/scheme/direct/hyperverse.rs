//! The scheme of Esch, Ooi and Scholtes: a covered peer stops reporting, and its neighbours make
//! its introductions.

use super::introductions::Introductions;
use super::neighbours::{MOST_LINKS, Neighbours};
use crate::VisitId;
use crate::geometry::{Condition, Point};
use crate::haste::Haste;
use crate::link::{Ended, Slot};
use crate::peer::{Learned, Parts};
use crate::scheme::Strategy;
use crate::scheme::seeker::Seeker;
use crate::wire::{Record, Seek};

#[derive(Debug)]
pub(crate) struct HyperVerse {
    condition: Condition,
    /// Cluster-mode, in the paper's words; otherwise backbone-mode. The uplink announces a change.
    covered: bool,
    neighbours: Neighbours,
    introductions: Introductions,
}

impl HyperVerse {
    pub(crate) fn new(condition: Condition) -> Self {
        let (neighbours, introductions) = Default::default();
        Self { condition, covered: false, neighbours, introductions }
    }

    /// The condition as the paper states it: with no margin, and no dwell.
    fn is_covered(&self, parts: &Parts) -> bool {
        let guards = parts.linked().filter(|&(slot, known)| {
            parts.links[slot].is_live() && known.linked && known.is_current() && !known.record.leaf
        });
        let guards: Vec<Point> = guards.map(|(_, known)| known.place.now).collect();
        self.condition.holds(parts.view.centre.now, &guards, parts.view.range.view / 2.0)
    }
}

impl Strategy for HyperVerse {
    fn link_cap(&self, _asked: usize) -> usize {
        MOST_LINKS
    }

    fn is_reporting(&self) -> bool {
        !self.covered
    }

    fn surveyed(&mut self, parts: &mut Parts) {
        self.neighbours.tend(parts);
        self.introductions.review(parts);
        self.covered = self.is_covered(parts);
    }

    fn make_room(&mut self, _parts: &mut Parts, _needed: bool) -> bool {
        true
    }

    fn link_opened(&mut self, parts: &mut Parts, slot: Slot) {
        self.introductions.note_arrival(parts.now, parts.links[slot].peer());
    }

    fn link_ended(&mut self, parts: &mut Parts, ended: Ended) {
        self.neighbours.link_ended(parts, ended);
    }

    fn learned(&mut self, parts: &mut Parts, learned: Learned, via: VisitId) {
        if let Learned::News(entry, Haste::Urgent) = learned
            && parts.view[entry].record.id == via
        {
            self.introductions.note_arrival(parts.now, via);
        }
    }

    fn teleported(&mut self, parts: &mut Parts) {
        parts.uplink.enter(parts.now, &mut parts.links, &parts.own);
    }

    /// The paper's avatars only walk into a cluster. One that logs in or teleports there crosses no
    /// border, so it is walked to the nearest peer, which introduces it.
    fn seek(&mut self, parts: &mut Parts, seek: Seek) -> Option<(Record, VisitId)> {
        let seeker = Seeker::of(parts, seek)?;
        if !seeker.seek.arriving {
            return Some(seeker.greet(parts));
        }
        let is_nearest = !seeker.walk_on(parts);
        if !seeker.place.is_within(parts.view.range.offer, &parts.view.centre) {
            return None;
        }
        let greeted = seeker.greet(parts);
        if is_nearest {
            self.introductions.welcome(parts, &seeker);
        }
        Some(greeted)
    }
}
