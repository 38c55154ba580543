//! Time as the state machines see it: always passed in, never read.

use std::ops::{Add, Sub};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// How often a peer or the backbone sends what is due on each link.
pub const TICK: Duration = Duration::from_millis(50);

/// Things are sent at the first tick after they are due. One that is due at this time does not wait
/// for a tick, and takes along whatever else its link has ready.
pub(crate) const AT_ONCE: Time = Time::LONG_AGO;

/// An instant on the driver's monotonic clock, in microseconds from an origin of its choosing.
///
/// A backbone's origin must be the Unix epoch, since passes expire by it. Peers learn that clock
/// when they log in, so theirs can start anywhere.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Time(i64);

impl Time {
    /// Later than any real instant.
    pub const NEVER: Self = Self(i64::MAX);
    /// Earlier than any real instant.
    pub const LONG_AGO: Self = Self(i64::MIN);

    /// The instant that many microseconds after the origin.
    pub const fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    /// Microseconds since the origin.
    pub const fn as_micros(self) -> i64 {
        self.0
    }

    /// Seconds from `earlier` to this instant; negative if it is in fact later.
    pub fn seconds_since(self, earlier: Self) -> f64 {
        self.0.saturating_sub(earlier.0) as f64 * 1e-6
    }

    pub(crate) fn shifted(self, micros: i64) -> Self {
        Self(self.0.saturating_add(micros))
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        self.shifted(i64::try_from(duration.as_micros()).unwrap_or(i64::MAX))
    }
}

impl Sub for Time {
    type Output = Duration;

    /// Saturates at zero.
    fn sub(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0).max(0) as u64)
    }
}

/// The backbone's clock in milliseconds, modulo 2^32. It dates a channel and orders its versions.
///
/// Two stamps can be compared while they are less than 24 days apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp(pub(crate) u32);

impl Stamp {
    /// The stamp of an instant on the backbone's clock.
    pub fn of(time: Time) -> Self {
        Self(time.0.div_euclid(1000) as u32)
    }

    /// Milliseconds from `earlier` to this stamp; negative if it is in fact later.
    pub(crate) fn millis_since(self, earlier: Self) -> i32 {
        self.0.wrapping_sub(earlier.0) as i32
    }

    pub(crate) fn seconds_since(self, earlier: Self) -> f64 {
        f64::from(self.millis_since(earlier)) * 1e-3
    }

    pub(crate) fn shifted(self, millis: i32) -> Self {
        Self(self.0.wrapping_add_signed(millis))
    }

    /// This stamp, or the one just after `previous` if this is not later.
    pub(crate) fn after(self, previous: Self) -> Self {
        match self.millis_since(previous) {
            1.. => self,
            _ => previous.shifted(1),
        }
    }
}

/// Converts between a local clock and the backbone's.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Clock {
    offset_micros: i64,
}

impl Clock {
    /// The clock implied by a question asked at `sent`, and answered with `reading` at `now`.
    pub(crate) fn from_round_trip(sent: Time, reading: Time, now: Time) -> Self {
        let halfway = sent + (now - sent) / 2;
        Self { offset_micros: reading.0.saturating_sub(halfway.0) }
    }

    pub(crate) fn shared(self, local: Time) -> Time {
        local.shifted(self.offset_micros)
    }

    pub(crate) fn stamp(self, local: Time) -> Stamp {
        Stamp::of(self.shared(local))
    }

    /// The local instant, near `now`, at which `stamp` was made.
    pub(crate) fn date(self, stamp: Stamp, now: Time) -> Time {
        let into_millisecond = self.shared(now).0.rem_euclid(1000);
        now.shifted(i64::from(stamp.millis_since(self.stamp(now))) * 1000 - into_millisecond)
    }
}

/// Fires once per period, without catching up on periods that it slept through.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Periodic {
    period: Duration,
    next: Time,
}

impl Periodic {
    /// A timer that fires the first time it is asked.
    pub(crate) const fn new(period: Duration) -> Self {
        Self { period, next: Time::LONG_AGO }
    }

    pub(crate) fn fires(&mut self, now: Time) -> bool {
        let fires = now >= self.next;
        if fires {
            let on_schedule = self.next + self.period;
            self.next = if on_schedule > now { on_schedule } else { now + self.period };
        }
        fires
    }

    /// Makes the timer fire the next time it is asked.
    pub(crate) fn hurry(&mut self) {
        self.next = Time::LONG_AGO;
    }

    pub(crate) fn next(&self) -> Time {
        self.next
    }
}
