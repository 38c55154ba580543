//! When a sender slows down: as soon as its packets start to queue, before any is lost.
//!
//! As in LEDBAT (RFC 6817), the signal is one-way delay above the least that the path has shown. Each
//! acknowledgement says when its packet arrived, and the difference between the two clocks cancels.
//!
//! Every link has a [`Congestion`] of its own, for the line at its far end. A peer has one more for
//! its uplink, which hears from all of its links, and so acts only on a queue that most of them share.

use std::time::Duration;

use crate::base::{Periodic, Time};

/// A queue that adds more delay than this, in milliseconds, is congestion.
const TARGET_MS: f32 = 25.0;
/// Most samples must show that, and at least this many, so that one late packet means nothing.
const LEAST_SAMPLES: u32 = 3;
/// The rate stops growing while there is one such sample to this many that show no queue.
const BRIMMING: u32 = 6;
/// Jitter, as on Wi-Fi, is no queue. This many times the usual step between samples is allowed for it.
const JITTER_ALLOWANCE: f32 = 2.5;
/// What a path is taken to have, until it shows its own.
const FIRST_JITTER_MS: f32 = 10.0;
/// The least delay is that of the last one or two such periods. Over a longer one, clocks would
/// drift apart by a good part of the target.
const BASE_PERIOD: Duration = Duration::from_secs(30);

/// On a stream, a delay that passes sooner than this was a resend.
const STALL: Duration = Duration::from_secs(1);

/// How often the rate is reconsidered: as often as acknowledgements come.
const REVIEW: Duration = Duration::from_millis(250);
/// Slowing down takes this long to show in the acknowledgements.
const REACTION: Duration = Duration::from_millis(500);
/// What is left of the rate after a queue just over the target, and after a long one.
const GENTLE_BACK_OFF: f64 = 0.85;
const HARD_BACK_OFF: f64 = 0.5;
/// The delay over the target, in milliseconds, from which a queue counts as long.
const LONG_QUEUE_MS: f64 = 150.0;
/// The rate returns along a cubic, as in CUBIC (RFC 9438): it lingers near where the queue formed,
/// and this sets how soon it leaves. Four seconds on it is twice that rate, and after six thirteen times.
const CURVE: f64 = 0.012;

/// Losing more than this share means that a line with a short queue is full, or failing.
const HEAVY_LOSS: f64 = 0.2;
/// Fewer packets than this are too few to back off for.
const LOSS_SAMPLE: u32 = 30;
/// What is left of the rate after heavy loss, which is judged over at least a second.
const LOSS_BACK_OFF: f64 = 0.7;
const LOSS_PERIOD: Duration = Duration::from_secs(1);
/// Loss with no queue says little about the line, so the rate grows by this factor each second after.
const LOSS_RECOVERY: f64 = 3.0;

/// Backing off stops here, in bytes a second: enough to keep the nearest avatars moving.
const LEAST_RATE: f64 = 4000.0;

/// What one acknowledgement showed.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Feedback {
    pub(super) delivered: u32,
    pub(super) lost: u32,
    /// By how many milliseconds the queue was over the target; negative if it was under.
    pub(super) excess_ms: Option<f32>,
    /// For how long it has been over.
    pub(super) standing: Duration,
}

impl Feedback {
    /// What it shows if it came over a stream, where one lost packet holds up all those behind it.
    pub(super) fn of_stream(self) -> Self {
        let excess_ms = self.excess_ms.filter(|&excess| excess <= 0.0 || self.standing >= STALL);
        Self { excess_ms, ..self }
    }
}

/// Measures the queue on one path. Delays are in milliseconds, modulo 2^16, and offset by the clocks.
#[derive(Debug)]
pub(super) struct QueueMeter {
    /// The least delay in this period, and in the one before.
    base: [u16; 2],
    period_end: Time,
    /// The latest first.
    recent: [u16; 2],
    jitter_ms: f32,
    /// When it last found no queue.
    pub(super) clear: Time,
}

impl QueueMeter {
    pub(super) fn new(now: Time, delay: u16) -> Self {
        Self {
            base: [delay; 2],
            period_end: now + BASE_PERIOD,
            recent: [delay; 2],
            jitter_ms: FIRST_JITTER_MS,
            clear: now,
        }
    }

    /// Takes one packet's delay, and returns the queue's excess over the target.
    pub(super) fn sample(&mut self, now: Time, delay: u16) -> f32 {
        let above = |a: u16, b: u16| a.wrapping_sub(b) as i16;
        let least = |a: u16, b: u16| if above(a, b) < 0 { a } else { b };
        if now >= self.period_end {
            (self.base, self.period_end) = ([delay, self.base[0]], now + BASE_PERIOD);
        }
        self.base[0] = least(self.base[0], delay);
        // A queue that fills or drains moves one way; only a step that turns back is jitter.
        let (step, before) = (above(delay, self.recent[0]), above(self.recent[0], self.recent[1]));
        let turned = if (step < 0) == (before < 0) {
            0
        } else {
            step.unsigned_abs().min(before.unsigned_abs())
        };
        self.jitter_ms += (2.0 * f32::from(turned) - self.jitter_ms) / 16.0;
        self.recent = [delay, self.recent[0]];

        let queue = above(delay, least(self.base[0], self.base[1]));
        let excess = f32::from(queue) - TARGET_MS - JITTER_ALLOWANCE * self.jitter_ms;
        if excess <= 0.0 {
            self.clear = now;
        }
        excess
    }
}

/// How the rate comes back.
#[derive(Debug, Clone, Copy)]
enum Recovery {
    /// After a queue: to `knee`, the rate at which that formed, in this many seconds; then beyond.
    Cubic { knee: f64, seconds: f64 },
    /// After loss: from this rate.
    Exponential(f64),
}

/// The rate that the network is believed to take.
#[derive(Debug)]
pub(super) struct Congestion {
    /// In bytes a second.
    limit: f64,
    recovery: Recovery,
    backed_off: Time,
    review: Periodic,
    /// Since the last review: the samples under the target, those over it, and their summed excess.
    clear: u32,
    queued: u32,
    excess_ms: f64,
    /// Since loss was last judged.
    delivered: u32,
    lost: u32,
    loss_judged: Time,
}

impl Congestion {
    pub(super) fn new() -> Self {
        Self {
            limit: f64::INFINITY,
            recovery: Recovery::Exponential(f64::INFINITY),
            backed_off: Time::LONG_AGO,
            review: Periodic::new(REVIEW),
            clear: 0,
            queued: 0,
            excess_ms: 0.0,
            delivered: 0,
            lost: 0,
            loss_judged: Time::LONG_AGO,
        }
    }

    pub(super) fn limit(&self) -> f64 {
        self.limit
    }

    pub(super) fn observe(&mut self, feedback: Feedback) {
        self.delivered = self.delivered.saturating_add(feedback.delivered);
        self.lost = self.lost.saturating_add(feedback.lost);
        match feedback.excess_ms {
            Some(excess) if excess > 0.0 => {
                self.queued = self.queued.saturating_add(1);
                self.excess_ms += f64::from(excess);
            }
            Some(_) => self.clear = self.clear.saturating_add(1),
            None => {}
        }
    }

    /// Reconsiders the limit if that is due, for a sender that has lately been `sending` at that rate.
    pub(super) fn review(&mut self, now: Time, sending: f64) {
        if !self.review.fires(now) {
            return;
        }
        let rate = self.limit.min(sending).max(LEAST_RATE);
        let excess_ms = (self.queued > self.clear).then(|| self.excess_ms / f64::from(self.queued));
        if excess_ms.is_some() && self.queued < LEAST_SAMPLES {
            return;
        }
        let is_brimming = self.queued.saturating_mul(BRIMMING) > self.clear;
        (self.clear, self.queued, self.excess_ms) = (0, 0, 0.0);
        match (excess_ms, self.judge_loss(now)) {
            (Some(_), _) if now - self.backed_off < REACTION => {}
            (Some(excess_ms), _) => {
                let severity = (excess_ms / LONG_QUEUE_MS).min(1.0);
                let share = GENTLE_BACK_OFF + (HARD_BACK_OFF - GENTLE_BACK_OFF) * severity;
                // A long queue shows that the line takes well under the rate that filled it.
                let knee = rate * share / GENTLE_BACK_OFF;
                let seconds = (-GENTLE_BACK_OFF.ln() / CURVE).cbrt();
                self.back_off(now, rate * share, Recovery::Cubic { knee, seconds });
            }
            (None, Some(true)) => {
                let limit = (rate * LOSS_BACK_OFF).max(LEAST_RATE);
                self.back_off(now, limit, Recovery::Exponential(limit));
            }
            (None, None) => {}
            (None, Some(false)) if is_brimming => {
                self.backed_off = now.min(self.backed_off + REVIEW)
            }
            (None, Some(false)) => self.recover(now),
        }
    }

    /// Whether loss is heavy; `None` while it seems so, but the evidence is thin.
    fn judge_loss(&mut self, now: Time) -> Option<bool> {
        let sample = self.delivered.saturating_add(self.lost);
        let heavy = f64::from(self.lost) > HEAVY_LOSS * f64::from(sample);
        let is_period_over = now - self.loss_judged >= LOSS_PERIOD;
        if heavy && (sample < LOSS_SAMPLE || !is_period_over) {
            return None;
        }
        if is_period_over {
            (self.delivered, self.lost, self.loss_judged) = (0, 0, now);
        }
        Some(heavy)
    }

    fn back_off(&mut self, now: Time, limit: f64, recovery: Recovery) {
        (self.limit, self.recovery, self.backed_off) = (limit.max(LEAST_RATE), recovery, now);
    }

    fn recover(&mut self, now: Time) {
        if self.limit.is_finite() {
            let elapsed = now.seconds_since(self.backed_off);
            self.limit = self.limit.max(match self.recovery {
                Recovery::Cubic { knee, seconds } => {
                    knee * (CURVE * (elapsed - seconds).powi(3)).exp()
                }
                Recovery::Exponential(from) => from * LOSS_RECOVERY.powf(elapsed),
            });
        }
    }
}
