//! How a listener finds out a carrier that lies: its standby tells it what it has heard.
//!
//! The standby hears of the listener only from that one's carrier, so the echo shows lies told about
//! it. The other sample shows lies told to it. Either of the two may be the liar, so one dispute
//! costs the standby its place, and it takes a second to convict the carrier. A listener that has no
//! standby asks the backbone, whose word is final.

use std::time::Duration;

use super::messages::Samples;
use crate::base::{Time, VisitId};
use crate::connectivity::Parts;
use crate::replication::Record;

/// Two honest accounts of an avatar differ by less than this, in metres, and its travel in this time.
const AGREEMENT_M: f64 = 3.0;
const AGREEMENT_S: f64 = 1.0;
/// A carrier has this long to spread the word of a new listener.
const SETTLING: Duration = Duration::from_millis(700);
/// A listener that has had no samples for this long asks the backbone, this often.
const UNCHECKED: Duration = Duration::from_secs(2);
const CHECK_INTERVAL: Duration = Duration::from_millis(600);
/// A carrier that nobody has spoken for in this long is left all the same.
const UNVOUCHED: Duration = Duration::from_secs(5);
/// A dispute counts against a carrier for this long.
const MEMORY: Duration = Duration::from_secs(30);
/// It is a dispute when this many of the standby's last eight echoes, or other samples, differ.
const MOST_ECHOES: u32 = 2;
const MOST_OTHERS: u32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Finding {
    /// The standby's word differs from the carrier's.
    Dispute,
    /// So did another's, or there is nobody to speak for the carrier.
    Conviction,
    /// Nobody has sent samples, not even the backbone.
    Unchecked,
}

/// The checks on one carrier.
#[derive(Debug)]
pub(super) struct Audit {
    since: Time,
    /// The present standby's latest samples, a bit for each that differed.
    echoes: u8,
    others: u8,
    has_agreed: bool,
    disputed: Option<Time>,
    is_vouched: bool,
    /// When samples last came.
    sampled: Time,
    /// When to ask the backbone, and whether the latest samples are its.
    next_check: Time,
    is_final: bool,
}

impl Audit {
    pub(super) fn new(now: Time) -> Self {
        Self {
            since: now,
            echoes: 0,
            others: 0,
            has_agreed: false,
            disputed: None,
            is_vouched: true,
            next_check: now + UNCHECKED,
            is_final: false,
            sampled: now,
        }
    }

    pub(super) fn change_standby(&mut self) {
        (self.echoes, self.others, self.has_agreed) = (0, 0, false);
    }

    /// Whether the standby's latest word agreed with what the listener knows.
    pub(super) fn has_agreed(&self) -> bool {
        self.has_agreed
    }

    /// Whether it is time to ask the backbone.
    pub(super) fn is_unchecked(&mut self, now: Time) -> bool {
        let is_due = now >= self.next_check;
        if is_due {
            self.next_check = now + CHECK_INTERVAL;
        }
        is_due
    }

    pub(super) fn take(&mut self, parts: &Parts, from: VisitId, samples: &Samples) {
        if parts.now - self.since < SETTLING {
            return;
        }
        self.sampled = parts.now;
        if from != VisitId::BACKBONE {
            self.next_check = parts.now + UNCHECKED;
        }
        if std::mem::replace(&mut self.is_final, from == VisitId::BACKBONE) != self.is_final {
            self.change_standby();
        }
        let is_echoed =
            samples.echo.as_ref().is_some_and(|echo| agree(parts, parts.own.record(), echo));
        let is_held = samples.other.as_ref().is_none_or(|other| {
            let held = parts.view.get(other.id).filter(|known| !known.lapsed);
            parts.moderation.bars(other.id)
                || held.is_some_and(|known| {
                    match known.record.is_ending() {
                        // The standby may not have heard yet.
                        true => parts.now - known.heard < SETTLING,
                        false => agree(parts, &known.record, other),
                    }
                })
        });
        self.echoes = self.echoes << 1 | u8::from(!is_echoed);
        self.others = self.others << 1 | u8::from(!is_held);
        self.has_agreed = is_echoed && is_held;
        self.is_vouched |= self.has_agreed;
    }

    pub(super) fn finding(&mut self, parts: &Parts) -> Option<Finding> {
        let now = parts.now;
        if !parts.uplink.is_connected() {
            self.sampled = now;
        } else if now - self.sampled >= UNVOUCHED {
            return Some(Finding::Unchecked);
        }
        let earlier = self.disputed.map(|disputed| now - disputed).filter(|&ago| ago < MEMORY);
        if self.echoes.count_ones() >= MOST_ECHOES || self.others.count_ones() >= MOST_OTHERS {
            (self.disputed, self.is_vouched) = (Some(now), false);
            return Some(if earlier.is_some() || self.is_final {
                Finding::Conviction
            } else {
                Finding::Dispute
            });
        }
        earlier.filter(|&ago| !self.is_vouched && ago >= UNVOUCHED).map(|_| Finding::Conviction)
    }
}

fn agree(parts: &Parts, ours: &Record, theirs: &Record) -> bool {
    let now = parts.uplink.clock.stamp(parts.now);
    let [(here, velocity), (there, _)] = [ours, theirs].map(|record| record.motion.predict_at(now));
    ours.id == theirs.id && here.distance(there) <= AGREEMENT_M + AGREEMENT_S * velocity.length()
}
