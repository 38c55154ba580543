//! Which packets have arrived: the replay window, and the acknowledgements drawn from it.

use std::time::Duration;

use crate::base::{AT_ONCE, Time};
use crate::wire::Urgency;

/// How long an acknowledgement waits for a packet to ride on.
pub(super) const ACK_DELAY: Duration = Duration::from_millis(250);
/// Half of what an [`Ack`] can tell of: by then one must go, or the sender will think them lost.
const MOST_UNACKNOWLEDGED: u8 = 8;

/// The newest packet received, which of the 16 before it were, and when it came.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ack {
    pub(super) newest: u16,
    pub(super) earlier: u16,
    /// As [`millis`] reads the receiver's clock.
    pub(super) arrival: u16,
}

impl Ack {
    pub(super) const SIZE: usize = 6;

    pub(super) fn to_bytes(self) -> [u8; Self::SIZE] {
        let [[a, b], [c, d], [e, f]] =
            [self.newest, self.earlier, self.arrival].map(u16::to_le_bytes);
        [a, b, c, d, e, f]
    }

    pub(super) fn from_bytes([a, b, c, d, e, f]: [u8; Self::SIZE]) -> Self {
        let [newest, earlier, arrival] = [[a, b], [c, d], [e, f]].map(u16::from_le_bytes);
        Self { newest, earlier, arrival }
    }
}

/// A clock's milliseconds, modulo 2^16.
pub(super) fn millis(time: Time) -> u16 {
    time.as_micros().div_euclid(1000) as u16
}

/// The packet number nearest to `known` that ends in the bits `low`.
pub(super) fn expand(low: u16, known: u64) -> u64 {
    known.saturating_add_signed(i64::from(low.wrapping_sub(known as u16) as i16))
}

/// The last 64 packet numbers. Numbers start at 1.
#[derive(Debug)]
pub(super) struct Received {
    newest: u64,
    /// When that came.
    arrival: Time,
    /// Bit `n` is set if packet `newest - n` has arrived.
    window: u64,
    unacknowledged: u8,
    ack_due: Time,
}

impl Received {
    pub(super) fn new() -> Self {
        Self {
            newest: 0,
            arrival: Time::default(),
            window: u64::MAX,
            unacknowledged: 0,
            ack_due: Time::NEVER,
        }
    }

    /// The whole number of a packet, unless it has been seen or is too old to tell.
    pub(super) fn fresh(&self, low: u16) -> Option<u64> {
        let number = expand(low, self.newest);
        match self.newest.checked_sub(number) {
            None => Some(number),
            Some(age) => (age < 64 && self.window >> age & 1 == 0).then_some(number),
        }
    }

    /// Notes a fresh packet that decrypted, and returns whether it is the newest.
    pub(super) fn insert(&mut self, now: Time, number: u64, urgency: Urgency) -> bool {
        let lead = number.saturating_sub(self.newest);
        self.newest += lead;
        if lead > 0 {
            self.arrival = now;
        }
        self.window = self.window.unbounded_shl(lead as u32) | 1 << (self.newest - number);
        self.unacknowledged = self.unacknowledged.saturating_add(1);
        let due = match urgency {
            Urgency::Probe | Urgency::Distress => AT_ONCE,
            // When a stalled stream delivers all at once, the next tick would be too late.
            _ if self.unacknowledged >= 2 * MOST_UNACKNOWLEDGED => AT_ONCE,
            // A gap is reported without delay, since that is what makes the sender fill it.
            _ if lead > 1 || self.unacknowledged >= MOST_UNACKNOWLEDGED => now,
            Urgency::Prompt => now + ACK_DELAY,
            Urgency::Lazy => Time::NEVER,
        };
        self.ack_due = self.ack_due.min(due);
        lead > 0
    }

    pub(super) fn hurry(&mut self) {
        self.ack_due = AT_ONCE;
    }

    pub(super) fn ack_due(&self) -> Time {
        self.ack_due
    }

    pub(super) fn take_ack(&mut self) -> Ack {
        (self.unacknowledged, self.ack_due) = (0, Time::NEVER);
        self.ack()
    }

    pub(super) fn ack(&self) -> Ack {
        Ack {
            newest: self.newest as u16,
            earlier: (self.window >> 1) as u16,
            arrival: millis(self.arrival),
        }
    }
}
