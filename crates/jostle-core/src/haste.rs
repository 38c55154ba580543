//! How soon a new record should go out.

use std::time::Duration;

use crate::link::{AT_ONCE, Link};
use crate::wire::Record;
use crate::{TICK, Time, VisitId};

/// At each hop, a record may wait for a packet to ride on until the old prediction has drifted by
/// this much more. Four hops and the sender's own threshold then stay well within a metre.
const DRIFT_PER_HOP_M: f64 = 0.08;
/// The longest that a record waits at each hop.
const LONGEST_WAIT: Duration = Duration::from_millis(500);
/// A record that corrects the old prediction by more than this is late already.
const LATE_M: f64 = 0.6;

/// How soon a record must go.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Haste {
    /// An avatar has come, gone or teleported, and the view is wrong until this arrives.
    Urgent,
    /// At the first tick after this long.
    Within(Duration),
}

impl Haste {
    pub(crate) const NEXT_TICK: Self = Self::Within(Duration::ZERO);
    /// For a refresh, which changes nothing.
    pub(crate) const ROUTINE: Self = Self::Within(LONGEST_WAIT);

    /// The haste of `new`, for someone who holds `old`.
    pub(crate) fn of(old: &Record, new: &Record) -> Self {
        let predicted = old.position_after(f64::from(new.stamp.millis_since(old.stamp)) * 1e-3);
        if old.is_ending() != new.is_ending() || old.jumps != new.jumps {
            Self::Urgent
        } else if !new.looks_like(old) || distance(predicted, new.position_after(0.0)) > LATE_M {
            Self::NEXT_TICK
        } else {
            let seconds = DRIFT_PER_HOP_M / distance(old.velocity(), new.velocity());
            // Waiting for the tick takes half of one besides.
            match seconds < LONGEST_WAIT.as_secs_f64() {
                true => Self::Within(Duration::from_secs_f64(seconds).saturating_sub(TICK / 2)),
                false => Self::ROUTINE,
            }
        }
    }

    /// The haste of the own avatar's record. Waiting for the tick saves only headers, and a budget
    /// under no `pressure` can spare those.
    pub(crate) fn at_source(self, pressure: f64) -> Self {
        if self == Self::NEXT_TICK && pressure == 0.0 { Self::Urgent } else { self }
    }

    /// Owes `link` the record of `id`.
    pub(crate) fn owe(self, link: &mut Link, id: VisitId, now: Time) {
        self.owe_after(link, id, now, Duration::ZERO);
    }

    /// The same, but held back by `delay` to spare the budget, unless it is urgent.
    pub(crate) fn owe_after(self, link: &mut Link, id: VisitId, now: Time, delay: Duration) {
        match self {
            Self::Urgent => link.owe(id, AT_ONCE),
            Self::ROUTINE => link.owe_lazily(id, now + delay + LONGEST_WAIT),
            Self::Within(wait) => link.owe(id, now + delay + wait),
        }
    }
}

/// The distance between two positions, or two velocities.
pub(crate) fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}
