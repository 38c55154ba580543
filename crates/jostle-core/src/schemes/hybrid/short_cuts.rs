//! Which short cut to open, and which to close.
//!
//! An avatar's *stretch* is the share of the way to it that is left after one hop: its distance
//! from the nearest link, over its distance from this peer. Linking to whoever has the worst
//! stretch gives the nearest avatars first, and then as many links at each doubling of the distance
//! as at the last. That is the 1/rank distribution, without the clumps that random draws leave.

use super::ring::Ring;
use crate::base::{Cell, Point, VisitId};
use crate::connectivity::Parts;
use crate::replication::Known;
use crate::transport::Slot;

/// An avatar with a lower stretch is served well enough: each hop halves the way.
const WELL_SERVED: f64 = 0.5;
/// A neighbour with a lower stretch can be reached well enough without a link of its own.
const BYPASSED: f64 = 0.7;
/// A peer whose cell is within this share of the view distance has cover to spare.
const AMID: f64 = 0.35;
/// A link whose peer would have a lower stretch without it adds next to nothing.
pub(super) const REDUNDANT: f64 = 0.15;

/// The `eligible` avatar in view with the worst stretch, if any is poorly served.
pub(super) fn worst_served(parts: &Parts, eligible: impl Fn(VisitId) -> bool) -> Option<VisitId> {
    let view = &parts.view;
    let held = parts.links.peers().filter_map(|(_, link)| view.get(link.peer()));
    let sites: Vec<Point> =
        held.filter(|known| known.relays()).map(|known| known.place.now).collect();
    let mut worst = (WELL_SERVED * WELL_SERVED, None);
    for (_, known) in view.iter().filter(|(_, known)| known.is_current() && known.relays()) {
        let (point, id) = (known.place.now, known.record.id);
        let way = point.distance_squared(view.centre.now);
        let served = |site: &Point| site.distance_squared(point) <= worst.0 * way;
        if way <= view.range.view * view.range.view && !sites.iter().any(served) && eligible(id) {
            worst = (squared_stretch(view.centre.now, point, sites.iter().copied()), Some(id));
        }
    }
    worst.1
}

/// The `spare` link that the others could best stand in for, and its stretch without it.
pub(super) fn most_redundant(parts: &Parts, spare: impl Fn(Slot) -> bool) -> Option<(Slot, f64)> {
    let sites: Vec<(Slot, Point)> =
        parts.linked().map(|(slot, known)| (slot, known.place.now)).collect();
    let stretches = sites.iter().filter(|&&(slot, _)| spare(slot)).map(|&(slot, point)| {
        let others = sites.iter().filter(|&&(other, _)| other != slot).map(|&(_, point)| point);
        (slot, squared_stretch(parts.view.centre.now, point, others).sqrt())
    });
    stretches.min_by(|a, b| a.1.total_cmp(&b.1))
}

/// Leaves out the `neighbours` that a link can stand in for, if delivery needs none of them: that
/// is, if the peer is amid its links, and every avatar is nearer to one of those than to it.
pub(super) fn pass_over(parts: &Parts, neighbours: &mut Ring) {
    let (view, centre) = (&parts.view, parts.view.centre.now);
    let held = parts.links.peers().filter_map(|(_, link)| view.get(link.peer()));
    let sites: Vec<Point> = held
        .filter(|known| known.relays() && known.is_current())
        .map(|known| known.place.now)
        .collect();
    let stretch = |point: Point| squared_stretch(centre, point, sites.iter().copied()).sqrt();
    let reach = Cell::among(centre, &sites).reach();
    let is_stranded = |known: &Known| {
        let is_near = known.place.now.distance_squared(centre) <= reach * reach;
        is_near
            && known.is_current()
            && stretch(known.place.now) >= 1.0
            && neighbours.iter().all(|&(id, _)| id != known.record.id)
    };
    if reach <= view.range.view * AMID && !view.iter().any(|(_, known)| is_stranded(known)) {
        neighbours.retain(|&mut (_, point)| stretch(point) > BYPASSED);
    }
}

fn squared_stretch(centre: Point, point: Point, sites: impl Iterator<Item = Point>) -> f64 {
    let left = sites.map(|site| site.distance_squared(point)).fold(f64::INFINITY, f64::min);
    left / centre.distance_squared(point)
}
