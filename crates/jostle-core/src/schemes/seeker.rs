//! A peer that is looking for its place, as the papers' schemes pass it along.

use super::strategy::{Action, Actions};
use crate::base::{AT_ONCE, VisitId};
use crate::connectivity::{DialReason, MeshMessage, Parts, Seek, nearer_link};
use crate::replication::{Place, Status};

/// A walk ends after this many links, even if peers disagree about who is nearer.
const MOST_HOPS: u8 = 96;

#[derive(Clone)]
pub(super) struct Seeker {
    pub(super) seek: Seek,
    pub(super) place: Place,
}

impl Seeker {
    /// The peer that `seek` describes, unless it contradicts itself or describes this peer.
    pub(super) fn of(parts: &Parts, mut seek: Seek) -> Option<Self> {
        seek.hint.membership.status = Status::Hint;
        let dated = parts.uplink.clock.date(seek.hint.stamp(), parts.now);
        let place = parts.view.place_of(&seek.hint, dated);
        let id = seek.peer_address.visit();
        (seek.hint.id == id && id != parts.own.id()).then_some(Self { seek, place })
    }

    pub(super) fn id(&self) -> VisitId {
        self.seek.hint.id
    }

    /// Passes it to the link that stands nearest to it. False if this peer is nearer than any.
    pub(super) fn walk_on(&self, parts: &Parts, actions: &mut Actions) -> bool {
        let next = nearer_link(&parts.links, &parts.view, self.place.now, |id| id != self.id());
        if self.seek.hops < MOST_HOPS
            && let Some(next) = next
        {
            let seek = Seek { hops: self.seek.hops + 1, ..self.seek.clone() };
            actions.send(next, &MeshMessage::Seek(seek), AT_ONCE);
        }
        next.is_some()
    }

    /// Links to it, and has the view take its hint meanwhile.
    pub(super) fn greet(self, actions: &mut Actions) {
        actions.push(Action::Dial(self.seek.peer_address.into(), DialReason::Neighbour));
        actions.push(Action::LearnHint(self.seek.hint.into(), VisitId::BACKBONE));
    }
}
