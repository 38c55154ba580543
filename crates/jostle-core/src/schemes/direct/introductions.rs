//! Telling two neighbours of each other, when their discs come to touch.
//!
//! The paper lets any common neighbour do so. In a crowd that is hundreds of copies of each
//! introduction, so here it falls to the one nearest the point where the discs meet.

use std::time::Duration;

use rustc_hash::FxHashSet;

use crate::base::{AT_ONCE, Cell, IdMap, Point, Time, VisitId};
use crate::connectivity::{MeshMessage, Parts, Seek};
use crate::replication::{Known, Place, Status};
use crate::schemes::seeker::Seeker;
use crate::schemes::strategy::Actions;

/// Two avatars that are nearer than this share of the view distance have met on the way there.
const MET_WITHIN: f64 = 0.9;
/// One that has just linked or teleported may have met nobody on the way. It is introduced in this
/// many rounds, since the peer that is best placed to do so may itself have yet to meet it.
const ROUNDS: u32 = 3;
/// A round leaves time for the links of the one before to open.
const ROUND: Duration = Duration::from_millis(1500);

/// Two neighbours, the lower id first, and the earlier of their rounds if either is new.
type Introduction = (VisitId, VisitId, Option<u32>);

#[derive(Debug, Clone, Copy)]
struct Neighbour {
    id: VisitId,
    place: Place,
    /// Which round of introductions it is in, if it is new.
    round: Option<u32>,
}

#[derive(Debug, Default)]
pub(super) struct Introductions {
    /// Those that were this peer's to make at the last review.
    made: FxHashSet<Introduction>,
    /// When each new neighbour linked or teleported.
    arrivals: IdMap<Time>,
    /// When each newcomer was welcomed; several of its walks end at the same peer.
    welcomed: IdMap<Time>,
}

impl Introductions {
    pub(super) fn note_arrival(&mut self, now: Time, id: VisitId) {
        self.arrivals.insert(id, now);
    }

    /// Introduces a newcomer, to whom this peer stands nearest, to all that should see it.
    pub(super) fn welcome(&mut self, parts: &Parts, newcomer: &Seeker, actions: &mut Actions) {
        let id = newcomer.id();
        if self.welcomed.insert(id, parts.now).is_some() {
            return;
        }
        let seek = MeshMessage::Seek(Seek { arriving: false, ..newcomer.seek.clone() });
        for other in self.neighbours(parts) {
            if other.id != id && other.place.is_within(parts.view.range.offer, &newcomer.place) {
                actions.send(other.id, &seek, AT_ONCE);
                tell(parts, id, other.id, actions);
            }
        }
    }

    /// Makes the introductions that have fallen due. O(k²) in the neighbours.
    pub(super) fn review(&mut self, parts: &Parts, actions: &mut Actions) {
        self.arrivals.retain(|_, &mut when| parts.now - when < ROUNDS * ROUND);
        self.welcomed.retain(|_, &mut when| parts.now - when < ROUND);
        let due = pairs_to_introduce(parts, &self.neighbours(parts));
        for &(a, b, _) in due.iter().filter(|pair| !self.made.contains(pair)) {
            tell(parts, a, b, actions);
            tell(parts, b, a, actions);
        }
        self.made = due.into_iter().collect();
    }

    fn neighbours(&self, parts: &Parts) -> Vec<Neighbour> {
        // Only those heard first-hand: a hint of a hint would keep a ghost alive.
        let linked = parts.linked().map(|(_, known)| known);
        let present = linked.filter(|known| known.linked && known.is_current());
        let describe = |known: &Known| Neighbour {
            id: known.record.id,
            place: known.place,
            round: self
                .arrivals
                .get(&known.record.id)
                .map(|&when| (parts.now - when).div_duration_f32(ROUND) as u32),
        };
        present.map(describe).collect()
    }
}

/// The pairs that are in range, may not have met, and have no common neighbour better placed.
fn pairs_to_introduce(parts: &Parts, neighbours: &[Neighbour]) -> Vec<Introduction> {
    let (centre, range) = (parts.view.centre.now, parts.view.range);
    let points: Vec<Point> = neighbours.iter().map(|neighbour| neighbour.place.now).collect();
    // If anyone is nearer to a point than this peer is, one of its Delaunay neighbours is.
    let rivals: Vec<Neighbour> =
        Cell::among(centre, &points).neighbours().map(|index| neighbours[index]).collect();
    let is_mine = |a: &Neighbour, b: &Neighbour| {
        let meeting = (a.place.now + b.place.now) * 0.5;
        let own_distance = centre.distance_squared(meeting);
        !rivals.iter().any(|rival| {
            let sees = |other: &Neighbour| {
                other.id != rival.id && other.place.now.distance(rival.place.now) <= range.view
            };
            rival.place.now.distance_squared(meeting) < own_distance && sees(a) && sees(b)
        })
    };

    let met_squared = (MET_WITHIN * range.view).powi(2);
    let mut pairs = Vec::new();
    for (index, a) in neighbours.iter().enumerate() {
        for b in &neighbours[..index] {
            let may_be_strangers = a.round.or(b.round).is_some()
                || a.place.now.distance_squared(b.place.now) > met_squared;
            if may_be_strangers && a.place.is_within(range.offer, &b.place) && is_mine(a, b) {
                pairs.push((
                    a.id.min(b.id),
                    a.id.max(b.id),
                    a.round.into_iter().chain(b.round).min(),
                ));
            }
        }
    }
    pairs
}

/// Sends `listener` a hint of `subject`. It then asks for a link, by way of this peer.
fn tell(parts: &Parts, listener: VisitId, subject: VisitId, actions: &mut Actions) {
    if let Some(known) = parts.view.get(subject) {
        let hint = known.record.restated(Status::Hint, parts.uplink.clock.stamp(parts.now));
        actions.send(listener, &MeshMessage::Nearby(hint), parts.now);
    }
}
