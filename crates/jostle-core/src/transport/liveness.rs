//! Whether the other end of a link is still there.
//!
//! Whichever end first finds the silence too long sends a probe, which the other answers at once.
//! So the two need not agree on a keep-alive interval, and both directions are checked.

use std::time::Duration;

use crate::base::Time;

/// The usual silence before a probe. With [`GRACE`], it leaves over a second of the promised three
/// for the news of a crash to spread.
pub(crate) const IDLE_TIMEOUT: Duration = Duration::from_millis(900);
/// How long probes go unanswered before the link is dead.
const GRACE: Duration = Duration::from_millis(750);
/// Repeated probes go with every tick.
const PROBE_INTERVAL: Duration = Duration::from_millis(45);
/// A peer that was itself stalled has not asked often enough to judge.
const LEAST_PROBES: u8 = 8;
/// After this many probes in vain, and after every other one from then on, a detour is tried.
const PROBES_BEFORE_HELP: u8 = 3;
/// Twice through the backbone, and twice through a neighbour.
const MOST_CALLS_FOR_HELP: u8 = 4;

#[derive(Debug)]
pub(super) struct Liveness {
    heard: Time,
    idle_timeout: Duration,
    probes: u8,
    calls_for_help: u8,
    first_probe: Time,
    next_probe: Time,
}

impl Liveness {
    pub(super) fn new(now: Time) -> Self {
        Self {
            heard: now,
            idle_timeout: IDLE_TIMEOUT,
            probes: 0,
            calls_for_help: 0,
            first_probe: now,
            next_probe: now + IDLE_TIMEOUT,
        }
    }

    pub(super) fn hear(&mut self, now: Time) {
        (self.heard, self.probes, self.next_probe) = (now, 0, now + self.idle_timeout);
        self.calls_for_help = 0;
    }

    pub(super) fn heard(&self) -> Time {
        self.heard
    }

    pub(super) fn set_idle_timeout(&mut self, idle_timeout: Duration) {
        if std::mem::replace(&mut self.idle_timeout, idle_timeout) != idle_timeout
            && self.probes == 0
        {
            self.next_probe = self.heard + idle_timeout;
        }
    }

    pub(super) fn probe_due(&self) -> Time {
        self.next_probe
    }

    pub(super) fn probed(&mut self, now: Time, round_trip: Duration) {
        self.next_probe = now + PROBE_INTERVAL;
        if self.probes == 0 {
            self.first_probe = now;
            self.next_probe = self.next_probe + round_trip.min(GRACE / 2);
        }
        self.probes = self.probes.saturating_add(1);
    }

    pub(super) fn probe_by(&mut self, time: Time) {
        self.next_probe = self.next_probe.min(time);
    }

    pub(super) fn needs_help(&self) -> Option<u8> {
        let calls = self.calls_for_help;
        (calls < MOST_CALLS_FOR_HELP && self.probes >= PROBES_BEFORE_HELP + 2 * calls)
            .then_some(calls)
    }

    pub(super) fn called_for_help(&mut self) {
        self.calls_for_help += 1;
    }

    pub(super) fn has_called_for_help(&self) -> bool {
        self.calls_for_help > 0
    }

    /// Whether more probes have gone unanswered than chance loss explains.
    pub(super) fn is_doubtful(&self) -> bool {
        self.probes > LEAST_PROBES / 2
    }

    pub(super) fn is_dead(&self, now: Time, round_trip: Duration) -> bool {
        self.probes >= LEAST_PROBES && now - self.first_probe >= GRACE.max(2 * round_trip)
    }
}
