//! The delivery rule: an avatar's state reaches a peer through whichever of its links stands
//! nearest to that avatar.
//!
//! This is the sending side. A new record goes at once to the links whose cells hold it. A sweep
//! then catches what has moved into a cell or into range, and has not been sent; what the link
//! has probably had from another is only offered.

use std::time::Duration;

use smallvec::SmallVec;

use super::chart::{Chart, RECENT, Standings, Wall};
use super::doubts::can_vouch;
use super::messages::Advert;
use super::offers;
use super::offers::{Offer, VOUCHING};
use super::overlay::Overlay;
use crate::base::{AT_ONCE, TICK, Time, VisitId};
use crate::connectivity::{Parts, SPARE_SLOTS, nearer_link};
use crate::replication::{Change, Entry, Known, Place, Status, View};
use crate::schemes::strategy::{Action, Actions};
use crate::transport::Slot;

/// A set of links, one bit for each slot.
type LinkSet = u64;
/// The highest link cap for which every slot has a bit. More links than this gain nothing.
pub(super) const MOST_LINKS: usize = LinkSet::BITS as usize - SPARE_SLOTS;

/// A login, goodbye or teleport is news for this long; after that it is only being handed over.
const EVENT_AGE: Duration = Duration::from_millis(500);
/// By this long after its first link, a peer has heard of everyone within this share of its view.
const VIEW_COMPLETE: Duration = Duration::from_millis(1500);
const AMID: f64 = 0.8;
/// When the budget is exhausted, a change at the edge of the receiver's view waits this long.
/// Nearer ones wait less, in proportion.
const MOST_DELAY: Duration = Duration::from_millis(700);
/// A slight change waits this long at each hop for a packet to ride on.
const UNHURRIED: Duration = Duration::from_millis(500);
/// A change of course waits for so many metre-seconds, divided by its swerve.
const SWERVE_WAIT: f64 = 0.06;
/// Up to this pressure, a login or a teleport is also sent to the links for which the peer is only
/// the runner-up. A goodbye gains less by that, and is sent so only with no pressure at all.
const RACING_PRESSURE: f64 = 0.3;

/// What one link is owed.
#[derive(Debug)]
struct Duty {
    receiver: VisitId,
    /// Its latest advert; without one it has no cell.
    advert: Option<Advert>,
    /// When it was last sent or offered a record.
    served: Time,
    /// The rest is as of the last sweep.
    place: Option<Place>,
    walls: SmallVec<[Wall; 8]>,
    flanks: [Option<VisitId>; 2],
}

impl Duty {
    /// Whether the avatar, where it is or where it just was, is in range, and in the cell or beyond no
    /// more than `overlap` of its walls.
    fn covers(&self, view: &View, receiver: &Place, known: &Known, overlap: usize) -> bool {
        // A crash goes through every link, since it has used up most of its three seconds already,
        // and may not have been the only one.
        let overlap = if known.record.status() == Status::Lost { usize::MAX } else { overlap };
        let covers = |place: &Place| {
            let offset = place.now - view.centre.now;
            self.walls.iter().filter(|wall| !wall.admits(offset)).count() <= overlap
                && (known.is_speaker()
                    || place.is_within(view.range.update + known.swerve, receiver))
        };
        let trail = known.jumped_from.map(|point| Place { now: point, soon: point });
        self.advert.is_some() && (covers(&known.place) || trail.as_ref().is_some_and(covers))
    }

    fn is_settled(&self) -> bool {
        self.advert.as_ref().is_some_and(|advert| advert.settled)
    }

    fn measure(&mut self, view: &View) {
        let present = |id: VisitId| view.get(id).filter(|known| known.is_current());
        self.place = present(self.receiver).map(|known| known.place);
        let rivals = self
            .advert
            .iter()
            .flat_map(|advert| &advert.rivals)
            .filter_map(|&id| present(id))
            .filter(|rival| !rival.record.is_leaf());
        self.walls = rivals.map(|rival| Wall::against(rival.place.now - view.centre.now)).collect();
    }
}

/// Which links have one avatar's latest record.
#[derive(Debug, Clone, Copy, Default)]
struct Told {
    /// It was sent or offered to these, or came from them.
    sent: LinkSet,
    /// Those of them from whose range it has not strayed since, so that they still believe it.
    believing: LinkSet,
}

impl Told {
    fn insert(&mut self, links: LinkSet) {
        (self.sent, self.believing) = (self.sent | links, self.believing | links);
    }

    fn remove(&mut self, links: LinkSet) {
        (self.sent, self.believing) = (self.sent & !links, self.believing & !links);
    }
}

#[derive(Debug, Default)]
pub(super) struct Delivery {
    /// By slot.
    duties: Vec<Option<Duty>>,
    /// By entry in the view.
    told: Vec<Told>,
    chart: Chart,
    /// Avatars that have just left or jumped, which those who saw them must be told.
    departed: Vec<Entry>,
}

impl Delivery {
    /// A `newcomer` is owed its whole view until it says otherwise.
    pub(super) fn link_opened(&mut self, slot: Slot, receiver: VisitId, newcomer: bool) {
        self.duties.resize_with(self.duties.len().max(slot + 1), || None);
        let advert = newcomer.then(Advert::default);
        self.duties[slot] = Some(Duty {
            receiver,
            advert,
            served: Time::LONG_AGO,
            place: None,
            walls: SmallVec::new(),
            flanks: [None; 2],
        });
        self.told.iter_mut().for_each(|told| told.remove(1 << slot));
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
        self.chart.plot(parts.now, &parts.view, entry, &parts.view[entry]);
        self.told[entry].insert(parts.links.find(via).map_or(0, |slot| 1 << slot));
    }

    /// Owes a new record, which came from `via`, to every link whose business it is. The peer has
    /// been where it is for `stay`.
    pub(super) fn pass_on(
        &mut self,
        parts: &Parts,
        (entry, change): (Entry, Change),
        via: VisitId,
        stay: Duration,
        actions: &mut Actions,
    ) {
        let (view, known) = (&parts.view, &parts.view[entry]);
        let id = known.record.id;
        let pressure = if known.record.is_ending() { 0.0 } else { parts.links.budget.pressure() };
        let is_event = change == Change::Event && is_event(parts.now, known);
        // An event also goes through the runner-up. It is a race, and the nearest link is often one
        // that has just come or gone by the same door. A busy peer leaves that to the others.
        let bearable = if known.record.is_ending() { 0.0 } else { RACING_PRESSURE };
        let overlap = usize::from(is_event && parts.links.budget.pressure() <= bearable);
        // What is new only to this peer, such as a newcomer's snapshot, is left for the sweep to offer.
        // But one that turns up amid a view that was complete is a login that has been held up.
        let is_overdue = stay >= VIEW_COMPLETE
            && known.place.now.distance(view.centre.now) < AMID * view.range.view;
        let is_old =
            change == Change::Event && !is_event && !is_overdue && !has_departed(parts.now, known);
        let earliest = match change {
            _ if is_event && known.record.status() != Status::Lost => AT_ONCE,
            Change::Slight => parts.now + UNHURRIED,
            Change::Course if known.jumped_from.is_none() => {
                let seconds = (SWERVE_WAIT / known.swerve).min(UNHURRIED.as_secs_f64());
                parts.now + Duration::from_secs_f64(seconds).saturating_sub(TICK / 2)
            }
            _ => parts.now,
        };
        // A leaf may not be linked to whoever stands nearest it, and the rule starts from there.
        let inward = known
            .record
            .is_leaf()
            .then(|| nearer_link(&parts.links, view, known.place.now, |_| true))
            .flatten();
        // Its links are few, so whoever was told of it from here is also told that it has gone.
        let misled = match self.told.get(entry) {
            Some(told) if known.record.is_leaf() && has_departed(parts.now, known) => {
                told.believing
            }
            _ => 0,
        };
        let (served, mut told) =
            (self.told.get(entry).map_or(0, |told| told.sent), Told::default());
        for (slot, duty) in self.duties.iter_mut().enumerate() {
            let Some(duty) = duty.as_mut().filter(|_| !parts.own.membership.leaf) else { continue };
            if duty.receiver == id {
                duty.place = Some(known.place);
            } else if duty.receiver == via {
                told.insert(1 << slot);
            } else if let Some(receiver) = &duty.place
                && (!(is_old && duty.is_settled()) && duty.covers(view, receiver, known, overlap)
                    || duty.flanks.contains(&Some(id))
                    || inward == Some(duty.receiver)
                    || misled & 1 << slot != 0)
            {
                told.insert(1 << slot);
                duty.served = parts.now;
                let earliest = delayed(earliest, pressure, view, receiver, &known.place);
                // If another link served it last, this one cannot know what the receiver holds.
                match served & 1 << slot {
                    0 if change == Change::Slight => {
                        actions.enqueue_lazily(duty.receiver, id, earliest)
                    }
                    0 => actions.enqueue(duty.receiver, id, earliest),
                    _ => actions.push(Action::Notify { to: duty.receiver, about: id, earliest }),
                }
            }
        }
        self.told.resize(self.told.len().max(entry + 1), Told::default());
        self.told[entry] = told;
        self.chart.plot(parts.now, view, entry, known);
        if has_departed(parts.now, known) && !self.departed.contains(&entry) {
            self.departed.push(entry);
        }
    }

    /// Sweeps every link, after a survey.
    pub(super) fn sweep_all(&mut self, parts: &Parts, overlay: &Overlay, actions: &mut Actions) {
        self.chart.redraw(parts.now, &parts.view);
        let departed = parts.view.iter().filter(|(_, known)| has_departed(parts.now, known));
        self.departed = departed.map(|(entry, _)| entry).collect();
        for slot in 0..self.duties.len() {
            self.sweep(parts, slot, overlay, parts.now, actions);
        }
    }

    /// Owes or offers one link whatever is its business and has not been sent.
    pub(super) fn sweep(
        &mut self,
        parts: &Parts,
        slot: Slot,
        overlay: &Overlay,
        due: Time,
        actions: &mut Actions,
    ) {
        let Some(duty) = self.duties[slot].as_mut().filter(|_| !parts.own.membership.leaf) else {
            return;
        };
        let (view, link) = (&parts.view, 1 << slot);
        duty.measure(view);
        let Some(receiver) = duty.place else { return };

        // A rumour that was passed on would be kept alive by those who tell it to each other.
        let is_sure = |known: &Known| {
            known.linked
                || known.is_current() && known.place.is_within(view.range.lapse, &view.centre)
        };
        let flanks = overlay.flanks(view.centre.now, duty.receiver, receiver.now);
        let flanks = flanks.map(|flank| flank.filter(|&id| view.get(id).is_some_and(is_sure)));
        let new_flanks = flanks.into_iter().filter(|flank| !duty.flanks.contains(flank));
        let mut owed: SmallVec<[Entry; 32]> =
            new_flanks.filter_map(|flank| view.find(flank?)).collect();
        duty.flanks = flanks;
        let untold = self.departed.iter().filter(|&&entry| self.told[entry].sent & link == 0);
        owed.extend(untold.copied().filter(|&entry| duty.covers(view, &receiver, &view[entry], 0)));
        let mut sample = None;
        if duty.advert.is_some() {
            for Standings { far, owed: in_cell } in
                self.chart.standings(view, &receiver, &duty.walls)
            {
                for (told, is_far) in far.mark(&mut self.told) {
                    told.believing &= !(LinkSet::from(is_far) << slot);
                }
                for entry in in_cell {
                    let (Told { sent, believing }, is_far) =
                        (self.told[entry], far.contains(entry));
                    if link & if is_far { sent } else { believing } == 0 {
                        owed.push(entry);
                    } else if !is_far && sample.is_none() && view[entry].record.id != duty.receiver
                    {
                        sample = Some(entry);
                    }
                }
            }
        }

        let (pressure, mut offer) = (parts.links.budget.pressure(), Offer::default());
        for entry in owed {
            let (known, believed) = (&view[entry], self.told[entry].believing & link != 0);
            self.told[entry].insert(link);
            if believed || known.record.id == duty.receiver || !can_vouch(parts.now, known) {
                continue;
            }
            if duty.is_settled()
                && !is_event(parts.now, known)
                && known.place.now.distance(receiver.now) < view.range.view
            {
                offer.add(parts.now, known);
            } else {
                let due = delayed(due, pressure, view, &receiver, &known.place);
                actions.enqueue(duty.receiver, known.record.id, due);
            }
        }
        offer.send(parts.now, duty.receiver, actions);
        if let Some(entry) = sample
            && parts.now - duty.served >= VOUCHING
            && can_vouch(parts.now, &parts.view[entry])
        {
            duty.served = parts.now;
            offers::vouch(parts, duty.receiver, entry, actions);
        }
    }
}

/// Whether the record tells of a login, a goodbye or a teleport that has only just happened.
fn is_event(now: Time, known: &Known) -> bool {
    match known.record.status() {
        // An ending is worth hurrying for as long as it may still be keeping a promise.
        Status::Lost => now - known.dated < RECENT,
        Status::Present if known.jumped_from.is_none() => false,
        _ => now - known.dated < EVENT_AGE,
    }
}

fn has_departed(now: Time, known: &Known) -> bool {
    (known.record.is_ending() || known.jumped_from.is_some()) && now - known.dated < 2 * RECENT
}

/// When a record that is `due` goes: then while the budget is easy, and else later the farther away.
fn delayed(due: Time, pressure: f64, view: &View, receiver: &Place, avatar: &Place) -> Time {
    if pressure == 0.0 || due == AT_ONCE {
        return due;
    }
    due + MOST_DELAY
        .mul_f64(pressure * (receiver.now.distance(avatar.now) / view.range.view).min(1.0))
}
