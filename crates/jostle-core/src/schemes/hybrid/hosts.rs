//! The few links that a leaf keeps.
//!
//! Peers that cover a leaf see, between them, all that it should. So where it can it links to no
//! more than it takes to be covered, and only to those that it reaches directly; and it keeps them
//! for as long as they serve. On a rim nothing covers it. The backbone then sends it those who
//! report, and it takes forwarded links only if its hosts are far from some of the crowd.

use super::ring::{Ring, neighbours, relied_on};
use crate::base::{Cell, Point, VisitId};
use crate::connectivity::Parts;
use crate::replication::Known;

/// Hosts are enough while the cell among them is within this share of the view distance. Cover
/// needs a half; the rest is time to link to the next.
pub(super) const ENOUGH: f64 = 0.35;
/// One is let go if the cell without it is within this share.
const PLENTY: f64 = 0.25;
/// Hosts may be missing whoever stands behind an avatar that is this far from them, as a share of
/// the view distance.
const FRINGE: f64 = 0.6;

/// The peers that a leaf should be linked to, among the `eligible`.
pub(super) fn choose(parts: &Parts, eligible: impl Fn(VisitId) -> bool) -> Ring {
    let view = parts.view.range.view;
    let is_direct = |known: &Known| parts.links.carrier(known.record.id).is_some();
    let is_reachable = |known: &Known| {
        !parts.reach.is_symmetric() || !known.record.membership.behind_nat || is_direct(known)
    };

    let mut held = held(parts, is_reachable);
    if reach(parts, &held) <= ENOUGH * view {
        let centre = parts.view.centre.now;
        held.sort_by(|a, b| a.1.distance(centre).total_cmp(&b.1.distance(centre)));
        return thin(parts, held);
    }
    let (mut ring, reach) =
        neighbours(parts, view, |known| eligible(known.record.id) && is_reachable(known));
    if reach > ENOUGH * view && !sees_enough(parts, &ring) {
        let (everyone, _) = neighbours(parts, view, |known| eligible(known.record.id));
        let unreachable: Ring = everyone.into_iter().filter(|host| !ring.contains(host)).collect();
        ring.extend(unreachable);
    }
    ring
}

/// The `eligible` links that give cover.
pub(super) fn held(parts: &Parts, eligible: impl Fn(&Known) -> bool) -> Ring {
    let held = relied_on(parts).filter(|(_, known)| eligible(known));
    held.map(|(_, known)| (known.record.id, known.place.now)).collect()
}

/// Whether every avatar in view is well within sight of a host, or nearer to one than to the leaf.
fn sees_enough(parts: &Parts, hosts: &Ring) -> bool {
    let (centre, view) = (parts.view.centre.now, parts.view.range.view);
    let is_served = |point: Point| {
        let enough = point.distance(centre).max(FRINGE * view);
        hosts.iter().any(|&(_, host)| host.distance(point) <= enough)
    };
    let shown = parts.view.iter().filter(|(_, known)| known.shown.is_some());
    hosts.iter().any(|&(_, host)| host.distance(centre) <= FRINGE * view)
        && shown.map(|(_, known)| known.place.now).all(is_served)
}

/// Leaves out those that add nothing, the last first.
pub(super) fn thin(parts: &Parts, mut hosts: Ring) -> Ring {
    let limit = reach(parts, &hosts).max(PLENTY * parts.view.range.view);
    for index in (0..hosts.len()).rev() {
        let host = hosts.remove(index);
        if reach(parts, &hosts) > limit {
            hosts.insert(index, host);
        }
    }
    hosts
}

pub(super) fn reach(parts: &Parts, hosts: &Ring) -> f64 {
    let points: Vec<Point> = hosts.iter().map(|&(_, point)| point).collect();
    Cell::among(parts.view.centre.now, &points).reach()
}
