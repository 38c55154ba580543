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
mod offers;
mod overlay;
mod short_cuts;
mod walk;

use self::adverts::Adverts;
use self::audit::Audit;
use self::cover::Cover;
use self::delivery::Delivery;
use self::overlay::Overlay;
use super::Strategy;
use crate::VisitId;
use crate::geometry::Point;
use crate::haste::Haste;
use crate::link::{Ended, Slot};
use crate::peer::{Known, Learned, Parts};
use crate::wire::{Frame, Record, Seek};

/// An open link that can be relied on, and where its peer stands.
#[derive(Debug, Clone, Copy)]
struct Site {
    slot: Slot,
    id: VisitId,
    point: Point,
}

/// The links that give cover, and that are given a cell.
fn relied_on(parts: &Parts) -> impl Iterator<Item = (Slot, &Known)> {
    parts.linked().filter(|&(slot, known)| {
        known.relays() && known.is_current() && parts.links[slot].is_live()
    })
}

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
    fn plan(&mut self, parts: &mut Parts) -> Vec<Site> {
        self.unsettled = false;
        self.overlay.plan(parts);
        let sites: Vec<Site> = relied_on(parts)
            .map(|(slot, known)| Site { slot, id: known.record.id, point: known.place.now })
            .collect();
        self.adverts.plan(parts, &sites, &self.overlay);
        sites
    }
}

impl Strategy for Hybrid {
    fn link_cap(&self, asked: usize) -> usize {
        asked.min(delivery::MOST_LINKS)
    }

    fn is_reporting(&self) -> bool {
        !self.cover.is_covered()
    }

    fn surveyed(&mut self, parts: &mut Parts) {
        self.audit.review(parts);
        let sites = self.plan(parts);
        self.overlay.tend_other_links(parts);
        self.delivery.sweep_all(parts, &self.overlay);
        self.cover.review(parts, &sites);
        doubts::raise(parts);
    }

    fn tick(&mut self, parts: &mut Parts) {
        if self.unsettled {
            self.plan(parts);
        }
    }

    fn make_room(&mut self, parts: &mut Parts, needed: bool) -> bool {
        self.overlay.make_room(parts, needed)
    }

    fn expect_newcomer(&mut self, id: VisitId) {
        self.overlay.expect_newcomer(id);
    }

    fn link_opened(&mut self, parts: &mut Parts, slot: Slot) {
        let peer = parts.links[slot].peer();
        let newcomer = self.overlay.link_opened(peer);
        self.adverts.forget(slot);
        self.delivery.link_opened(slot, peer, newcomer);
        self.delivery.sweep(parts, slot, &self.overlay, Haste::Urgent);
        self.unsettled = true;
    }

    fn link_ended(&mut self, parts: &mut Parts, ended: Ended) {
        self.overlay.link_ended(parts.now, ended);
        self.delivery.link_ended(ended.slot, ended.peer);
        self.unsettled = true;
    }

    fn learned(&mut self, parts: &mut Parts, learned: Learned, via: VisitId) {
        if let Learned::News(entry, _) | Learned::Repeat(entry) = learned
            && parts.view[entry].record.id != via
        {
            self.audit.note_service(parts.now, via);
        }
        match learned {
            Learned::News(entry, haste) => {
                self.delivery.pass_on(parts, (entry, haste), via, self.adverts.stay(parts.now));
                if haste == Haste::Urgent {
                    self.unsettled |= self.overlay.may_border(&parts.view, entry);
                }
            }
            Learned::Repeat(entry) => self.delivery.note_held(parts, entry, via),
            Learned::Nothing => {}
        }
    }

    fn teleported(&mut self, parts: &mut Parts) {
        self.adverts.unsettle();
        walk::set_out(parts);
    }

    fn seek(&mut self, parts: &mut Parts, seek: Seek) -> Option<(Record, VisitId)> {
        walk::step(parts, &mut self.overlay, seek)
    }

    fn handle_frame(&mut self, parts: &mut Parts, slot: Slot, frame: Frame) {
        match frame {
            Frame::Advert(advert) if self.delivery.take_advert(slot, &advert) => {
                self.overlay.set_needed_by(parts.links[slot].peer(), advert.neighbour);
                self.delivery.sweep(parts, slot, &self.overlay, Haste::NEXT_TICK);
            }
            Frame::Query(id) => doubts::answer(parts, slot, id),
            Frame::Offer(marks) => {
                let holds_all = offers::consider(parts, slot, marks);
                if holds_all {
                    self.audit.note_service(parts.now, parts.links[slot].peer());
                }
            }
            Frame::Request(marks) => offers::fulfil(parts, slot, &marks),
            _ => {}
        }
    }
}
