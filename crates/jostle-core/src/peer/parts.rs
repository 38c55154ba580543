//! The parts of a peer that every scheme works with, and how they route cargo.

use rand_chacha::ChaCha20Rng;

use super::moderation::Moderation;
use super::own::Own;
use super::reach::Reach;
use super::uplink::Uplink;
use super::view::{Known, View};
use crate::geometry::Point;
use crate::haste::Haste;
use crate::link::{Links, Records, Slot};
use crate::wire::{Cargo, Frame, Record, Routed, Status, Tally, codec};
use crate::{Time, VisitId};

/// Cargo crosses at most this many links: the diameter of a view with no short cuts.
const MOST_HOPS: u8 = 24;

pub(crate) struct Parts {
    /// The instant of the call in progress.
    pub(crate) now: Time,
    pub(crate) links: Links,
    pub(crate) view: View,
    pub(crate) own: Own,
    pub(crate) uplink: Uplink,
    pub(crate) reach: Reach,
    pub(crate) moderation: Moderation,
    pub(crate) rng: ChaCha20Rng,
    pub(crate) max_links: usize,
}

impl Parts {
    /// The same instant on the backbone's clock.
    pub(crate) fn shared_now(&self) -> Time {
        self.uplink.clock.shared(self.now)
    }

    /// Asks `id` to dial this peer. Peers know only their links' addresses, so the request is routed.
    pub(crate) fn invite(&mut self, id: VisitId, needed: bool) {
        self.route(id, &Cargo::Invite { card: self.card(), needed });
    }

    /// Sends cargo to any avatar in the space.
    pub(crate) fn route(&mut self, to: VisitId, cargo: &Cargo) {
        self.forward(Routed { to, hops: MOST_HOPS, cargo: codec::encode(cargo) }, None);
    }

    /// The same through the backbone, which cannot lose its way.
    pub(super) fn route_by_backbone(&mut self, to: VisitId, cargo: &Cargo) {
        if let Some(link) = self.links.to(VisitId::BACKBONE) {
            link.send(
                &Frame::Routed(Routed { to, hops: 1, cargo: codec::encode(cargo) }),
                self.now,
            );
        }
    }

    /// Sends cargo one link further; `from` is the link that it came over.
    pub(super) fn forward(&mut self, routed: Routed, from: Option<VisitId>) {
        let next = next_hop(&self.links, &self.view, routed.to, from);
        if let Some(hops) = routed.hops.checked_sub(1)
            && let Some(link) = next.and_then(|next| self.links.to(next))
        {
            link.send(&Frame::Routed(Routed { hops, ..routed }), self.now);
        }
    }

    /// Owes every link the peer's own record.
    pub(crate) fn tell_links(&mut self, haste: Haste) {
        let slots: Vec<Slot> = self.links.peers().map(|(slot, _)| slot).collect();
        for slot in slots {
            haste.owe(self.links.at(slot), self.own.id(), self.now);
        }
    }

    /// Sends every link a frame, with its next packet or the next tick.
    pub(super) fn tell_everyone(&mut self, frame: &Frame) {
        let slots: Vec<Slot> = self.links.peers().map(|(slot, _)| slot).collect();
        slots.into_iter().for_each(|slot| self.links.at(slot).send(frame, self.now));
    }

    pub(super) fn tally(&self) -> Tally {
        let mut tally = Tally { leaf: self.own.leaf, ..Tally::default() };
        for (_, link) in self.links.peers().filter(|(_, link)| link.is_open()) {
            *if link.path().address().is_some() {
                &mut tally.direct
            } else {
                &mut tally.forwarded
            } += 1;
        }
        tally
    }

    /// Where the peer at the other end of each open link stands.
    pub(crate) fn linked(&self) -> impl Iterator<Item = (Slot, &Known)> {
        let open = self.links.peers().filter(|(_, link)| link.is_open());
        open.filter_map(|(slot, link)| Some((slot, self.view.get(link.peer())?)))
    }

    pub(super) fn flush(&mut self, everything: bool) {
        let records = Latest { own: &self.own, view: &self.view };
        match everything {
            true => self.links.flush_all(self.now, &records),
            false => self.links.flush(self.now, &records),
        }
    }
}

/// The link over which to reach `to`: its own; else the one that its record came over, which leads
/// back to it whatever the geometry; else the nearest to it; else the backbone. Never `from`.
pub(crate) fn next_hop(
    links: &Links,
    view: &View,
    to: VisitId,
    from: Option<VisitId>,
) -> Option<VisitId> {
    let is_open = |id: VisitId| links.find(id).is_some_and(|slot| links[slot].is_open());
    let usable = |id: VisitId| Some(id) != from && is_open(id);
    let known = view.get(to);
    // The backbone also streams to a leaf what its hosts know of.
    let is_streamed =
        |known: &&Known| known.via == VisitId::BACKBONE && known.record.status == Status::Present;
    let retraced = || {
        let via = known.filter(|known| !is_streamed(known))?.via;
        (usable(via) && view.get(via).is_none_or(|via| !via.mute)).then_some(via)
    };
    let greedy = || nearer_link(links, view, known?.place.now, usable);
    let backbone =
        || links.find(VisitId::BACKBONE).map(|_| VisitId::BACKBONE).filter(|&id| Some(id) != from);
    usable(to).then_some(to).or_else(retraced).or_else(greedy).or_else(backbone)
}

/// The `eligible` link that stands nearest to `target`, if it is nearer than this peer.
pub(crate) fn nearer_link(
    links: &Links,
    view: &View,
    target: Point,
    eligible: impl Fn(VisitId) -> bool,
) -> Option<VisitId> {
    let candidates = links.peers().map(|(_, link)| link.peer()).filter(|&id| eligible(id));
    candidates
        .filter_map(|id| view.get(id).filter(|known| known.relays() && !known.record.is_ending()))
        .map(|known| (known.place.now.distance_squared(target), known.record.id))
        .filter(|&(distance, _)| distance < view.centre.now.distance_squared(target))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, id)| id)
}

struct Latest<'a> {
    own: &'a Own,
    view: &'a View,
}

impl Records for Latest<'_> {
    fn latest(&self, id: VisitId, _: VisitId) -> Option<&Record> {
        match id == self.own.id() {
            true => Some(self.own.record()),
            false => self.view.get(id).map(|known| &known.record),
        }
    }
}
