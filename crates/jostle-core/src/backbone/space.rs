//! One space at the backbone: its members, and what they send.

use std::time::Duration;

use indexmap::map::Entry;
use rand_chacha::ChaCha20Rng;

use super::ground::Ground;
use super::member::{Login, Member};
use crate::haste::Haste;
use crate::id::{IdMap, IdSet};
use crate::link::{AT_ONCE, Links};
use crate::parcels::{Content, Parcels};
use crate::range::Range;
use crate::scheme::Service;
use crate::time::Clock;
use crate::trust::Gate;
use crate::wire::{Frame, Hello, Parcel, Record, Status};
use crate::{Scheme, Stamp, Time, VisitId};

/// The end of a visit is kept this long, for links that must resend it.
const ENDING_KEPT: Duration = Duration::from_secs(5);
/// A newcomer's place in the overlay is first checked after this long, in case its walks failed.
const FIRST_CHECK: Duration = Duration::from_millis(1200);

pub(super) struct Space {
    pub(super) scheme: Scheme,
    pub(super) service: Service,
    pub(super) range: Range,
    pub(super) gate: Gate,
    pub(super) members: IdMap<Member>,
    /// The reporting members, where they are.
    pub(super) reporters: Ground,
    /// The covered members, where they last reported.
    pub(super) covered: Ground,
    /// The members whom everyone sees.
    pub(super) speakers: IdSet,
    /// The visits that have just ended, oldest first: the record that says so, and when.
    endings: IdMap<(Option<Record>, Time)>,
    parcels: Parcels,
}

impl Space {
    pub(super) fn new(scheme: Scheme, view_distance_m: f64, gate: Gate) -> Self {
        Self {
            scheme,
            service: scheme.service(),
            range: Range::new(view_distance_m),
            gate,
            members: IdMap::default(),
            reporters: Ground::default(),
            covered: Ground::default(),
            speakers: IdSet::default(),
            endings: IdMap::default(),
            parcels: Parcels::default(),
        }
    }

    /// Whether nobody is here, or was a moment ago.
    pub(super) fn is_deserted(&self) -> bool {
        self.members.is_empty() && self.endings.is_empty()
    }

    pub(super) fn latest(&self, id: VisitId) -> Option<&Record> {
        match self.members.get(&id) {
            Some(member) => member.record.as_ref().map(|(record, _)| record),
            None => self.endings.get(&id)?.0.as_ref(),
        }
    }

    /// Starts a visit, or resumes one over a new link.
    pub(super) fn log_in(&mut self, now: Time, links: &mut Links, login: Login, hello: &Hello) {
        let id = login.claims.visit();
        self.endings.shift_remove(&id);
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
        match member.is_speaker() {
            true => self.speakers.insert(id),
            false => self.speakers.swap_remove(&id),
        };
        self.set_mode(now, links, id, hello.serial, hello.reporting);
        if let Some(record) = hello.record.clone().filter(|record| record.id == id) {
            // The peer had no clock to date it by, so it stands only until the peer's own arrives.
            self.take_record(
                now,
                links,
                Record { status: Status::Hint, stamp: Stamp::of(now), ..record },
            );
        }
    }

    /// Ends a visit, and tells those who were being sent it.
    pub(super) fn log_out(
        &mut self,
        now: Time,
        links: &mut Links,
        id: VisitId,
        status: Status,
    ) -> Option<Member> {
        let place = self.members.get(&id)?.place(now);
        self.stream(now, links, id, place.as_slice(), Haste::Urgent);
        let member = self.members.swap_remove(&id)?;
        self.speakers.swap_remove(&id);
        self.reporters.remove(id);
        self.covered.remove(id);
        let last = member.record.as_ref().map(|(record, _)| record);
        let ending = last.map(|record| record.restated(status, Stamp::of(now).after(record.stamp)));
        self.endings.insert(id, (ending, now));
        Some(member)
    }

    /// Forgets the visits that ended a while ago, and returns them.
    pub(super) fn forget_endings(&mut self, now: Time) -> Vec<VisitId> {
        let old =
            self.endings.values().take_while(|&&(_, ended)| now - ended >= ENDING_KEPT).count();
        self.endings.drain(..old).map(|(id, _)| id).collect()
    }

    /// Takes a member's own record.
    pub(super) fn report(&mut self, now: Time, links: &mut Links, record: Record) {
        let held = self.members.get(&record.id).and_then(|member| member.record.as_ref());
        let is_news =
            held.is_none_or(|(old, dated)| now - *dated > old.lifetime() || record.supersedes(old));
        if is_news && record.status == Status::Present {
            self.take_record(now, links, record);
        }
    }

    fn take_record(&mut self, now: Time, links: &mut Links, record: Record) {
        let id = record.id;
        let Some(member) = self.members.get_mut(&id) else { return };
        let haste =
            member.record.as_ref().map_or(Haste::Urgent, |(old, _)| Haste::of(old, &record));
        let before = member.place(now);
        let dated = Clock::default().date(record.stamp, now);
        member.record = Some((record, dated));
        if haste == Haste::Urgent {
            member.next_scan = now;
        }
        let places: Vec<_> = member.place(now).into_iter().chain(before).collect();
        self.pin(now, id);
        self.stream(now, links, id, &places, haste);
    }

    fn set_mode(
        &mut self,
        now: Time,
        links: &mut Links,
        id: VisitId,
        serial: u32,
        reporting: bool,
    ) {
        let Some(member) = self.members.get_mut(&id).filter(|member| member.serial < serial) else {
            return;
        };
        (member.serial, member.reporting) = (serial, reporting);
        if let Some(slot) = links.find(id) {
            links.set_patience(slot, member.patience());
        }
        self.pin(now, id);
    }

    /// Brings a member's place in the indexes up to date.
    pub(super) fn pin(&mut self, now: Time, id: VisitId) {
        let Some(member) = self.members.get(&id) else { return };
        let Some(place) = member.place(now) else { return };
        let (here, elsewhere) = match member.reporting {
            true => (&mut self.reporters, &mut self.covered),
            false => (&mut self.covered, &mut self.reporters),
        };
        elsewhere.remove(id);
        here.put(id, place.now, self.range.offer - self.range.view);
    }

    pub(super) fn handle_frame(
        &mut self,
        now: Time,
        links: &mut Links,
        from: VisitId,
        frame: Frame,
    ) {
        let answer = match frame {
            Frame::Mode { serial, reporting } => {
                return self.set_mode(now, links, from, serial, reporting);
            }
            Frame::Enter(hint) if hint.id == from && self.service.entry => {
                self.take_record(now, links, Record { status: Status::Hint, ..hint });
                return self.usher(now, links, from);
            }
            Frame::Tally(tally) => {
                return self
                    .members
                    .get_mut(&from)
                    .into_iter()
                    .for_each(|member| member.tally = tally);
            }
            Frame::Parcel(parcel) => return self.take_parcel(now, links, parcel),
            Frame::Routed(routed) if self.members.contains_key(&routed.to) => {
                (routed.to, Frame::Routed(routed))
            }
            Frame::AskTime { sent } => (from, Frame::Time { sent, now }),
            Frame::Ask { author, item } if self.members.contains_key(&author) => {
                match self.parcels.ask(now, author, item, from) {
                    Some(answer) => (from, answer),
                    None => return self.pursue_parcels(now, links),
                }
            }
            _ => return,
        };
        if let Some(link) = links.to(answer.0) {
            link.send(&answer.1, AT_ONCE);
        }
    }

    fn take_parcel(&mut self, now: Time, links: &mut Links, parcel: Parcel) {
        if self.parcels.awaits(&parcel)
            && let Some((claims, content)) = Content::verify(&parcel, &self.gate, now)
        {
            let frame = Frame::Parcel(parcel.clone());
            for asker in self.parcels.stock(now, claims, content, parcel) {
                links.to(asker).into_iter().for_each(|link| link.send(&frame, now));
            }
        }
    }

    fn pursue_parcels(&mut self, now: Time, links: &mut Links) {
        self.parcels.pursue(now, links, |_, author, _| Some(author));
    }

    pub(super) fn tick(&mut self, now: Time, links: &mut Links, rng: &mut ChaCha20Rng) {
        let due =
            self.members.iter().filter(|(_, member)| member.reporting && now >= member.next_scan);
        for id in due.map(|(&id, _)| id).collect::<Vec<VisitId>>() {
            self.scan(now, links, id);
            self.check_overlay(now, links, id, rng);
        }
        self.pursue_parcels(now, links);
        self.parcels.tidy(now, |author| self.members.contains_key(&author));
    }
}
