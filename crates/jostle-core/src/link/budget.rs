//! The upload budget: a token bucket that no second can overrun, and that backs off under loss.

use std::time::Duration;

use crate::Time;
use crate::time::Periodic;
use crate::wire::MAX_DATAGRAM;

/// The share of a second's budget that may go at once, as a newcomer's snapshot does.
const BURST_SHARE: f64 = 0.2;
/// The share of the burst kept for handshakes and for showing links that the peer is alive.
const RESERVE_SHARE: f64 = 0.25;
/// Beyond this share of its rate, a peer trades the freshness of distant avatars for fuller packets.
const EASY_SHARE: f64 = 0.32;
/// The same in a browser, which a data channel's headers take past that share in any crowd.
const BROWSER_EASY_SHARE: f64 = 0.6;
/// The rate is judged over about this long.
const MEMORY_S: f64 = 0.5;
/// Losing more than this across all links means that the uplink is full or failing.
const HEAVY_LOSS: f64 = 0.2;
/// Fewer packets than this are too few to back off for.
const LOSS_SAMPLE: u32 = 30;
/// Backing off stops here, in bytes a second: enough for the Delaunay neighbours.
const RATE_FLOOR: f64 = 4000.0;
/// What is left of the rate after a second of heavy loss.
const BACK_OFF: f64 = 0.7;
/// What a second without heavy loss multiplies it by.
const RECOVERY: f64 = 1.6;
/// The same with no more than `LIGHT_LOSS`: the trouble is over, and views must mend in 3 s.
const FULL_RECOVERY: f64 = 3.0;
const LIGHT_LOSS: f64 = HEAVY_LOSS / 2.0;

/// Rations the bytes that go out. The rate plus the burst is the budget, so any second fits it.
#[derive(Debug)]
pub(crate) struct Budget {
    full_rate: f64,
    full_burst: f64,
    easy_share: f64,
    rate: f64,
    tokens: f64,
    filled: Time,
    /// The bytes sent lately, each fading with time.
    recent: f64,
    review: Periodic,
    reviewed: Time,
    spent: f64,
    delivered: u32,
    lost: u32,
}

impl Budget {
    pub(crate) fn new(bytes_per_second: f64) -> Self {
        let full_burst = burst_for(bytes_per_second * BURST_SHARE);
        let full_rate = bytes_per_second - full_burst;
        Self {
            full_rate,
            full_burst,
            easy_share: EASY_SHARE,
            rate: full_rate,
            tokens: full_burst,
            filled: Time::LONG_AGO,
            recent: 0.0,
            review: Periodic::new(Duration::from_secs(1)),
            reviewed: Time::LONG_AGO,
            spent: 0.0,
            delivered: 0,
            lost: 0,
        }
    }

    pub(crate) fn in_browser(self) -> Self {
        Self { easy_share: BROWSER_EASY_SHARE, ..self }
    }

    /// A budget that never runs out, for the backbone.
    pub(crate) fn unlimited() -> Self {
        Self::new(1e15)
    }

    pub(super) fn refill(&mut self, now: Time) {
        let elapsed = now.seconds_since(self.filled).max(0.0);
        self.recent /= 1.0 + elapsed / MEMORY_S;
        let earned = self.rate * elapsed;
        self.tokens = (self.tokens + earned).min(self.burst());
        self.filled = self.filled.max(now);
    }

    /// Bytes a second that can be kept up.
    pub(crate) fn rate(&self) -> f64 {
        self.rate
    }

    /// From 0 while the peer sends at an easy rate, to 1 when it sends all that it may.
    pub(crate) fn pressure(&self) -> f64 {
        let used = self.recent / MEMORY_S / self.rate;
        ((used - self.easy_share) / (1.0 - self.easy_share)).clamp(0.0, 1.0)
    }

    /// Bytes that can go now without touching the reserve.
    pub(super) fn spare(&self) -> usize {
        (self.tokens - self.burst() * RESERVE_SHARE) as usize
    }

    pub(super) fn affords(&self, bytes: usize) -> bool {
        self.tokens >= bytes as f64
    }

    pub(super) fn spend(&mut self, bytes: usize) {
        self.tokens -= bytes as f64;
        self.recent += bytes as f64;
        self.spent += bytes as f64;
    }

    /// Notes what an acknowledgement showed.
    pub(super) fn observe(&mut self, delivered: u32, lost: u32) {
        self.delivered = self.delivered.saturating_add(delivered);
        self.lost = self.lost.saturating_add(lost);
    }

    /// Slows down after heavy loss, and speeds up again when it stops.
    pub(crate) fn adapt(&mut self, now: Time) {
        let sample = self.delivered.saturating_add(self.lost);
        let heavy = f64::from(self.lost) > HEAVY_LOSS * f64::from(sample);
        if heavy && sample < LOSS_SAMPLE || !self.review.fires(now) {
            return;
        }
        let rate = if heavy {
            let sending = self.spent / now.seconds_since(self.reviewed);
            (self.rate.min(sending) * BACK_OFF).max(RATE_FLOOR)
        } else if f64::from(self.lost) > LIGHT_LOSS * f64::from(sample) {
            self.rate * RECOVERY
        } else {
            self.rate * FULL_RECOVERY
        };
        self.rate = rate.min(self.full_rate);
        (self.reviewed, self.spent, self.delivered, self.lost) = (now, 0.0, 0, 0);
    }

    fn burst(&self) -> f64 {
        burst_for(self.full_burst * self.rate / self.full_rate)
    }
}

/// A burst must hold the largest datagram, with its headers.
fn burst_for(bytes: f64) -> f64 {
    bytes.max((MAX_DATAGRAM + 100) as f64)
}
