//! The peer's surroundings, as the last survey found them.

use std::time::Duration;

use crate::base::Time;
use crate::replication::{Known, View};

/// With more than this many in view, links to all of them would cost more than carriers do.
const CROWD: usize = 12;
/// It stays a crowd while there are more than this.
const THINNED: usize = 9;
/// What one view is reckoned to cost its sender, in bytes a second: headers, and each avatar.
const VIEW_HEADERS: f64 = 1500.0;
const VIEW_PER_AVATAR: f64 = 4.0;
/// One whose record is newer than this is lively, and costs that much more.
const LIVELY: Duration = Duration::from_millis(400);
const VIEW_PER_LIVELY: f64 = 30.0;
/// An avatar that has come into view within this long is sent whole, and soon again, for that much more.
const ARRIVING: Duration = Duration::from_secs(1);
const VIEW_PER_ARRIVAL: f64 = 100.0;

pub(super) struct Crowd<'a> {
    /// Those in view and their distances, the nearest first.
    pub(super) shown: Vec<(f64, &'a Known)>,
    pub(super) is_crowded: bool,
    /// What a listener here would cost its carrier, in bytes a second.
    pub(super) view_cost: f64,
}

impl<'a> Crowd<'a> {
    pub(super) fn of(now: Time, view: &'a View, was_crowded: bool) -> Self {
        let shown = view.iter().map(|(_, known)| known).filter(|known| known.shown.is_some());
        let mut shown: Vec<_> = shown.map(|known| (view.distance_to(known), known)).collect();
        shown.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let cost = |known: &Known| {
            let is_arriving = known.shown.is_some_and(|since| now - since < ARRIVING);
            VIEW_PER_AVATAR
                + VIEW_PER_LIVELY * f64::from(now - known.dated < LIVELY)
                + VIEW_PER_ARRIVAL * f64::from(is_arriving)
        };
        let view_cost = VIEW_HEADERS + shown.iter().map(|(_, known)| cost(known)).sum::<f64>();
        Self {
            view_cost,
            is_crowded: shown.len() > if was_crowded { THINNED } else { CROWD },
            shown,
        }
    }

    pub(super) fn within(&self, distance: f64) -> impl Iterator<Item = &'a Known> + Clone {
        self.shown.iter().take_while(move |(away, _)| *away <= distance).map(|&(_, known)| known)
    }
}

/// A share from 0 to 1 that looks random, and is the same wherever it is drawn from the same `bits`.
pub(super) fn lot(bits: u64) -> f64 {
    (bits.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 11) as f64 / (1_u64 << 53) as f64
}
