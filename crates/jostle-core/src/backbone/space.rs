//! One space at the backbone: its members, and what they send.

use std::time::Duration;

use indexmap::map::Entry;
use rand_chacha::ChaCha20Rng;
use smallvec::SmallVec;

use super::federation::{Lookout, NodeId, SpaceKey};
use super::ground::Grounds;
use super::guests::Guest;
use super::member::{Login, Member, Report};
use super::post::Post;
use crate::haste::Haste;
use crate::id::{IdMap, IdSet};
use crate::link::{AT_ONCE, Slot};
use crate::parcels::Parcels;
use crate::range::Range;
use crate::scheme::Service;
use crate::time::Periodic;
use crate::trust::Gate;
use crate::wire::{Frame, Hello, Record, Routed, Seek, Status};
use crate::{Scheme, Stamp, Time, VisitId};

/// The end of a visit is kept this long, for links that must resend it.
const ENDING_KEPT: Duration = Duration::from_secs(5);
/// A newcomer's place in the overlay is first checked after this long, in case its walks failed.
const FIRST_CHECK: Duration = Duration::from_millis(1200);
/// Most who lose their cover have it back within this long.
const JUST_UNCOVERED: Duration = Duration::from_millis(2000);
/// How often guests are moved in the index. The search allows for what they walk meanwhile.
const GUEST_REVIEW: Duration = Duration::from_secs(1);

pub(super) struct Space {
    pub(super) scheme: Scheme,
    pub(super) service: Service,
    pub(super) range: Range,
    pub(super) gate: Gate,
    pub(super) members: IdMap<Member>,
    pub(super) key: SpaceKey,
    pub(super) guests: IdMap<Guest>,
    pub(super) lookout: Lookout,
    /// How many members each other node has, and when it said so.
    pub(super) counts: Vec<(NodeId, u32, Time)>,
    guest_review: Periodic,
    pub(super) grounds: Grounds,
    /// The members and guests whom everyone sees.
    pub(super) speakers: IdSet,
    /// The visits that have just ended, oldest first: the record that says so, and when.
    endings: IdMap<(Option<Record>, Time)>,
    pub(super) parcels: Parcels,
}

impl Space {
    pub(super) fn new(scheme: Scheme, view_distance_m: f64, gate: Gate) -> Self {
        let (key, range) =
            (SpaceKey::of(gate.suite(), gate.space(), scheme), Range::new(view_distance_m));
        Self {
            key,
            guests: IdMap::default(),
            lookout: Lookout::new(key, range),
            counts: Vec::new(),
            guest_review: Periodic::new(GUEST_REVIEW),
            scheme,
            service: scheme.service(),
            range,
            gate,
            members: IdMap::default(),
            grounds: Grounds::new(range.offer - range.view),
            speakers: IdSet::default(),
            endings: IdMap::default(),
            parcels: Parcels::default(),
        }
    }

    /// Whether nobody is here, or was a moment ago.
    pub(super) fn is_deserted(&self) -> bool {
        self.members.is_empty() && self.endings.is_empty()
    }

    /// The latest record of a member or a guest.
    pub(super) fn report_of(&self, id: VisitId) -> Option<&Report> {
        match self.members.get(&id) {
            Some(member) => member.report.as_ref(),
            None => self.guests.get(&id).map(|guest| &guest.report),
        }
    }

    /// The same, or the record that has just ended a member's visit.
    pub(super) fn latest(&self, id: VisitId) -> Option<&Record> {
        self.report_of(id)
            .map(|report| &report.record)
            .or_else(|| self.endings.get(&id)?.0.as_ref())
    }

    pub(super) fn is_leaf(&self, id: VisitId) -> bool {
        match self.members.get(&id) {
            Some(member) => member.is_leaf(),
            None => self.guests.get(&id).is_some_and(|guest| guest.leaf),
        }
    }

    /// Whether a member has lost its cover so lately that it still has the links that gave it. On a
    /// rim that happens all the time, and most are covered again before they need any help.
    pub(super) fn is_just_uncovered(&self, now: Time, id: VisitId) -> bool {
        self.members.get(&id).is_some_and(|member| now - member.uncovered < JUST_UNCOVERED)
    }

    /// The frame that starts a walk towards a member.
    pub(super) fn seek(&self, post: &Post, id: VisitId, arriving: bool) -> Option<Seek> {
        let (member, link) = (self.members.get(&id)?, &post.links[post.links.find(id)?]);
        // Dated any later than it was last heard, a hint would keep a crashed avatar alive.
        let hint = member.report.as_ref()?.record.restated(Status::Hint, Stamp::of(link.heard()));
        Some(Seek { card: member.card(), hint, hops: 0, arriving, dialling: false })
    }

    /// Starts a visit, or resumes one over a new link.
    pub(super) fn log_in(&mut self, now: Time, post: &mut Post, login: Login, hello: &Hello) {
        let id = login.claims.visit();
        self.endings.shift_remove(&id);
        self.forget_guest(id);
        let member = match self.members.entry(id) {
            Entry::Vacant(entry) => entry.insert(Member::new(now, login)),
            Entry::Occupied(entry) => {
                let member = entry.into_mut();
                member.login = login;
                member
            }
        };
        member.told.clear();
        member.next_check = now + FIRST_CHECK;
        let is_hidden = member.is_hidden();
        match member.is_speaker() {
            true => self.speakers.insert(id),
            false => self.speakers.swap_remove(&id),
        };
        self.set_mode(now, post, id, hello.serial, hello.reporting);
        if let Some(record) = hello.record.clone().filter(|record| record.id == id) {
            // The peer had no clock to date it by, so it stands only until the peer's own arrives.
            // Nor did it know whether others could reach it.
            let leaf = record.leaf || is_hidden;
            let hint = Record { status: Status::Hint, stamp: Stamp::of(now), leaf, ..record };
            self.take_record(now, post, hint);
        }
    }

    /// Takes a member off the books. If its visit is over, with this `status`, tells those who were
    /// being sent it.
    pub(super) fn log_out(
        &mut self,
        now: Time,
        post: &mut Post,
        id: VisitId,
        status: Option<Status>,
    ) -> Option<Member> {
        let member = self.members.get(&id)?;
        let (place, last) =
            (member.place(now), member.report.as_ref().map(|report| &report.record));
        let ending = last
            .zip(status)
            .map(|(last, status)| last.restated(status, Stamp::of(now).after(last.stamp)));
        if let Some(ending) = &ending {
            self.publish_ending(post, member, ending.clone());
            if let Some(place) = place.filter(|_| member.is_leaf() && member.reporting) {
                self.mourn(now, post, id, place.now);
            }
            self.stream(now, post, id, place.as_slice(), Haste::Urgent);
        }
        self.speakers.swap_remove(&id);
        self.grounds.remove(id);
        self.endings.insert(id, (ending, now));
        self.members.swap_remove(&id)
    }

    /// Forgets the visits that ended a while ago, and returns them.
    pub(super) fn forget_endings(&mut self, now: Time) -> Vec<VisitId> {
        let old =
            self.endings.values().take_while(|&&(_, ended)| now - ended >= ENDING_KEPT).count();
        self.endings.drain(..old).map(|(id, _)| id).collect()
    }

    /// Takes a member's own record.
    pub(super) fn report(&mut self, now: Time, post: &mut Post, record: Record) {
        let held = self.report_of(record.id);
        if record.status == Status::Present && held.is_none_or(|held| held.yields_to(now, &record))
        {
            self.take_record(now, post, record);
        }
    }

    fn take_record(&mut self, now: Time, post: &mut Post, record: Record) {
        let id = record.id;
        let Some(member) = self.members.get_mut(&id) else { return };
        let haste =
            member.report.as_ref().map_or(Haste::Urgent, |old| Haste::of(&old.record, &record));
        let before = member.place(now);
        member.report = Some(Report::new(now, record));
        if haste == Haste::Urgent {
            member.next_scan = now;
        }
        let places: SmallVec<[_; 2]> = member.place(now).into_iter().chain(before).collect();
        self.pin(now, id);
        self.stream(now, post, id, &places, haste);
        self.publish_if_missed(now, post, id);
    }

    fn set_mode(&mut self, now: Time, post: &mut Post, id: VisitId, serial: u32, reporting: bool) {
        let Some(member) = self.members.get_mut(&id).filter(|member| member.serial < serial) else {
            return;
        };
        (member.serial, member.reporting) = (serial, reporting);
        if let Some(slot) = post.links.find(id) {
            post.links.set_patience(slot, member.patience());
        }
        self.pin(now, id);
        if !reporting {
            self.publish(now, post, id);
        }
    }

    /// Brings a member's place in the indexes up to date.
    pub(super) fn pin(&mut self, now: Time, id: VisitId) {
        let Some(member) = self.members.get(&id) else { return };
        let Some(place) = member.place(now) else { return };
        self.grounds.put(id, place.now, member.reporting, member.is_leaf());
    }

    /// Handles a frame that came over the link in `slot`.
    pub(super) fn handle_frame(&mut self, now: Time, post: &mut Post, slot: Slot, frame: Frame) {
        let from = post.links[slot].peer();
        match frame {
            Frame::Mode { serial, reporting } => {
                if let Some(member) =
                    self.members.get_mut(&from).filter(|it| reporting && !it.reporting)
                {
                    member.uncovered = now;
                }
                self.set_mode(now, post, from, serial, reporting);
            }
            Frame::Enter(hint) if hint.id == from && self.service.entry => {
                self.take_record(now, post, Record { status: Status::Hint, ..hint });
                self.usher(now, post, from);
            }
            Frame::Tally(tally) => {
                self.members.get_mut(&from).into_iter().for_each(|member| member.tally = tally)
            }
            Frame::AskTime { sent } => {
                post.links.at(slot).send(&Frame::Time { sent, now }, AT_ONCE)
            }
            Frame::Parcel(parcel) => self.take_parcel(now, post, parcel),
            Frame::Forward { to, datagram } => self.forward(now, post, slot, to, datagram),
            Frame::Routed(Routed { to, .. }) | Frame::Ask { author: to, .. } => {
                self.deliver(now, post, (from, to), frame)
            }
            _ => {}
        }
    }

    pub(super) fn tick(&mut self, now: Time, post: &mut Post, rng: &mut ChaCha20Rng) {
        let due =
            self.members.iter().filter(|(_, member)| member.reporting && now >= member.next_scan);
        for id in due.map(|(&id, _)| id).collect::<Vec<VisitId>>() {
            self.scan(now, post, id);
            self.check_overlay(now, post, id, rng);
            self.federate(now, post, id);
        }
        self.pursue_parcels(now, post);
        self.parcels.tidy(now, |author| self.members.contains_key(&author));
        if let Some(bus) = post.bus.as_mut().filter(|_| self.guest_review.fires(now)) {
            self.tend_guests(now, bus);
        }
    }
}
