//! Tells each link its Voronoi cell among this peer's links, by naming the links that border it.
//!
//! The link follows those rivals as they move, so an advert holds until the rivals change. One that
//! is out of date can only make the cell too large, which costs duplicates, not gaps; the exception
//! is a rival that is no longer a link. So only that is urgent.

use std::time::Duration;

use super::messages::{Advert, HybridMessage};
use super::overlay::Overlay;
use super::ring::Site;
use crate::base::{Cell, Point, Time};
use crate::connectivity::Parts;
use crate::schemes::strategy::Actions;
use crate::transport::Slot;

/// How often an advert that is merely out of date is looked at again.
const REVIEW: Duration = Duration::from_millis(1500);
/// How long its replacement waits for a packet to ride on.
const UNHURRIED: Duration = Duration::from_millis(400);
/// By this long after its first link, a newcomer has been sent its view.
const SETTLING: Duration = Duration::from_millis(400);

#[derive(Debug)]
struct Sent {
    advert: Advert,
    reviewed: Time,
}

#[derive(Debug, Default)]
pub(super) struct Adverts {
    /// By slot.
    sent: Vec<Option<Sent>>,
    /// When the peer first had a link, since it joined or teleported.
    arrived: Option<Time>,
}

impl Adverts {
    /// A new link has taken `slot`.
    pub(super) fn forget(&mut self, slot: Slot) {
        self.sent.resize_with(self.sent.len().max(slot + 1), || None);
        self.sent[slot] = None;
    }

    /// The peer has teleported, and knows nobody where it is.
    pub(super) fn unsettle(&mut self) {
        self.arrived = None;
    }

    /// How long the peer has had links where it is.
    pub(super) fn stay(&self, now: Time) -> Duration {
        self.arrived.map_or(Duration::ZERO, |arrived| now - arrived)
    }

    pub(super) fn plan(
        &mut self,
        parts: &Parts,
        sites: &[Site],
        overlay: &Overlay,
        actions: &mut Actions,
    ) {
        let points: Vec<Point> = sites.iter().map(|site| site.point).collect();
        self.arrived = (!sites.is_empty()).then(|| self.arrived.unwrap_or(parts.now));
        let settled = self.stay(parts.now) >= SETTLING;
        for site in sites {
            let (sent, neighbour) = (&mut self.sent[site.slot], overlay.is_neighbour(site.id));
            let urgent = sent.as_ref().is_none_or(|Sent { advert, .. }| {
                let dropped = |&rival: &_| sites.iter().all(|site| site.id != rival);
                neighbour && !advert.neighbour || advert.rivals.iter().any(dropped)
            });
            let sent =
                sent.get_or_insert_with(|| Sent { advert: Advert::default(), reviewed: parts.now });
            if !urgent && parts.now - sent.reviewed < REVIEW {
                continue;
            }
            sent.reviewed = parts.now;
            let cell = Cell::among(site.point, &points);
            let rivals = cell.neighbours().map(|index| sites[index].id).collect();
            let advert = Advert { serial: sent.advert.serial + 1, neighbour, settled, rivals };
            let shrinks = advert.rivals.iter().any(|rival| !sent.advert.rivals.contains(rival));
            if urgent
                || shrinks
                || (neighbour, settled) != (sent.advert.neighbour, sent.advert.settled)
            {
                let message = HybridMessage::Advert(advert.clone());
                match urgent {
                    true => actions.send(site.id, &message, parts.now),
                    false => actions.send_lazily(site.id, &message, parts.now + UNHURRIED),
                }
                sent.advert = advert;
            }
        }
    }
}
