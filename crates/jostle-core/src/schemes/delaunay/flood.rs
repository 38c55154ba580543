//! The flood: an update spreads over the triangulation, as far as its avatar is seen.
//!
//! A peer gets it from the neighbour whose direction is nearest to the source's: compass routing,
//! run backwards. That neighbour can tell, since its only rivals are the two flanks.

use super::table::{Row, Table};
use crate::base::{AT_ONCE, Point, Time, VisitId};
use crate::connectivity::Parts;
use crate::replication::{Entry, Status};
use crate::schemes::strategy::Actions;

/// Once this share of the budget's burst is spent, updates wait for the tick and share packets.
const MOST_PRESSURE: f64 = 0.25;

/// Sends the peer's own update to the links that see it.
pub(super) fn start(parts: &Parts, actions: &mut Actions) {
    let (own, due) = (parts.own.place(parts.now), due(parts));
    let near =
        parts.linked().filter(|(_, known)| known.place.is_within(parts.view.range.update, &own));
    near.for_each(|(_, known)| actions.enqueue_lazily(known.record.id, parts.own.id(), due));
}

/// Passes on an update that came over the link to `via`.
pub(super) fn forward(
    parts: &Parts,
    table: &Table,
    entry: Entry,
    via: VisitId,
    actions: &mut Actions,
) {
    let (known, reach, due) = (&parts.view[entry], parts.view.range.update, due(parts));
    if known.record.status() == Status::Hint {
        return;
    }
    // After a jump, those around the old place are told too.
    let sources = [Some(known.place.now), known.jumped_from];
    for row in table.rows().iter().filter(|row| ![via, known.record.id].contains(&row.node.id)) {
        let is_served = |&source: &Point| {
            source.distance_squared(row.node.point) <= reach * reach
                && is_parent(table.centre(), row, source)
        };
        if sources.iter().flatten().any(is_served) {
            actions.enqueue_lazily(row.node.id, known.record.id, due);
        }
    }
}

fn due(parts: &Parts) -> Time {
    if parts.links.budget.pressure() < MOST_PRESSURE { AT_ONCE } else { parts.now }
}

/// Whether the peer at `centre` is the one to tell `row` of `source`.
///
/// Only peers nearer to the source compete. By angle alone, the choice can fall on a peer beyond
/// the cut-off, which never has the update.
fn is_parent(centre: Point, row: &Row, source: Point) -> bool {
    let child = row.node.point;
    let is_nearer = |point: Point| point.distance_squared(source) < child.distance_squared(source);
    // It grows as the angle at the child shrinks.
    let alignment = |point: Point| (point - child).dot(source - child) / point.distance(child);
    let beats = |rival: Point| is_nearer(rival) && alignment(rival) > alignment(centre);
    is_nearer(centre) && !row.flanks.iter().flatten().any(|flank| beats(flank.point))
}
