//! The links that keep a peer covered in the thick of a crowd.
//!
//! There its neighbours are a step away and pass in a moment, so a peer that has few other links
//! would keep finding them all on one side, and report. It therefore holds on to three or four
//! *guards*, which stand far enough off to surround it for many seconds.

use super::hosts::{ENOUGH, held, reach, thin};
use super::ring::{Ring, neighbours};
use crate::base::VisitId;
use crate::connectivity::Parts;
use crate::replication::Known;

/// None is taken on while the cell among the links is within this share of the view distance.
const SNUG: f64 = 0.2;
/// A new guard stands at least this share of the view distance away.
const STAND_OFF: f64 = 0.15;
/// Below this upload, in bytes a second, guards would spare the backbone at the cost of the view.
const LEAST_RATE: f64 = 20_000.0;

/// The same `guards` for as long as they serve, and otherwise others among the `eligible`.
pub(super) fn choose(parts: &Parts, guards: &Ring, eligible: impl Fn(VisitId) -> bool) -> Ring {
    if parts.links.budget.rate() < LEAST_RATE {
        return Ring::new();
    }
    let (centre, view) = (parts.view.centre.now, parts.view.range.view);
    let serves = |known: &&Known| known.is_current() && known.relays() && eligible(known.record.id);
    let kept = guards.iter().filter_map(|&(id, _)| parts.view.get(id).filter(serves));
    let kept: Ring = kept.map(|known| (known.record.id, known.place.now)).collect();
    if reach(parts, &kept) <= ENOUGH * view {
        return kept;
    }

    let mut guards = held(parts, |_| true);
    let among_links = reach(parts, &guards);
    if among_links <= SNUG * view {
        return Ring::new();
    }
    // Those that are least worth keeping come first: strangers, and then the nearest links.
    guards.sort_by(|a, b| a.1.distance(centre).total_cmp(&b.1.distance(centre)));
    if among_links > ENOUGH * view {
        let stands_off = |known: &Known| known.place.now.distance(centre) >= STAND_OFF * view;
        let (strangers, _) =
            neighbours(parts, view, |known| !known.linked && stands_off(known) && serves(&known));
        guards.insert_many(0, strangers);
    }
    if reach(parts, &guards) > ENOUGH * view {
        return Ring::new();
    }
    guards.reverse();
    thin(parts, guards).into_iter().rev().collect()
}
