//! One link to each avatar in view.

use std::time::Duration;

use crate::connectivity::Parts;
use crate::replication::Status;
use crate::schemes::invites::PendingInvites;
use crate::schemes::strategy::{Action, Actions};
use crate::transport::{Ended, Ending};

/// These schemes have no link cap. This only bounds the table, far past what an uplink can feed.
pub(super) const MOST_LINKS: usize = 2048;
/// A new link is kept at least this long, since whoever made the introduction was looking ahead.
const TRIAL: Duration = Duration::from_millis(1500);

#[derive(Debug, Default)]
pub(super) struct Neighbours {
    invites: PendingInvites,
}

impl Neighbours {
    /// Links to those that are known to be in range, and parts from those that have left it.
    pub(super) fn tend(&mut self, parts: &Parts, actions: &mut Actions) {
        let (centre, range) = (parts.view.centre, parts.view.range);
        let distant = parts.linked().filter(|&(slot, known)| {
            !known.place.is_within(range.update, &centre)
                && parts.now - parts.links[slot].since() >= TRIAL
        });
        distant.for_each(|(_, known)| actions.push(Action::Close(known.record.id)));

        let strangers = parts.view.iter().map(|(_, known)| known).filter(|known| {
            !known.linked && known.is_current() && known.place.is_within(range.lapse, &centre)
        });
        self.invites.invite(parts, strangers.map(|known| known.record.id), actions);
    }

    /// Stops believing an avatar whose link has ended, since nothing else would correct it. Tries
    /// again if it should still be linked, since nobody will repeat the introduction.
    pub(super) fn link_ended(&mut self, parts: &Parts, ended: Ended, actions: &mut Actions) {
        let mut retry = ended.how != Ending::Closed;
        if let Some(entry) = parts.view.find(ended.peer) {
            let (centre, range) = (parts.view.centre, parts.view.range);
            let known = &parts.view[entry];
            retry |= known.is_current() && known.place.is_within(range.offer, &centre);
            if known.record.status() == Status::Present {
                actions.push(Action::Lapse(entry));
            }
        }
        self.invites.invite(parts, retry.then_some(ended.peer), actions);
    }
}
