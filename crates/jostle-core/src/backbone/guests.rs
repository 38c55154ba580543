//! A space that other nodes have members of too: telling them of these, and hearing of theirs.

use std::time::Duration;

use super::federation::{Bus, NodeId, Note, Tidings, Tile, Topic};
use super::member::{Member, Report};
use super::post::Post;
use super::space::Space;
use crate::haste::Haste;
use crate::wire::{Frame, Record};
use crate::{Time, VisitId};

/// A peer that has logged in or been redirected is left alone for this long.
pub(super) const SETTLING: Duration = Duration::from_secs(2);
/// How often it is considered after that.
const REDIRECT_REVIEW: Duration = Duration::from_secs(1);
/// The other nodes are told of a member again after this long, though their prediction holds.
const REPUBLISH: Duration = Duration::from_secs(20);
/// A guest is believed through one such note that is lost.
const GUEST_LIFETIME: Duration = Duration::from_secs(46);
/// Another node's count of its members is believed for this long.
const COUNT_LIFETIME: Duration = Duration::from_secs(3);

/// A reporting member of another node.
#[derive(Debug)]
pub(super) struct Guest {
    pub(super) report: Report,
    pub(super) leaf: bool,
}

impl Space {
    /// Publishes a member's latest record where it is, and where it was last published.
    pub(super) fn publish(&mut self, now: Time, post: &mut Post, id: VisitId) -> Option<()> {
        let (bus, member) = (post.bus.as_mut()?, self.members.get_mut(&id)?);
        let (before, held) = (member.tile(), member.report.clone()?);
        let tile = member.reporting.then(|| self.lookout.tile(held.place(now).now));
        let tidings = tile.map_or(Tidings::Covered(id), |_| report(member, held.record.clone()));
        member.published = tile.map(|tile| (held, tile));
        for tile in tile.into_iter().chain(before.filter(|&before| Some(before) != tile)) {
            self.tell_tile(bus, &self.members[&id], tile, tidings.clone());
        }
        Some(())
    }

    /// Publishes a member if some node would miss that. For introductions a prediction that still
    /// holds is enough, so most refreshes go no further; but a stream needs every record.
    pub(super) fn publish_if_missed(
        &mut self,
        now: Time,
        post: &mut Post,
        id: VisitId,
    ) -> Option<()> {
        let member = self.members.get(&id).filter(|_| post.bus.is_some())?;
        let held = member.report.as_ref()?;
        let is_missed = member.published.as_ref().is_none_or(|(told, tile)| {
            let place = held.place(now);
            let is_streamed = || {
                let mut audience = self.audience(now, id, place);
                member.is_speaker() || audience.any(|other| self.guests.contains_key(&other))
            };
            let is_stale = || {
                held.dated - told.dated >= REPUBLISH
                    || Haste::of(&told.record, &held.record) != Haste::ROUTINE
            };
            *tile != self.lookout.tile(place.now)
                || told.record != held.record && (is_stale() || is_streamed())
        });
        if is_missed { self.publish(now, post, id) } else { None }
    }

    /// Publishes the record that ends a member's visit.
    pub(super) fn publish_ending(&self, post: &mut Post, member: &Member, ending: Record) {
        if let Some((bus, tile)) = post.bus.as_mut().zip(member.tile()) {
            self.tell_tile(bus, member, tile, report(member, ending));
        }
    }

    fn tell_tile(&self, bus: &mut Bus, member: &Member, tile: Tile, tidings: Tidings) {
        let topic =
            if member.is_speaker() { Topic::Space(self.key) } else { Topic::Tile(self.key, tile) };
        bus.tell(topic, &Note::Space(self.key, tidings));
    }

    /// Publishes again the reporting members whose tile is `wanted`. A speaker's is `None`.
    pub(super) fn answer_watch(
        &self,
        now: Time,
        bus: &mut Bus,
        wanted: impl Fn(Option<Tile>) -> bool,
    ) {
        for member in self.members.values() {
            if let (Some(tile), Some(held)) = (member.tile(), &member.report)
                && wanted(Some(tile).filter(|_| !member.is_speaker()))
                && !held.has_expired(now)
            {
                self.tell_tile(bus, member, tile, report(member, held.record.clone()));
            }
        }
    }

    /// Keeps a reporting member on the right subjects, and at the right node.
    pub(super) fn federate(&mut self, now: Time, post: &mut Post, id: VisitId) -> Option<()> {
        let (bus, member) = (post.bus.as_mut()?, self.members.get_mut(&id)?);
        let point = member.place(now)?.now;
        self.lookout.watch(now, bus, point);
        // A browser could not follow a redirect to an address, so no WebSocket is given one.
        if now >= member.next_redirect && member.login.address.udp().is_some() {
            let owner = self.lookout.owner(now, bus, point);
            member.next_redirect =
                now + if owner.is_some() { 2 * SETTLING } else { REDIRECT_REVIEW };
            if let Some(owner) = owner {
                post.links.to(id)?.send(&Frame::Redirect(owner), now);
            }
        }
        self.publish_if_missed(now, post, id)
    }

    pub(super) fn take_guest(
        &mut self,
        now: Time,
        post: &mut Post,
        record: Record,
        leaf: bool,
        speaker: bool,
    ) {
        let (id, held) = (record.id, self.guests.get(&record.id).map(|guest| &guest.report));
        if self.members.contains_key(&id) || held.is_some_and(|held| !held.yields_to(now, &record))
        {
            return;
        }
        let haste = held.map_or(Haste::Urgent, |held| Haste::of(&held.record, &record));
        let (before, report) = (held.map(|held| held.place(now)), Report::standing(now, record));
        let (place, is_ending) = (report.place(now), report.record.is_ending());
        self.guests.insert(id, Guest { report, leaf });
        match speaker {
            true => self.speakers.insert(id),
            false => self.speakers.swap_remove(&id),
        };
        self.stream(now, post, id, &[place, before.unwrap_or(place)], haste);
        if is_ending {
            self.speakers.swap_remove(&id);
            self.grounds.remove(id);
        } else {
            self.grounds.put(id, place.now, true, leaf);
        }
    }

    pub(super) fn forget_guest(&mut self, id: VisitId) {
        if self.guests.swap_remove(&id).is_some() {
            self.speakers.swap_remove(&id);
            self.grounds.remove(id);
        }
    }

    pub(super) fn note_count(&mut self, now: Time, node: NodeId, members: u32) {
        self.counts.retain(|&(other, ..)| other != node);
        self.counts.push((node, members, now));
    }

    /// How many members it has at all nodes together, as of a second ago.
    pub(super) fn population(&self) -> usize {
        self.members.len()
            + self.counts.iter().map(|&(_, members, _)| members as usize).sum::<usize>()
    }

    /// Moves the guests along their predictions, forgets what is old, and tells of the population.
    pub(super) fn tend_guests(&mut self, now: Time, bus: &mut Bus) {
        let expired =
            self.guests.iter().filter(|(_, guest)| now - guest.report.dated > GUEST_LIFETIME);
        expired
            .map(|(&id, _)| id)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|id| self.forget_guest(id));
        for (&id, guest) in self.guests.iter().filter(|(_, guest)| guest.report.record.is_moving())
        {
            self.grounds.put(id, guest.report.place(now).now, true, guest.leaf);
        }
        self.lookout.tidy(now, bus);
        self.counts.retain(|&(.., told)| now - told < COUNT_LIFETIME);
        bus.tell(
            Topic::Space(self.key),
            &Note::Space(self.key, Tidings::Count(self.members.len() as u32)),
        );
    }

    /// Begins to hear what the other nodes say of the space as a whole.
    pub(super) fn open(&self, bus: &mut Bus) {
        bus.subscribe(Topic::Space(self.key));
        bus.tell(Topic::Space(self.key), &Note::Space(self.key, Tidings::Watch(None)));
    }

    /// Stops hearing of it.
    pub(super) fn close(&mut self, bus: &mut Bus) {
        self.lookout.tidy(Time::NEVER, bus);
        bus.unsubscribe(Topic::Space(self.key));
    }
}

fn report(member: &Member, record: Record) -> Tidings {
    Tidings::Report { record, leaf: member.is_leaf(), speaker: member.is_speaker() }
}
