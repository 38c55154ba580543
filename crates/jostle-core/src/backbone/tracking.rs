//! Telling reporting peers of each other.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::federation::{Introduction, Note, Tidings, Topic};
use super::ground::Ground;
use super::post::Post;
use super::space::Space;
use crate::haste::Haste;
use crate::link::AT_ONCE;
use crate::range::Place;
use crate::scheme::Tracking;
use crate::wire::Frame;
use crate::{Time, VisitId};

/// How often the backbone looks for avatars that have come into a streamed peer's range: as often
/// as a peer surveys.
const STREAM_SCAN: Duration = Duration::from_millis(200);
/// The same for introductions, which a place's look-ahead still makes before view is reached.
const INTRODUCTION_SCAN: Duration = Duration::from_millis(400);
/// The index is searched this far beyond a range, as a share of it, for those about to be within it.
const SEARCH_SLACK: f64 = 1.2;
/// A leaf with this many direct links, and this many who report around it, hears of nearly all of
/// those from its hosts as well. Its stream then waits for full packets.
const HOSTS: u16 = 2;
const CROWD: usize = 10;

impl Space {
    /// Those on `ground`, but for `id`, that are within `distance` of `place`; with their places.
    fn around(
        &self,
        now: Time,
        ground: &Ground,
        (id, place): (VisitId, Place),
        distance: f64,
    ) -> impl Iterator<Item = (VisitId, Place)> {
        let reach = distance * SEARCH_SLACK + place.now.distance(place.soon);
        let others = ground.within(place.now, reach).filter(move |&other| other != id);
        others
            .filter_map(move |other| Some((other, self.report_of(other)?.place(now))))
            .filter(move |(_, there)| there.is_within(distance, &place))
    }

    /// The members and guests that are streamed the records of `id`, when that is at `place`.
    pub(super) fn audience(
        &self,
        now: Time,
        id: VisitId,
        place: Place,
    ) -> impl Iterator<Item = VisitId> {
        let streamed = match self.service.tracking {
            Tracking::Stream => Some(&self.grounds.reporters),
            _ => self.service.tends_overlay.then_some(&self.grounds.leaves),
        };
        let around = move |ground| self.around(now, ground, (id, place), self.range.update);
        streamed.into_iter().flat_map(around).map(|(other, _)| other)
    }

    /// Whether a reporting member is sent every record of those who report around it. A leaf on a
    /// rim may have no link that sees them.
    fn is_streamed(&self, id: VisitId) -> bool {
        matches!(self.service.tracking, Tracking::Stream)
            || self.service.tends_overlay && self.is_leaf(id)
    }

    /// Owes the new record of `id` to those who are streamed it, around where it is and where it was.
    pub(super) fn stream(
        &mut self,
        now: Time,
        post: &mut Post,
        id: VisitId,
        places: &[Place],
        haste: Haste,
    ) {
        let mut audience: Vec<VisitId> = match self.speakers.contains(&id) {
            true => self.grounds.reporters.all().filter(|&other| other != id).collect(),
            false => places.iter().flat_map(|&place| self.audience(now, id, place)).collect(),
        };
        audience.sort_unstable();
        audience.dedup();
        for other in audience {
            if let (Some(link), Some(member)) = (post.links.to(other), self.members.get_mut(&other))
            {
                let is_hosted = member.tally.direct >= HOSTS && member.told.len() >= CROWD;
                let haste =
                    if is_hosted && haste != Haste::Urgent { Haste::ROUTINE } else { haste };
                haste.owe(link, id, now);
                member.told.insert(id);
            }
        }
    }

    /// Has `listener` told of `subject`, by the node that has the subject.
    fn introduce(
        &mut self,
        now: Time,
        post: &mut Post,
        (listener, subject): (VisitId, VisitId),
        how: Introduction,
    ) -> Option<()> {
        if self.members.contains_key(&subject) {
            return self.introduce_member(now, post, (listener, subject), how);
        }
        let (bus, tidings) = (post.bus.as_mut()?, Tidings::Introduce { listener, subject, how });
        bus.tell_at_once(Topic::Node(bus.home(subject)?), &Note::Space(self.key, tidings));
        Some(())
    }

    pub(super) fn introduce_member(
        &mut self,
        now: Time,
        post: &mut Post,
        (listener, subject): (VisitId, VisitId),
        how: Introduction,
    ) -> Option<()> {
        let seek = self.seek(post, subject, false)?;
        let frame =
            if how == Introduction::Hint { Frame::Nearby(seek.hint) } else { Frame::Seek(seek) };
        self.deliver(now, post, (subject, listener), frame);
        Some(())
    }

    /// Tells a reporting member of those that have come into its range since its last scan.
    pub(super) fn scan(&mut self, now: Time, post: &mut Post, id: VisitId) -> Option<()> {
        self.pin(now, id);
        let member = self.members.get(&id)?;
        let place = member.place(now)?;
        let mut in_range: Vec<(VisitId, Place)> =
            self.around(now, &self.grounds.reporters, (id, place), self.range.offer).collect();
        let slot = post.links.find(id)?;
        let mut told = FxHashSet::default();
        told.extend(
            in_range.iter().map(|&(other, _)| other).filter(|other| member.told.contains(other)),
        );
        let speakers = self.speakers.iter().copied().filter(|&speaker| speaker != id);
        let streamed = if self.is_streamed(id) { &in_range[..] } else { &[] };
        let near = streamed.iter().map(|&(other, _)| other);
        for other in near.chain(speakers) {
            if told.insert(other) && !member.told.contains(&other) {
                post.links.at(slot).owe(other, if member.told.is_empty() { AT_ONCE } else { now });
            }
        }
        let interval = match self.service.tracking {
            Tracking::Stream => STREAM_SCAN,
            Tracking::Connect => {
                for &(other, _) in in_range.iter().filter(|&&(other, _)| told.insert(other)) {
                    self.introduce(now, post, (id, other), Introduction::Card);
                    if self.members.get_mut(&other).is_some_and(|other| other.told.insert(id)) {
                        self.introduce(now, post, (other, id), Introduction::Card);
                    }
                }
                INTRODUCTION_SCAN
            }
            Tracking::Introduce { nearest } => {
                let distance = |there: &Place| there.now.distance_squared(place.now);
                let is_due = |id: VisitId| !self.is_just_uncovered(now, id);
                in_range.retain(|&(other, _)| !self.is_leaf(other) && is_due(other) && is_due(id));
                in_range.sort_by(|a, b| distance(&a.1).total_cmp(&distance(&b.1)));
                for &(other, _) in
                    in_range.iter().take(nearest).filter(|&&(other, _)| told.insert(other))
                {
                    self.introduce(now, post, (id, other), Introduction::Hint);
                }
                INTRODUCTION_SCAN
            }
        };
        let member = self.members.get_mut(&id)?;
        (member.told, member.next_scan) = (told, now + interval);
        Some(())
    }
}
