//! The scheme of Esch, Ooi and Scholtes: a covered peer stops reporting, and its neighbours make
//! its introductions.

use super::introductions::Introductions;
use super::neighbours::{MOST_LINKS, Neighbours};
use crate::base::{Condition, Point};
use crate::connectivity::Parts;
use crate::replication::{Change, Learned};
use crate::schemes::seeker::Seeker;
use crate::schemes::strategy::{Action, Actions, SchemeEvent, Strategy};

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

    /// The paper's avatars only walk into a cluster. One that logs in or teleports there crosses no
    /// border, so it is walked to the nearest peer, which introduces it.
    fn receive(&mut self, parts: &Parts, seeker: Seeker, actions: &mut Actions) {
        if !seeker.seek.arriving {
            return seeker.greet(actions);
        }
        let is_nearest = !seeker.walk_on(parts, actions);
        if seeker.place.is_within(parts.view.range.offer, &parts.view.centre) {
            seeker.clone().greet(actions);
            if is_nearest {
                self.introductions.welcome(parts, &seeker, actions);
            }
        }
    }

    /// The condition as the paper states it: with no margin, and no dwell.
    fn is_covered(&self, parts: &Parts) -> bool {
        let guards = parts.linked().filter(|&(slot, known)| {
            parts.links[slot].is_live()
                && known.linked
                && known.is_current()
                && !known.record.is_leaf()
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

    fn handle(&mut self, parts: &Parts, event: SchemeEvent, actions: &mut Actions) {
        match event {
            SchemeEvent::Surveyed => {
                self.neighbours.tend(parts, actions);
                self.introductions.review(parts, actions);
                self.covered = self.is_covered(parts);
            }
            SchemeEvent::Published(change) => actions.notify_links(parts, change),
            SchemeEvent::Teleported => actions.push(Action::Enter),
            SchemeEvent::Learned(Learned::News(entry, Change::Event), via)
                if parts.view[entry].record.id == via =>
            {
                self.introductions.note_arrival(parts.now, via)
            }
            SchemeEvent::LinkOpened(slot) => {
                self.introductions.note_arrival(parts.now, parts.links[slot].peer())
            }
            SchemeEvent::LinkEnded(ended) => self.neighbours.link_ended(parts, ended, actions),
            SchemeEvent::Seek(seek) => {
                if let Some(seeker) = Seeker::of(parts, *seek) {
                    self.receive(parts, seeker, actions);
                }
            }
            _ => {}
        }
    }
}
