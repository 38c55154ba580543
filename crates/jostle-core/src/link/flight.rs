//! Packets that are sent and not yet acknowledged, and when to give each up for lost.

use std::collections::VecDeque;
use std::time::Duration;

use super::outbox::{Load, Outbox};
use super::received::{ACK_DELAY, Ack, expand};
use crate::wire::Urgency;
use crate::{TICK, Time};

/// With this many packets unacknowledged, a link sends nothing new.
const WINDOW: usize = 48;
/// A lazy acknowledgement comes with the next keep-alive at the latest.
const LAZY_ACK_DELAY: Duration = Duration::from_millis(1500);
/// A packet overtaken by one sent this much later is lost, not merely reordered.
const REORDERING: Duration = Duration::from_millis(15);

/// A handshake that took longer than this was held up or resent. Taken for the round trip, it would
/// keep the link to a dead peer open for seconds.
const LONGEST_GUESS: Duration = Duration::from_millis(750);

#[derive(Debug)]
struct Sent {
    number: u64,
    at: Time,
    /// When it counts as lost, if no acknowledgement has come.
    deadline: Time,
    load: Load,
}

/// The sending half of a link.
#[derive(Debug)]
pub(super) struct Flight {
    last_number: u64,
    packets: VecDeque<Sent>,
    /// No packet's deadline is earlier than this.
    next_deadline: Time,
    round_trip: Duration,
}

impl Flight {
    pub(super) fn new(round_trip: Duration) -> Self {
        let round_trip = round_trip.min(LONGEST_GUESS);
        Self { last_number: 0, packets: VecDeque::new(), next_deadline: Time::NEVER, round_trip }
    }

    pub(super) fn round_trip(&self) -> Duration {
        self.round_trip
    }

    pub(super) fn set_round_trip(&mut self, round_trip: Duration) {
        self.round_trip = round_trip.min(LONGEST_GUESS);
    }

    pub(super) fn is_full(&self) -> bool {
        self.packets.len() >= WINDOW
    }

    pub(super) fn is_empty(&self) -> bool {
        self.packets.is_empty()
    }

    /// Numbers a packet, and keeps its load until its fate is known.
    pub(super) fn launch(&mut self, now: Time, urgency: Urgency, load: Load) -> u64 {
        self.last_number += 1;
        if !load.is_empty() {
            let ack_delay = if urgency == Urgency::Lazy { LAZY_ACK_DELAY } else { ACK_DELAY };
            let deadline = now + self.round_trip + ack_delay + 2 * TICK;
            self.next_deadline = self.next_deadline.min(deadline);
            self.packets.push_back(Sent { number: self.last_number, at: now, deadline, load });
        }
        self.last_number
    }

    /// Settles what `ack` tells of, and returns how many packets were delivered and lost.
    pub(super) fn acknowledge(&mut self, now: Time, ack: Ack, outbox: &mut Outbox) -> (u32, u32) {
        let newest = expand(ack.newest, self.last_number);
        let arrived = u32::from(ack.earlier) << 1 | 1;
        let (mut delivered, mut lost) = (0, 0);
        self.packets.retain_mut(|sent| {
            let Some(age) = newest.checked_sub(sent.number) else {
                return true;
            };
            if age < 32 && arrived >> age & 1 == 1 {
                // Acknowledgements wait, so a sample can only overstate the round trip.
                let sample = now - sent.at;
                self.round_trip = sample.min(self.round_trip + self.round_trip / 32);
                delivered += 1;
                return false;
            }
            sent.deadline = sent.deadline.min(sent.at + self.round_trip + REORDERING);
            if now < sent.deadline {
                self.next_deadline = self.next_deadline.min(sent.deadline);
                return true;
            }
            outbox.take_back(now, std::mem::take(&mut sent.load));
            lost += 1;
            false
        });
        (delivered, lost)
    }

    /// Returns overdue packets' loads to the outbox.
    pub(super) fn expire(&mut self, now: Time, outbox: &mut Outbox) {
        if now < self.next_deadline {
            return;
        }
        self.packets.retain_mut(|sent| {
            if now >= sent.deadline {
                outbox.take_back(now, std::mem::take(&mut sent.load));
            }
            now < sent.deadline
        });
        self.next_deadline =
            self.packets.iter().map(|sent| sent.deadline).min().unwrap_or(Time::NEVER);
    }
}
