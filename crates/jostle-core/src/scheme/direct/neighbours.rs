//! One link to each avatar in view.

use std::time::Duration;

use crate::VisitId;
use crate::link::{Ended, Ending, Slot};
use crate::peer::Parts;
use crate::scheme::suitor::Suitor;
use crate::wire::Status;

/// These schemes have no link cap. This only bounds the table, far past what an uplink can feed.
pub(super) const MOST_LINKS: usize = 2048;
/// A new link is kept at least this long, since whoever made the introduction was looking ahead.
const TRIAL: Duration = Duration::from_millis(1500);

#[derive(Debug, Default)]
pub(super) struct Neighbours {
    suitor: Suitor,
}

impl Neighbours {
    /// Links to those that are known to be in range, and parts from those that have left it.
    pub(super) fn tend(&mut self, parts: &mut Parts) {
        let (centre, range) = (parts.view.centre, parts.view.range);
        let distant = parts.linked().filter(|&(slot, known)| {
            !known.place.is_within(range.update, &centre)
                && parts.now - parts.links[slot].since() >= TRIAL
        });
        for slot in distant.map(|(slot, _)| slot).collect::<Vec<Slot>>() {
            parts.links.close(parts.now, slot);
        }

        let strangers = parts.view.iter().map(|(_, known)| known).filter(|known| {
            !known.linked && known.is_current() && known.place.is_within(range.lapse, &centre)
        });
        let strangers: Vec<VisitId> = strangers.map(|known| known.record.id).collect();
        self.suitor.court(parts, strangers);
    }

    /// Stops believing an avatar whose link has ended, since nothing else would correct it. Tries
    /// again if it should still be linked, since nobody will repeat the introduction.
    pub(super) fn link_ended(&mut self, parts: &mut Parts, ended: Ended) {
        let mut retry = ended.how != Ending::Closed;
        if let Some(entry) = parts.view.find(ended.peer) {
            let (centre, range) = (parts.view.centre, parts.view.range);
            let known = &mut parts.view[entry];
            retry |= known.is_current() && known.place.is_within(range.offer, &centre);
            known.lapsed |= known.record.status == Status::Present;
        }
        self.suitor.court(parts, retry.then_some(ended.peer));
    }
}
