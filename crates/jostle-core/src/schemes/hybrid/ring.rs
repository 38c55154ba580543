//! A peer's links and neighbours, as points on the ground.

use std::time::Duration;

use smallvec::SmallVec;

use crate::base::{Cell, Point, VisitId};
use crate::connectivity::Parts;
use crate::replication::Known;
use crate::transport::Slot;

/// A record from beyond the view is sent only to name a neighbour, and is trusted for this long.
const RUMOUR_LIFETIME: Duration = Duration::from_millis(2500);

pub(super) type Ring = SmallVec<[(VisitId, Point); 10]>;

/// An open link that can be relied on, and where its peer stands.
#[derive(Debug, Clone, Copy)]
pub(super) struct Site {
    pub(super) slot: Slot,
    pub(super) id: VisitId,
    pub(super) point: Point,
}

/// The links that give cover, and that are given a cell.
pub(super) fn relied_on(parts: &Parts) -> impl Iterator<Item = (Slot, &Known)> {
    parts.linked().filter(|&(slot, known)| {
        known.relays() && known.is_current() && parts.links[slot].is_live()
    })
}

/// The Delaunay neighbours among the `eligible` avatars, and the cell's reach.
///
/// Looks first only a little beyond the last `horizon`, which nearly always settles it.
pub(super) fn neighbours(
    parts: &Parts,
    horizon: f64,
    eligible: impl Fn(&Known) -> bool,
) -> (Ring, f64) {
    let searched = 1.5 * horizon;
    let believed = |known: &&Known| {
        let record = &known.record;
        let fresh = !known.lapsed || parts.now - known.heard < RUMOUR_LIFETIME;
        let near = known.place.now.distance_squared(parts.view.centre.now) <= searched * searched;
        near && fresh
            && !record.is_ending()
            && known.relays()
            && !parts.moderation.bars(record.id)
            && eligible(known)
    };
    let candidates = parts.view.iter().map(|(_, known)| known).filter(believed);
    let (ids, points): (Vec<VisitId>, Vec<Point>) =
        candidates.map(|known| (known.record.id, known.place.now)).unzip();
    let cell = Cell::among(parts.view.centre.now, &points);
    if 2.0 * cell.reach() > searched {
        return neighbours(parts, f64::INFINITY, eligible);
    }
    (cell.neighbours().map(|index| (ids[index], points[index])).collect(), cell.reach())
}
