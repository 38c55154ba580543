//! Introducing reporting peers to each other.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::federation::{Introduction, Note, SpaceNote, Topic};
use super::outlets::Outlets;
use super::space::Space;
use super::spatial_index::SpatialIndex;
use crate::base::{Time, VisitId};
use crate::connectivity::MeshMessage;
use crate::replication::Place;
use crate::schemes::Tracking;

/// How often the backbone looks for avatars that have come into a streamed peer's range: as often
/// as a peer surveys.
const STREAM_SCAN: Duration = Duration::from_millis(200);
/// The same for introductions, which a place's look-ahead still makes before view is reached.
const INTRODUCTION_SCAN: Duration = Duration::from_millis(400);
/// The index is searched this far beyond a range, as a share of it, for those about to be within it.
const SEARCH_SLACK: f64 = 1.2;

impl Space {
    /// Those on `index`, but for `id`, that are within `distance` of `place`; with their places.
    pub(super) fn around(
        &self,
        now: Time,
        index: &SpatialIndex,
        (id, place): (VisitId, Place),
        distance: f64,
    ) -> impl Iterator<Item = (VisitId, Place)> {
        let reach = distance * SEARCH_SLACK + place.now.distance(place.soon);
        let others = index.within(place.now, reach).filter(move |&other| other != id);
        others
            .filter_map(move |other| Some((other, self.report_of(other)?.place(now))))
            .filter(move |(_, there)| there.is_within(distance, &place))
    }

    /// Has `listener` told of `subject`, by the node that has the subject.
    fn introduce(
        &mut self,
        now: Time,
        outlets: &mut Outlets,
        (listener, subject): (VisitId, VisitId),
        how: Introduction,
    ) -> Option<()> {
        if self.members.contains_key(&subject) {
            return self.introduce_member(now, outlets, (listener, subject), how);
        }
        let (bus, note) = (outlets.bus.as_mut()?, SpaceNote::Introduce { listener, subject, how });
        bus.tell_at_once(Topic::Node(bus.home(subject)?), &Note::Space(self.key, note));
        Some(())
    }

    pub(super) fn introduce_member(
        &mut self,
        now: Time,
        outlets: &mut Outlets,
        (listener, subject): (VisitId, VisitId),
        how: Introduction,
    ) -> Option<()> {
        let seek = self.seek(outlets, subject, false)?;
        let message = if how == Introduction::Hint {
            MeshMessage::Nearby(seek.hint)
        } else {
            MeshMessage::Seek(seek)
        };
        self.deliver(now, outlets, (subject, listener), message.into());
        Some(())
    }

    /// Tells a reporting member of those that have come into its range since its last scan.
    pub(super) fn scan(&mut self, now: Time, outlets: &mut Outlets, id: VisitId) -> Option<()> {
        if matches!(self.service.tracking, Tracking::Stream) {
            self.members.get_mut(&id)?.next_scan = now + STREAM_SCAN;
            return Some(());
        }
        let member = self.members.get(&id)?;
        let place = member.place(now)?;
        let mut in_range: Vec<(VisitId, Place)> =
            self.around(now, &self.indexes.reporters, (id, place), self.range.offer).collect();
        let is_known = |other: &VisitId| {
            member.introduced.contains(other) || self.subscriptions.contains(id, *other)
        };
        let mut told: FxHashSet<VisitId> =
            in_range.iter().map(|&(other, _)| other).filter(is_known).collect();
        match self.service.tracking {
            Tracking::Stream => {}
            Tracking::Connect => {
                for &(other, _) in in_range.iter().filter(|&&(other, _)| told.insert(other)) {
                    self.introduce(now, outlets, (id, other), Introduction::Card);
                    if self.members.get_mut(&other).is_some_and(|other| other.introduced.insert(id))
                    {
                        self.introduce(now, outlets, (other, id), Introduction::Card);
                    }
                }
            }
            Tracking::Introduce { nearest } => {
                let distance = |there: &Place| there.now.distance_squared(place.now);
                let is_due = |id: VisitId| !self.is_just_uncovered(now, id);
                in_range.retain(|&(other, _)| !self.is_leaf(other) && is_due(other) && is_due(id));
                in_range.sort_by(|a, b| distance(&a.1).total_cmp(&distance(&b.1)));
                for &(other, _) in
                    in_range.iter().take(nearest).filter(|&&(other, _)| told.insert(other))
                {
                    self.introduce(now, outlets, (id, other), Introduction::Hint);
                }
            }
        }
        let member = self.members.get_mut(&id)?;
        (member.introduced, member.next_scan) = (told, now + INTRODUCTION_SCAN);
        Some(())
    }
}
