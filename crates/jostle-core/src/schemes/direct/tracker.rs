//! The HyperVerse paper's baseline: everyone reports, and the backbone connects every pair.

use super::neighbours::{MOST_LINKS, Neighbours};
use crate::connectivity::Parts;
use crate::schemes::seeker::Seeker;
use crate::schemes::strategy::{Actions, SchemeEvent, Strategy};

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

    fn handle(&mut self, parts: &Parts, event: SchemeEvent, actions: &mut Actions) {
        match event {
            SchemeEvent::Surveyed => self.neighbours.tend(parts, actions),
            SchemeEvent::Published(change) => actions.notify_links(parts, change),
            SchemeEvent::LinkEnded(ended) => self.neighbours.link_ended(parts, ended, actions),
            SchemeEvent::Seek(seek) => {
                Seeker::of(parts, *seek).into_iter().for_each(|seeker| seeker.greet(actions))
            }
            _ => {}
        }
    }
}
