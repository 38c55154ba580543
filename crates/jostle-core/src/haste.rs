//! How soon a new record should go out.

use std::time::Duration;

use crate::link::{AT_ONCE, Link};
use crate::wire::Record;
use crate::{Time, VisitId};

/// A record this close to the old prediction, in metres and in metres a second, changes nothing.
const UNREMARKABLE: f64 = 0.2;
/// How long such a record waits, at each hop, for a packet to ride on.
const ROUTINE_DELAY: Duration = Duration::from_millis(500);

/// How much it matters that a record arrives soon.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Haste {
    /// A refresh.
    Routine,
    /// The old prediction is drifting off: next tick.
    Change,
    /// An avatar has come, gone or teleported, and the view is wrong until this arrives: now.
    Urgent,
}

impl Haste {
    /// The haste of `new`, for someone who holds `old`.
    pub(crate) fn of(old: &Record, new: &Record) -> Self {
        let predicted = old.position_after(f64::from(new.stamp.millis_since(old.stamp)) * 1e-3);
        if old.is_ending() != new.is_ending() || old.jumps != new.jumps {
            Self::Urgent
        } else if new.looks_like(old)
            && distance(predicted, new.position_after(0.0)) < UNREMARKABLE
            && distance(old.velocity(), new.velocity()) < UNREMARKABLE
        {
            Self::Routine
        } else {
            Self::Change
        }
    }

    /// Owes `link` the record of `id`.
    pub(crate) fn owe(self, link: &mut Link, id: VisitId, now: Time) {
        self.owe_after(link, id, now, Duration::ZERO);
    }

    /// The same, but held back by `delay` to spare the budget.
    pub(crate) fn owe_after(self, link: &mut Link, id: VisitId, now: Time, delay: Duration) {
        match self {
            Self::Routine => link.owe_lazily(id, now + delay + ROUTINE_DELAY),
            Self::Urgent if delay.is_zero() => link.owe(id, AT_ONCE),
            Self::Change | Self::Urgent => link.owe(id, now + delay),
        }
    }
}

/// The distance between two positions, or two velocities.
pub(crate) fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}
