//! The parts of a peer that every scheme works with.

use rand_chacha::ChaCha20Rng;

use super::account::Tally;
use super::messages::MeshMessage;
use super::reach::Reach;
use super::uplink::Uplink;
use crate::base::{AT_ONCE, Clock, Stamp, Time, VisitId};
use crate::crypto::Moderation;
use crate::replication::{Change, Known, Links, Own, Record, Records, View, Viewpoint};
use crate::transport::Slot;
use crate::wire::Urgency;

/// Slots beyond the link cap: for the backbone, and for links that are saying goodbye.
pub(crate) const SPARE_SLOTS: usize = 16;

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
    /// How exactly the backbone needs the own avatar.
    pub(crate) backbone_viewpoint: Viewpoint,
}

impl Parts {
    /// The same instant on the backbone's clock.
    pub(crate) fn shared_now(&self) -> Time {
        self.uplink.clock.shared(self.now)
    }

    /// Sends every link all of the peer's own record, at once.
    pub(crate) fn tell_links(&mut self) {
        let slots: Vec<Slot> = self.links.peers().map(|(slot, _)| slot).collect();
        for slot in slots {
            self.links.at(slot).feed.sender.enqueue(self.own.id(), AT_ONCE, Urgency::Prompt);
        }
    }

    /// How soon a `change` of the own avatar may go. Waiting for the tick saves only headers, and a
    /// budget under no pressure can spare those.
    pub(crate) fn earliest_for(&self, change: Change) -> Time {
        if change == Change::Event || self.links.budget.pressure() == 0.0 {
            AT_ONCE
        } else {
            self.now
        }
    }

    /// Sends every link a message, with its next packet or the next tick.
    pub(crate) fn tell_everyone(&mut self, message: &MeshMessage) {
        let slots: Vec<Slot> = self.links.peers().map(|(slot, _)| slot).collect();
        slots.into_iter().for_each(|slot| self.links.at(slot).send(message, self.now));
    }

    pub(crate) fn tally(&self) -> Tally {
        let mut tally = Tally { leaf: self.own.membership.leaf, ..Tally::default() };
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

    pub(crate) fn flush(&mut self, everything: bool) {
        let records = Latest {
            own: &self.own,
            view: &self.view,
            clock: *self.uplink.clock,
            backbone: self.backbone_viewpoint,
        };
        match everything {
            true => self.links.flush_all(self.now, &records),
            false => self.links.flush(self.now, &records),
        }
    }
}

struct Latest<'a> {
    own: &'a Own,
    view: &'a View,
    clock: Clock,
    backbone: Viewpoint,
}

impl Records for Latest<'_> {
    fn stamp(&self, now: Time) -> Stamp {
        self.clock.stamp(now)
    }

    fn own(&self) -> Option<VisitId> {
        Some(self.own.id())
    }

    fn viewpoint(&self, _: Time, receiver: VisitId) -> Viewpoint {
        match self.view.get(receiver) {
            _ if receiver == VisitId::BACKBONE => self.backbone,
            known => known.map_or(Viewpoint::Afar, |known| Viewpoint::At(known.place.now)),
        }
    }

    fn latest(&self, id: VisitId, _: VisitId) -> Option<&Record> {
        match id == self.own.id() {
            true => Some(self.own.record()),
            false => self.view.get(id).map(|known| &known.record),
        }
    }
}
