//! Links inside links: a common neighbour, or the backbone, carries datagrams that it cannot read.

use super::feed::Feed;
use super::link::Slot;
use super::message::LinkMessage;
use super::path::Path;
use super::table::LinkTable;
use crate::base::{AT_ONCE, Dropped, Time, VisitId};

/// The longest datagram of a forwarded link: one fragment, and it fits the smallest upload budget.
pub(super) const MAX_FORWARDED: usize = 720;
/// A forwarded link holds back its load while this many messages wait on the link that carries it.
const BACKLOG: usize = 6;

impl<F: Feed> LinkTable<F> {
    /// The link to `peer`, if it is open and direct. Only such a link forwards others.
    pub(crate) fn direct(&self, peer: VisitId) -> Option<Slot> {
        self.find(peer).filter(|&slot| self[slot].is_open() && self[slot].path.address().is_some())
    }

    /// Whether the link that carries `path`, if one does, has fallen behind.
    pub(super) fn is_congested(&self, path: Path) -> bool {
        let Path::Via(relay) = path else { return false };
        self.direct(relay).is_some_and(|slot| self[slot].outbox.len() >= BACKLOG)
    }

    /// Sends one of this endpoint's own datagrams to `to` through `relay`.
    pub(super) fn send_via(&mut self, relay: VisitId, to: VisitId, datagram: Vec<u8>) {
        match self.direct(relay) {
            Some(slot) => self.carry(slot, &LinkMessage::Forward { to, datagram }),
            None => self.no_way(relay, to),
        }
    }

    /// Passes on a datagram that came over the link in `from`, or tells that link that it cannot.
    pub(crate) fn forward(&mut self, now: Time, from: Slot, to: VisitId, datagram: Vec<u8>) {
        let is_reached =
            self.direct(to).is_some_and(|slot| slot != from && to != VisitId::BACKBONE);
        match self.may_forward(now, from, &datagram) && is_reached {
            true => self.pass_on(to, datagram),
            false => self.refuse_to_forward(now, from, to),
        }
    }

    /// Hands a datagram for `to` from one link to the next, towards a peer that can deliver it.
    pub(crate) fn hand_on(
        &mut self,
        now: Time,
        (from, next): (Slot, Slot),
        (to, hops): (VisitId, u8),
        datagram: Vec<u8>,
    ) {
        if self.may_forward(now, from, &datagram) {
            self.carry(next, &LinkMessage::Onward { to, hops, datagram });
        }
    }

    /// Whether the link in `from` is within its limits with this datagram, which is charged to it.
    pub(crate) fn may_forward(&mut self, now: Time, from: Slot, datagram: &[u8]) -> bool {
        let (rate, sender) = (self.limits.forwarded_bytes_per_peer, &mut self.slots[from]);
        let allowed = datagram.len() <= MAX_FORWARDED
            && sender.path.address().is_some()
            && sender.usage.forwarded.take(now, datagram.len(), rate);
        if !allowed {
            self.traffic.count_dropped(Dropped::Limited);
        }
        allowed
    }

    /// Gives `to` a datagram that someone else has sent it.
    pub(crate) fn pass_on(&mut self, to: VisitId, datagram: Vec<u8>) {
        if let Some(slot) = self.direct(to) {
            self.carry(slot, &LinkMessage::Forward { to, datagram });
        }
    }

    /// The link inside resends what it loses, so the one that carries it does not.
    fn carry(&mut self, slot: Slot, message: &LinkMessage) {
        self.at(slot).outbox.queue_once(message, AT_ONCE);
    }

    pub(crate) fn refuse_to_forward(&mut self, now: Time, from: Slot, to: VisitId) {
        self.at(from).outbox.queue_once(&LinkMessage::NoWay(to), now);
    }

    /// Notes that `relay` does not reach `to`. A link that is being dialled may ask it again.
    pub(crate) fn no_way(&mut self, relay: VisitId, to: VisitId) {
        if let Some(link) = self.to(to).filter(|link| !link.is_dialing()) {
            link.lose_path(Path::Via(relay));
        }
    }
}
