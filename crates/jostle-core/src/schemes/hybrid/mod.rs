//! Jostle's own scheme.
//!
//! - `overlay` keeps links to the Delaunay neighbours, and `short_cuts` chooses the others.
//!   A peer in the thick of a crowd adds `guards`, and a leaf keeps only its `hosts`.
//! - `adverts` tells each link its cell, and `delivery` sends each link what its cell owes,
//!   with the help of `chart` and `offers`.
//! - `doubts` asks after what may have been missed all the same, and `audit` finds links that
//!   pass nothing on.
//! - `cover` decides whether the backbone needs to hear from this peer.
//! - `walk` takes newcomers to their place.

mod adverts;
mod audit;
mod chart;
mod cover;
mod delivery;
mod doubts;
mod guards;
mod hosts;
mod messages;
mod offers;
mod overlay;
mod ring;
mod short_cuts;
mod walk;

use self::adverts::Adverts;
use self::audit::Audit;
use self::cover::Cover;
use self::delivery::{Delivery, MOST_LINKS};
pub use self::messages::{Advert, HybridMessage};
use self::overlay::Overlay;
use self::ring::{Site, relied_on};
use super::strategy::{Actions, Room, SchemeEvent, Strategy};
use crate::base::{AT_ONCE, VisitId};
use crate::connectivity::Parts;
use crate::replication::{Change, Learned};
use crate::transport::Slot;

#[derive(Default)]
pub(super) struct Hybrid {
    overlay: Overlay,
    adverts: Adverts,
    delivery: Delivery,
    cover: Cover,
    audit: Audit,
    /// Whether the links or the neighbours have changed since the last plan.
    unsettled: bool,
}

impl Hybrid {
    /// Chooses the links, tells them their cells, and returns those that can be relied on.
    fn plan(&mut self, parts: &Parts, actions: &mut Actions) -> Vec<Site> {
        self.unsettled = false;
        self.overlay.plan(parts, actions);
        let sites: Vec<Site> = relied_on(parts)
            .map(|(slot, known)| Site { slot, id: known.record.id, point: known.place.now })
            .collect();
        self.adverts.plan(parts, &sites, &self.overlay, actions);
        sites
    }

    fn learned(&mut self, parts: &Parts, learned: Learned, via: VisitId, actions: &mut Actions) {
        if let Learned::News(entry, _) | Learned::Repeat(entry) = learned
            && parts.view[entry].record.id != via
        {
            self.audit.note_service(parts.now, via);
        }
        match learned {
            Learned::News(entry, change) => {
                self.delivery.pass_on(
                    parts,
                    (entry, change),
                    via,
                    self.adverts.stay(parts.now),
                    actions,
                );
                if change == Change::Event {
                    self.unsettled |= self.overlay.may_border(&parts.view, entry);
                }
            }
            Learned::Repeat(entry) => self.delivery.note_held(parts, entry, via),
            Learned::Nothing => {}
        }
    }

    fn hear(&mut self, parts: &Parts, slot: Slot, message: HybridMessage, actions: &mut Actions) {
        let from = parts.links[slot].peer();
        match message {
            HybridMessage::Advert(advert) => {
                if self.delivery.take_advert(slot, &advert) {
                    self.overlay.set_needed_by(from, advert.neighbour);
                    self.delivery.sweep(parts, slot, &self.overlay, parts.now, actions);
                }
            }
            HybridMessage::Offer(marks) => {
                if offers::consider(parts, from, marks, actions) {
                    self.audit.note_service(parts.now, from);
                }
            }
            HybridMessage::Request(marks) => offers::fulfil(parts, from, &marks, actions),
        }
    }
}

impl Strategy for Hybrid {
    fn link_cap(&self, asked: usize) -> usize {
        asked.min(MOST_LINKS)
    }

    fn is_reporting(&self) -> bool {
        !self.cover.is_covered()
    }

    fn room_for_link(&self, parts: &Parts, needed: bool) -> Room {
        self.overlay.room_for_link(parts, needed)
    }

    fn handle(&mut self, parts: &Parts, event: SchemeEvent, actions: &mut Actions) {
        match event {
            SchemeEvent::Tick if self.unsettled => _ = self.plan(parts, actions),
            SchemeEvent::Tick => {}
            SchemeEvent::Surveyed => {
                let sites = self.plan(parts, actions);
                self.unsettled = self.audit.review(parts, actions);
                self.overlay.tend_other_links(parts, actions);
                self.delivery.sweep_all(parts, &self.overlay, actions);
                self.cover.review(parts, &sites);
                doubts::raise(parts, actions);
            }
            SchemeEvent::Published(change) => actions.notify_links(parts, change),
            SchemeEvent::Teleported => {
                self.adverts.unsettle();
                walk::set_out(parts, actions);
            }
            SchemeEvent::Learned(learned, via) => self.learned(parts, learned, via, actions),
            SchemeEvent::Newcomer(id) => self.overlay.expect_newcomer(id),
            SchemeEvent::LinkOpened(slot) => {
                let peer = parts.links[slot].peer();
                let newcomer = self.overlay.link_opened(peer);
                self.adverts.forget(slot);
                self.delivery.link_opened(slot, peer, newcomer);
                self.delivery.sweep(parts, slot, &self.overlay, AT_ONCE, actions);
                self.unsettled = true;
            }
            SchemeEvent::LinkEnded(ended) => {
                self.overlay.link_ended(parts.now, ended);
                self.delivery.link_ended(ended.slot, ended.peer);
                self.unsettled = true;
            }
            SchemeEvent::Seek(seek) => walk::step(parts, &mut self.overlay, *seek, actions),
            SchemeEvent::Queried(slot, id) => {
                doubts::answer(parts, parts.links[slot].peer(), id, actions)
            }
            SchemeEvent::Message(slot, payload) => {
                if let Some(message) = payload.read() {
                    self.hear(parts, slot, message, actions);
                }
            }
        }
    }
}
