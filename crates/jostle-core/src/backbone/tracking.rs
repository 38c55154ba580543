//! Telling reporting peers of each other.

use std::time::Duration;

use rustc_hash::FxHashSet;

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

    /// Owes the new record of `id` to those who are streamed it, around where it is and where it was.
    pub(super) fn stream(
        &mut self,
        now: Time,
        links: &mut Links,
        id: VisitId,
        places: &[Place],
        haste: Haste,
    ) {
        if !matches!(self.service.tracking, Tracking::Stream) {
            return;
        }
        let around = |&place: &Place| self.reporters_around(now, id, place, self.range.update);
        let mut audience: Vec<VisitId> =
            places.iter().flat_map(around).map(|(other, _)| other).collect();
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
        let interval = match self.service.tracking {
            Tracking::Stream => {
                let untold = in_range.iter().filter(|&&(other, _)| told.insert(other));
                untold.for_each(|&(other, _)| {
                    links.at(slot).owe(other, if member.told.is_empty() { AT_ONCE } else { now })
                });
                STREAM_SCAN
            }
            Tracking::Connect => {
                for &(other, _) in in_range.iter().filter(|&&(other, _)| told.insert(other)) {
                    self.connect(now, links, id, other);
                }
                INTRODUCTION_SCAN
            }
            Tracking::Introduce { nearest } => {
                let distance = |there: &Place| there.now.distance_squared(place.now);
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
