//! One direction of a machine's line to the internet: a rate, and a queue in front of it.

use std::collections::VecDeque;
use std::time::Duration;

use crate::score::Histogram;

/// The queue drops a packet that would wait longer than this.
const MOST_WAIT: Duration = Duration::from_millis(200);
/// TCP resends what the queue dropped after its least timeout.
const RESEND_AFTER: Duration = Duration::from_millis(200);
/// A socket's buffer. A sender that gets further ahead of TCP has its messages refused.
const SOCKET_BUFFER_BYTES: usize = 256 << 10;
/// Waits are counted to a tenth of a millisecond.
const WAIT_STEP_US: u64 = 100;

/// What has happened in the queue of an uplink or a downlink.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct QueueStats {
    /// How long each packet that got through waited for its turn, in microseconds.
    pub waits: Histogram,
    /// How many times a packet found the queue full. TCP resends those that are its own.
    pub dropped: u64,
}

impl QueueStats {
    /// A percentile of the waits, by nearest rank. 100 is the longest.
    pub fn wait_percentile(&self, percent: u64) -> Duration {
        Duration::from_micros(self.waits.percentile(percent))
    }
}

/// Something for a line to carry.
pub(super) struct Packet<T> {
    pub(super) payload: T,
    /// With the headers of every layer.
    pub(super) bytes: usize,
    /// Whether it is resent until it gets through, and keeps its order among those that are.
    pub(super) is_reliable: bool,
}

pub(super) struct Line<T> {
    /// When the last bit of all that is queued has left.
    idle_at: Duration,
    /// A reliable packet that the queue dropped, and all that came after it.
    unsent: VecDeque<Packet<T>>,
    unsent_bytes: usize,
    resend_at: Duration,
    pub(super) stats: QueueStats,
}

impl<T> Line<T> {
    pub(super) fn new() -> Self {
        Self {
            idle_at: Duration::ZERO,
            unsent: VecDeque::new(),
            unsent_bytes: 0,
            resend_at: Duration::MAX,
            stats: QueueStats::default(),
        }
    }

    /// Offers a packet while the line carries `kbps`. Gives it back with the time at which it is
    /// through, unless it is dropped or kept for [`resend`](Self::resend).
    pub(super) fn send(
        &mut self,
        now: Duration,
        kbps: f64,
        packet: Packet<T>,
    ) -> Option<(Duration, T)> {
        let must_wait = packet.is_reliable && !self.unsent.is_empty();
        if !must_wait && let Some(through) = self.enqueue(now, kbps, packet.bytes) {
            return Some((through, packet.payload));
        }
        if packet.is_reliable && self.unsent_bytes + packet.bytes <= SOCKET_BUFFER_BYTES {
            self.resend_at = self.resend_at.min(now + RESEND_AFTER);
            self.unsent_bytes += packet.bytes;
            self.unsent.push_back(packet);
        }
        None
    }

    /// When to call [`resend`](Self::resend), until it gives nothing more.
    pub(super) fn resend_at(&self) -> Duration {
        self.resend_at
    }

    /// Offers the oldest packet that is kept again.
    pub(super) fn resend(&mut self, now: Duration, kbps: f64) -> Option<(Duration, T)> {
        let Some(bytes) = self.unsent.front().map(|packet| packet.bytes) else {
            self.resend_at = Duration::MAX;
            return None;
        };
        self.resend_at = now + RESEND_AFTER;
        let through = self.enqueue(now, kbps, bytes)?;
        self.unsent_bytes -= bytes;
        self.unsent.pop_front().map(|packet| (through, packet.payload))
    }

    /// When so many bytes are through, unless the queue is full or the line carries nothing.
    fn enqueue(&mut self, now: Duration, kbps: f64, bytes: usize) -> Option<Duration> {
        let wait = self.idle_at.saturating_sub(now);
        let sending = Duration::try_from_secs_f64(bytes as f64 * 8e-3 / kbps).ok();
        let Some(sending) = sending.filter(|_| wait <= MOST_WAIT) else {
            self.stats.dropped += 1;
            return None;
        };
        self.stats.waits.add_rounded(wait.as_micros() as f64, WAIT_STEP_US);
        self.idle_at = now + wait + sending;
        Some(self.idle_at)
    }
}
