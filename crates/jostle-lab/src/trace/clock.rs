//! How often a trace was sampled.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::seconds;

/// A step this close to the interval, as a share of it, is on the beat.
const BEAT_TOLERANCE: f64 = 0.01;
/// A clock is regular when this share of the steps is on the beat.
const REGULAR_SHARE: f64 = 0.9;
/// On a regular clock one missed sample ends a visit, and a late one does not.
const MAX_GAP_INTERVALS: f64 = 1.5;

/// How often a trace was sampled.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Clock {
    /// The most common time between one avatar's samples, in seconds; none if no avatar has two.
    pub interval: Option<f64>,
    /// Whether at least 90% of those times equal the interval, to within 1%.
    pub regular: bool,
}

impl Clock {
    /// From the time between each two consecutive samples of one avatar, in microseconds.
    pub(super) fn from_steps(steps: impl Iterator<Item = i64>) -> Self {
        let mut counts = BTreeMap::<i64, usize>::new();
        let mut steps = steps.peekable();
        while let Some(step) = steps.next() {
            let repeats = std::iter::from_fn(|| steps.next_if_eq(&step)).count();
            *counts.entry(step).or_default() += 1 + repeats;
        }
        let total: usize = counts.values().sum();
        let mut below = 0;
        let median = counts.iter().find_map(|(&step, &count)| {
            below += count;
            (2 * below >= total).then_some(step)
        });
        // A jittery clock never repeats a step, and then the most typical one settles the tie.
        let mode = median.and_then(|median| {
            let rank = |&(&step, &count): &(&i64, &usize)| (Reverse(count), step.abs_diff(median));
            counts.iter().min_by_key(rank).map(|(&step, _)| step)
        });
        let regular = mode.is_some_and(|mode| {
            let slack = (mode as f64 * BEAT_TOLERANCE) as i64;
            let on_beat: usize = counts.range(mode - slack..=mode + slack).map(|(_, n)| n).sum();
            on_beat as f64 / total as f64 >= REGULAR_SHARE
        });
        Self { interval: mode.map(seconds), regular }
    }

    /// The longest gap within a visit, where the user gives none.
    pub(super) fn max_gap(&self) -> Option<f64> {
        self.interval.filter(|_| self.regular).map(|interval| MAX_GAP_INTERVALS * interval)
    }
}
