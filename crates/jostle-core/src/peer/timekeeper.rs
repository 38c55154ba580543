//! The backbone's clock, as a peer reads it over a network that delays and drops.

use std::ops::Deref;
use std::time::Duration;

use crate::Time;
use crate::time::{Clock, Periodic};

/// Clocks that drift by 100 parts in a million part by 12 ms in this time.
const CHECK: Duration = Duration::from_secs(120);
/// A reading that took longer than this may have been resent, and is checked at once.
const DOUBTFUL_READING: Duration = Duration::from_millis(240);
/// On a path that is simply slow, every reading is doubtful; so there are only this many such checks.
const RECHECKS: u8 = 6;

pub(crate) struct Timekeeper {
    clock: Clock,
    check: Periodic,
    /// The round trip of the reading that set the clock.
    doubt: Duration,
    /// How many more times a doubtful reading is followed by another at once.
    rechecks: u8,
}

impl Default for Timekeeper {
    fn default() -> Self {
        Self {
            clock: Clock::default(),
            check: Periodic::new(CHECK),
            doubt: Duration::MAX,
            rechecks: RECHECKS,
        }
    }
}

impl Deref for Timekeeper {
    type Target = Clock;

    fn deref(&self) -> &Clock {
        &self.clock
    }
}

impl Timekeeper {
    pub(super) fn is_due_for_check(&mut self, now: Time) -> bool {
        self.check.fires(now)
    }

    /// A login's reading sets the clock the first time. After that it may be from another backbone,
    /// and calls for a check.
    pub(super) fn logged_in(&mut self, dialled: Time, reading: Time, now: Time) {
        if self.doubt == Duration::MAX {
            self.check.postpone(now);
            self.take(dialled, reading, now);
        } else {
            self.check.hurry();
        }
    }

    /// Takes a reading, unless it was much slower than the one in use.
    pub(super) fn take(&mut self, sent: Time, reading: Time, now: Time) {
        // The doubt grows with each reading refused, so that a slower path is accepted in the end.
        self.doubt = self.doubt.saturating_add(self.doubt / 4);
        if now - sent <= self.doubt {
            (self.clock, self.doubt) = (Clock::from_round_trip(sent, reading, now), now - sent);
        }
        if self.doubt > DOUBTFUL_READING && self.rechecks > 0 {
            self.rechecks -= 1;
            self.check.hurry();
        }
    }
}
