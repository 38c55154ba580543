//! The clocks of simulated machines, of which no two agree.

use std::time::Duration;

use jostle_core::Time;
use rand::Rng;

/// Clocks run fast or slow by up to this share: a poor crystal.
const MOST_DRIFT: f64 = 100e-6;
/// The backbone's clock when a run starts: some day in 2027.
const UNIX_START: Duration = Duration::from_secs(1_800_000_000);

/// A machine's idea of the time.
#[derive(Debug, Clone, Copy)]
pub(super) struct Clock {
    origin: i64,
    drift: f64,
}

impl Clock {
    pub(super) const BACKBONE: Self = Self { origin: UNIX_START.as_micros() as i64, drift: 0.0 };

    /// A clock that agrees with no other.
    pub(super) fn random(rng: &mut impl Rng) -> Self {
        Self {
            origin: rng.random_range(0..1 << 40),
            drift: rng.random_range(-MOST_DRIFT..MOST_DRIFT),
        }
    }

    pub(super) fn read(self, now: Duration) -> Time {
        let micros = now.as_micros() as i64;
        Time::from_micros(self.origin + micros + (micros as f64 * self.drift) as i64)
    }

    /// An instant at which the clock has just passed `time`.
    pub(super) fn when(self, time: Time) -> Duration {
        let micros = time.as_micros().saturating_sub(self.origin) as f64 / (1.0 + self.drift);
        Duration::from_micros(micros as u64 + 3)
    }
}
