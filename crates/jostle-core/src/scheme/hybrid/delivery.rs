//! The delivery rule: an avatar's state reaches a peer through whichever of its links stands
//! nearest to that avatar.
//!
//! This is the sending side. A new record goes at once to the links whose cells hold it. A sweep
//! then catches what has moved into a cell or into range, and has not been sent.

use std::time::Duration;

use smallvec::SmallVec;

use super::overlay::Overlay;
use crate::geometry::Point;
use crate::haste::Haste;
use crate::link::Slot;
use crate::peer::{Entry, Known, Parts, SPARE_SLOTS, View};
use crate::range::Place;
use crate::wire::Advert;
use crate::{Time, VisitId};

/// A set of links, one bit for each slot.
type LinkSet = u128;
/// The highest link cap for which every slot has a bit.
pub(super) const MOST_LINKS: usize = LinkSet::BITS as usize - SPARE_SLOTS;

/// For this long, a link that takes over a cell is told who left it or jumped out of it: longer
/// than it takes to find that the last one has crashed.
const RECENT: Duration = Duration::from_secs(4);
/// When the budget is exhausted, a change at the edge of the receiver's view waits this long.
/// Nearer ones wait less, in proportion.
const MOST_DELAY: Duration = Duration::from_millis(700);

/// What one link is owed.
#[derive(Debug)]
struct Duty {
    receiver: VisitId,
    /// Its latest advert; none means that it is owed nothing yet.
    advert: Option<Advert>,
    /// The rest is as of the last sweep.
    place: Option<Place>,
    /// The cell is the points `p` with `p.dot(normal) <= limit` for each of these, around this peer.
    walls: SmallVec<[(Point, f64); 8]>,
    flanks: [Option<VisitId>; 2],
}

impl Duty {
    fn holds(&self, view: &View, point: Point) -> bool {
        let offset = point - view.centre.now;
        self.advert.is_some()
            && self.walls.iter().all(|&(normal, limit)| offset.dot(normal) <= limit)
    }

    /// Whether the avatar, where it is or where it just was, is this link's business.
    fn covers(&self, view: &View, receiver: &Place, known: &Known) -> bool {
        let covers = |place: &Place| {
            place.is_within(view.range.update, receiver) && self.holds(view, place.now)
        };
        covers(&known.place)
            || known.trail.is_some_and(|point| covers(&Place { now: point, soon: point }))
    }

    fn measure(&mut self, view: &View, overlay: &Overlay) {
        let centre = view.centre.now;
        self.place = view
            .get(self.receiver)
            .filter(|known| !known.record.is_ending())
            .map(|known| known.place);
        let rivals = self
            .advert
            .iter()
            .flat_map(|advert| &advert.rivals)
            .filter_map(|&rival| view.get(rival));
        let normals =
            rivals.filter(|known| known.is_current()).map(|known| known.place.now - centre);
        self.walls = normals.map(|normal| (normal, normal.dot(normal) / 2.0)).collect();
        self.flanks = match self.place {
            Some(place) if overlay.is_needed(self.receiver) => {
                overlay.flanks(centre, self.receiver, place.now)
            }
            _ => [None; 2],
        };
    }
}

/// An avatar as a sweep needs it, packed tight since every link looks at every one.
struct Candidate {
    place: Place,
    entry: Entry,
    current: bool,
    /// Whether it has just left or jumped, which those who saw it must be told.
    departed: bool,
}

#[derive(Debug, Default)]
pub(super) struct Delivery {
    /// By slot.
    duties: Vec<Option<Duty>>,
    /// By entry in the view: the links that have its latest record, and still believe it.
    told: Vec<LinkSet>,
}

impl Delivery {
    /// A `newcomer` is owed its whole view until it says otherwise.
    pub(super) fn link_opened(&mut self, slot: Slot, receiver: VisitId, newcomer: bool) {
        self.duties.resize_with(self.duties.len().max(slot + 1), || None);
        let advert = newcomer.then(Advert::default);
        self.duties[slot] =
            Some(Duty { receiver, advert, place: None, walls: SmallVec::new(), flanks: [None; 2] });
        self.told.iter_mut().for_each(|told| *told &= !(1 << slot));
    }

    pub(super) fn link_ended(&mut self, slot: Slot, peer: VisitId) {
        if let Some(duty) = self.duties.get_mut(slot) {
            duty.take_if(|duty| duty.receiver == peer);
        }
    }

    /// Returns whether the advert is the link's latest.
    pub(super) fn take_advert(&mut self, slot: Slot, advert: &Advert) -> bool {
        let Some(Some(duty)) = self.duties.get_mut(slot) else { return false };
        let is_latest = duty.advert.as_ref().is_none_or(|held| held.serial < advert.serial);
        if is_latest {
            duty.advert = Some(advert.clone());
        }
        is_latest
    }

    /// The link to `via` has sent the very record that the peer holds, so it need not be sent back.
    pub(super) fn note_held(&mut self, parts: &Parts, entry: Entry, via: VisitId) {
        self.told[entry] |= parts.links.find(via).map_or(0, |slot| 1 << slot);
    }

    /// Owes a new record, which came from `via`, to every link whose business it is.
    pub(super) fn pass_on(&mut self, parts: &mut Parts, entry: Entry, haste: Haste, via: VisitId) {
        self.told.resize(self.told.len().max(entry + 1), 0);
        self.told[entry] = 0;
        let (view, known) = (&parts.view, &parts.view[entry]);
        let (id, pressure) = (known.record.id, parts.links.budget.pressure());
        for (slot, duty) in self.duties.iter_mut().enumerate() {
            let Some(duty) = duty else { continue };
            if duty.receiver == id {
                duty.place = Some(known.place);
            } else if duty.receiver == via {
                self.told[entry] |= 1 << slot;
            } else if let Some(receiver) = &duty.place
                && (duty.covers(view, receiver, known) || duty.flanks.contains(&Some(id)))
            {
                self.told[entry] |= 1 << slot;
                let from = parts.now + delay(pressure, view, receiver, &known.place);
                haste.owe(parts.links.at(slot), id, from);
            }
        }
    }

    pub(super) fn sweep_all(&mut self, parts: &mut Parts, overlay: &Overlay) {
        let candidates = candidates(parts.now, &parts.view);
        for slot in 0..self.duties.len() {
            self.sweep_among(parts, slot, overlay, &candidates);
        }
    }

    pub(super) fn sweep(&mut self, parts: &mut Parts, slot: Slot, overlay: &Overlay) {
        self.sweep_among(parts, slot, overlay, &candidates(parts.now, &parts.view));
    }

    /// Owes one link whatever is its business and has not been sent.
    fn sweep_among(
        &mut self,
        parts: &mut Parts,
        slot: Slot,
        overlay: &Overlay,
        candidates: &[Candidate],
    ) {
        let Some(duty) = &mut self.duties[slot] else { return };
        let (view, bit, pressure) = (&parts.view, 1 << slot, parts.links.budget.pressure());
        duty.measure(view, overlay);
        let Some(receiver) = duty.place else { return };
        let flanks = duty.flanks.map(|flank| flank.and_then(|id| view.find(id)));
        for &Candidate { place, entry, current, departed } in candidates {
            let told = &mut self.told[entry];
            let in_range = place.is_within(view.range.offer, &receiver);
            let is_flank = flanks.contains(&Some(entry));
            if !(in_range || is_flank || departed) {
                // The receiver may stop believing the record out there, so it will need it again.
                *told &= !bit;
            } else if *told & bit == 0
                && (is_flank
                    || current && in_range && duty.holds(view, place.now)
                    || departed && duty.covers(view, &receiver, &view[entry]))
                && view[entry].record.id != duty.receiver
            {
                *told |= bit;
                let due = parts.now + delay(pressure, view, &receiver, &place);
                parts.links.at(slot).owe(view[entry].record.id, due);
            }
        }
    }
}

fn candidates(now: Time, view: &View) -> Vec<Candidate> {
    let candidate = |(entry, known): (Entry, &Known)| {
        let departed =
            (known.record.is_ending() || known.trail.is_some()) && now - known.dated < RECENT;
        Candidate { place: known.place, entry, current: known.is_current(), departed }
    };
    view.iter().map(candidate).collect()
}

/// How long a record waits: not at all while the budget is easy, and else longer the farther away.
fn delay(pressure: f64, view: &View, receiver: &Place, avatar: &Place) -> Duration {
    let strain = (2.0 * pressure - 1.0).max(0.0);
    let remoteness = (receiver.now.distance(avatar.now) / view.range.view).min(1.0);
    MOST_DELAY.mul_f64(strain * remoteness)
}
