//! A peer that is looking for its place, as the papers' schemes pass it along.

use crate::VisitId;
use crate::link::AT_ONCE;
use crate::peer::{Errand, Parts, nearer_link};
use crate::range::Place;
use crate::wire::{Frame, Record, Seek, Status};

/// A walk ends after this many links, even if peers disagree about who is nearer.
const MOST_HOPS: u8 = 96;

pub(super) struct Seeker {
    pub(super) seek: Seek,
    pub(super) place: Place,
}

impl Seeker {
    /// The peer that `seek` describes, unless it contradicts itself or describes this peer.
    pub(super) fn of(parts: &Parts, mut seek: Seek) -> Option<Self> {
        seek.hint.status = Status::Hint;
        let dated = parts.uplink.clock.date(seek.hint.stamp, parts.now);
        let place = parts.view.place_of(&seek.hint, dated);
        let id = seek.card.visit();
        (seek.hint.id == id && id != parts.own.id()).then_some(Self { seek, place })
    }

    pub(super) fn id(&self) -> VisitId {
        self.seek.hint.id
    }

    /// Passes it to the link that stands nearest to it. False if this peer is nearer than any.
    pub(super) fn walk_on(&self, parts: &mut Parts) -> bool {
        let next = nearer_link(&parts.links, &parts.view, self.place.now, |id| id != self.id());
        if self.seek.hops < MOST_HOPS
            && let Some(link) = next.and_then(|next| parts.links.to(next))
        {
            let seek = Seek { hops: self.seek.hops + 1, ..self.seek.clone() };
            link.send(&Frame::Seek(seek), AT_ONCE);
        }
        next.is_some()
    }

    /// Links to it, and returns what the view should know of it meanwhile.
    pub(super) fn greet(&self, parts: &mut Parts) -> (Record, VisitId) {
        if parts.links.find(self.id()).is_none() {
            parts.dial(&self.seek.card, Errand::Neighbour);
        }
        (self.seek.hint.clone(), VisitId::BACKBONE)
    }
}
