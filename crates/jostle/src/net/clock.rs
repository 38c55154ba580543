//! The time that is passed to a state machine.

use std::time::{Instant, SystemTime};

use jostle_core::Time;

/// Unix time at the start, and a monotonic clock from there: passes expire by the calendar, yet
/// setting the system's clock moves no avatar.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Clock {
    started: Instant,
    reading: Time,
}

impl Clock {
    pub(crate) fn start() -> Self {
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { started: Instant::now(), reading: Time::from_micros(0) + since_epoch }
    }

    pub(crate) fn now(&self) -> Time {
        self.reading + self.started.elapsed()
    }
}
