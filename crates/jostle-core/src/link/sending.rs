//! Which link sends next, and how much of the budget it may take.

use std::net::SocketAddr;

use super::session::PACKET_OVERHEAD;
use super::{AT_ONCE, Link, Links, Records, Slot, State};
use crate::Time;
use crate::traffic::Purpose;
use crate::wire::{MAX_DATAGRAM, ip_overhead};

/// The most packets that one link gets in one flush, lest a snapshot overflow the receiver's buffer.
const BURST_PACKETS: usize = 8;
/// A packet with less room than this is mostly header, so its load waits for more budget.
const LEAST_ROOM: usize = 128;
/// Datagrams outside any link are dropped when the driver has left this many uncollected.
const MAX_READY: usize = 4096;

/// A datagram for the driver to send.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Transmit {
    /// Where to.
    pub to: SocketAddr,
    /// The UDP payload.
    pub bytes: Vec<u8>,
}

impl Transmit {
    /// Its size with IP and UDP headers.
    pub fn wire_size(&self) -> usize {
        self.bytes.len() + ip_overhead(self.to)
    }
}

impl Link {
    /// When the link next needs a datagram just to open or stay open.
    fn upkeep_due(&self) -> Time {
        match &self.state {
            State::Dialing(dialing) => dialing.due,
            State::Answering(answering, _) => answering.due,
            State::Open(session) => session.upkeep_due(),
            State::Closing(session, _) => session.received.ack_due(),
            State::Gone => Time::NEVER,
        }
    }

    /// When something in its outbox should go, if it can.
    fn load_due(&self) -> Time {
        match &self.state {
            State::Open(session) | State::Closing(session, _) if !session.flight.is_full() => {
                self.outbox.due()
            }
            _ => Time::NEVER,
        }
    }
}

impl Links {
    /// Sends what is due on every link. Call it every tick.
    pub(crate) fn flush_all(&mut self, now: Time, records: &impl Records) {
        self.touched.clear();
        self.touched.extend(self.slots.iter().map(|(slot, _)| slot));
        self.flush_touched(now, now, records);
    }

    /// Sends what cannot wait for a tick. Call it after anything that may have queued such a thing.
    pub(crate) fn flush(&mut self, now: Time, records: &impl Records) {
        self.flush_touched(now, AT_ONCE, records);
    }

    /// Sends what is due by `horizon`. When the budget is short, what has waited longest goes first.
    fn flush_touched(&mut self, now: Time, horizon: Time, records: &impl Records) {
        self.budget.refill(now);
        let due = |slot: Slot| {
            let link = self.slots.get(slot)?;
            Some((link.upkeep_due().min(link.load_due()), slot)).filter(|&(due, _)| due <= horizon)
        };
        let mut queue: Vec<(Time, Slot)> = self.touched.iter().copied().filter_map(due).collect();
        self.touched.clear();
        queue.sort_unstable();
        queue.dedup();
        for (_, slot) in queue {
            for _ in 0..BURST_PACKETS {
                let Some(bytes) = self.next_datagram(now, slot, records) else { break };
                let transmit = Transmit { to: self[slot].address, bytes };
                self.budget.spend(transmit.wire_size());
                self.ready.push_back(transmit);
            }
        }
    }

    fn next_datagram(&mut self, now: Time, slot: Slot, records: &impl Records) -> Option<Vec<u8>> {
        let link = &mut self.slots[slot];
        let (upkeep, load) = (link.upkeep_due() <= now, link.load_due());
        let ip = ip_overhead(link.address);
        let affordable = |bytes: &[u8]| upkeep && self.budget.affords(bytes.len() + ip);
        let handshake = match &mut link.state {
            State::Dialing(dialing) if affordable(&dialing.init) => {
                dialing.note_sent(now);
                dialing.init.clone()
            }
            State::Answering(answering, _) if affordable(&answering.reply) => {
                answering.due = Time::NEVER;
                answering.reply.clone()
            }
            State::Open(session) | State::Closing(session, _) => {
                let header = PACKET_OVERHEAD + ip;
                let spare = self.budget.spare().min(MAX_DATAGRAM + ip).saturating_sub(header);
                let room = if load == Time::NEVER { 0 } else { spare };
                let loaded = load <= now && room >= link.outbox.least_room(LEAST_ROOM);
                if !(loaded || upkeep && self.budget.affords(header)) {
                    return None;
                }
                self.traffic.count_sent(Purpose::Headers, header);
                return Some(session.seal(now, &mut link.outbox, room, records, &mut self.traffic));
            }
            _ => return None,
        };
        self.traffic.count_sent(Purpose::Handshakes, handshake.len() + ip);
        Some(handshake)
    }

    /// Sends one datagram outside any link, if the budget has it to spare.
    pub(super) fn send_unlinked(&mut self, now: Time, to: SocketAddr, bytes: Vec<u8>) {
        let transmit = Transmit { to, bytes };
        self.budget.refill(now);
        if self.budget.spare() >= transmit.wire_size() && self.ready.len() < MAX_READY {
            self.budget.spend(transmit.wire_size());
            self.traffic.count_sent(Purpose::Handshakes, transmit.wire_size());
            self.ready.push_back(transmit);
        }
    }

    pub(crate) fn poll_transmit(&mut self) -> Option<Transmit> {
        self.ready.pop_front()
    }
}
