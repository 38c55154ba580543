//! Telling reporting peers of each other.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::member::Member;
use super::space::Space;
use crate::haste::Haste;
use crate::link::{AT_ONCE, Links};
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

impl Space {
    /// The other reporting members within `distance` of `place`, with theirs.
    fn reporters_around(
        &self,
        now: Time,
        id: VisitId,
        place: Place,
        distance: f64,
    ) -> impl Iterator<Item = (VisitId, Place)> {
        let reach = distance * SEARCH_SLACK + place.now.distance(place.soon);
        let others = self.reporters.within(place.now, reach).filter(move |&other| other != id);
        others
            .filter_map(move |other| Some((other, self.members.get(&other)?.place(now)?)))
            .filter(move |(_, there)| there.is_within(distance, &place))
    }

    /// Whether the backbone carries the records of two members between them, while they are near.
    /// Leaves link to no other leaves, and where both report there may be nobody to pass them on.
    fn streams_between(&self, a: VisitId, b: VisitId) -> bool {
        let is_leaf = |id: VisitId| self.members.get(&id).is_some_and(Member::is_leaf);
        matches!(self.service.tracking, Tracking::Stream)
            || self.service.tends_overlay && is_leaf(a) && is_leaf(b)
    }

    /// Owes the new record of `id` to those who are streamed it, around where it is and where it was.
    pub(super) fn stream(
        &mut self,
        now: Time,
        links: &mut Links,
        id: VisitId,
        places: &[Place],
        haste: Haste,
    ) {
        let around = |&place: &Place| self.reporters_around(now, id, place, self.range.update);
        let mut audience: Vec<VisitId> = if self.speakers.contains(&id) {
            self.reporters.all().filter(|&other| other != id).collect()
        } else if self.streams_between(id, id) {
            let near = places.iter().flat_map(around).map(|(other, _)| other);
            near.filter(|&other| self.streams_between(id, other)).collect()
        } else {
            return;
        };
        audience.sort_unstable();
        audience.dedup();
        for other in audience {
            if let (Some(link), Some(member)) = (links.to(other), self.members.get_mut(&other)) {
                haste.owe(link, id, now);
                member.told.insert(id);
            }
        }
    }

    /// Tells two members how to dial each other.
    fn connect(&mut self, now: Time, links: &mut Links, a: VisitId, b: VisitId) -> Option<()> {
        for (listener, subject) in [(a, b), (b, a)] {
            let link = &links[links.find(subject)?];
            let seek = self.members.get(&subject)?.seek(link, false)?;
            links.to(listener)?.send(&Frame::Seek(seek), now);
            self.members.get_mut(&listener)?.told.insert(subject);
        }
        Some(())
    }

    /// Tells a reporting member of those that have come into its range since its last scan.
    pub(super) fn scan(&mut self, now: Time, links: &mut Links, id: VisitId) -> Option<()> {
        self.pin(now, id);
        let member = self.members.get(&id)?;
        let place = member.place(now)?;
        let mut in_range: Vec<(VisitId, Place)> =
            self.reporters_around(now, id, place, self.range.offer).collect();
        let slot = links.find(id)?;
        let mut told = FxHashSet::default();
        told.extend(
            in_range.iter().map(|&(other, _)| other).filter(|other| member.told.contains(other)),
        );
        let speakers = self.speakers.iter().copied().filter(|&speaker| speaker != id);
        let near = in_range
            .iter()
            .map(|&(other, _)| other)
            .filter(|&other| self.streams_between(id, other));
        for other in near.chain(speakers) {
            if told.insert(other) && !member.told.contains(&other) {
                links.at(slot).owe(other, if member.told.is_empty() { AT_ONCE } else { now });
            }
        }
        let interval = match self.service.tracking {
            Tracking::Stream => STREAM_SCAN,
            Tracking::Connect => {
                for &(other, _) in in_range.iter().filter(|&&(other, _)| told.insert(other)) {
                    self.connect(now, links, id, other);
                }
                INTRODUCTION_SCAN
            }
            Tracking::Introduce { nearest } => {
                let distance = |there: &Place| there.now.distance_squared(place.now);
                in_range.retain(|(other, _)| {
                    self.members.get(other).is_some_and(|other| !other.is_leaf())
                });
                in_range.sort_by(|a, b| distance(&a.1).total_cmp(&distance(&b.1)));
                let untold =
                    in_range.iter().take(nearest).filter(|&&(other, _)| told.insert(other));
                let hint = |&(other, _): &(VisitId, Place)| {
                    self.members.get(&other)?.hint(links[links.find(other)?].heard())
                };
                for hint in untold.filter_map(hint).collect::<Vec<_>>() {
                    links.at(slot).send_lazily(&Frame::Nearby(hint), now);
                }
                INTRODUCTION_SCAN
            }
        };
        let member = self.members.get_mut(&id)?;
        (member.told, member.next_scan) = (told, now + interval);
        Some(())
    }
}
