//! The time that is passed to a state machine.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use jostle_core::Time;

/// When the calendar gets this far ahead of the monotonic clock, the machine has slept.
const SLEEP: Duration = Duration::from_secs(2);

/// Unix time at the start, and a monotonic clock from there: passes expire by the calendar, yet
/// setting the system's clock back moves no avatar.
#[derive(Debug)]
pub(crate) struct Clock {
    started: Instant,
    reading: Duration,
    /// The milliseconds that the machine has slept, if those count.
    slept: Option<AtomicU64>,
}

impl Clock {
    pub(crate) fn start() -> Self {
        Self { started: Instant::now(), reading: calendar(), slept: None }
    }

    /// The same, but it does not stand still while a laptop sleeps, as the monotonic clock does on
    /// Linux and macOS. A peer that wakes then knows that its links are gone.
    pub(crate) fn counting_sleep(self) -> Self {
        Self { slept: Some(AtomicU64::new(0)), ..self }
    }

    pub(crate) fn now(&self) -> Time {
        let awake = self.reading + self.started.elapsed();
        let slept = self.slept.as_ref().map_or(0, |slept| {
            let ahead = calendar().saturating_sub(awake).as_millis() as u64;
            if ahead > slept.load(Ordering::Relaxed) + SLEEP.as_millis() as u64 {
                slept.fetch_max(ahead, Ordering::Relaxed);
            }
            slept.load(Ordering::Relaxed)
        });
        Time::from_micros(0) + awake + Duration::from_millis(slept)
    }
}

fn calendar() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}
