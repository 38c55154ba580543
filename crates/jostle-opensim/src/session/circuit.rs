//! The UDP circuit: numbers, acknowledgements, resends and pings.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::wire::{Agent, Kind, MOST_ACKS, Notice, Packet, Request};

/// Longer than a round trip between continents, plus the time for which a region holds its acks.
const RESEND_AFTER: Duration = Duration::from_millis(600);
/// Pings make a region speak when it has nothing to say, so that silence means that it is dead.
const PING_EVERY: Duration = Duration::from_secs(2);
/// Reliable packets that are remembered, to know a repeat: many seconds' worth in a full region.
const REMEMBERED: usize = 2048;
/// Datagrams that wait to be sent. A caller that polls after each call never has more than a few.
const MOST_WAITING: usize = 64;

pub(super) struct Circuit {
    agent: Agent,
    sequence: u32,
    /// Reliable packets, oldest first, and when each is due again. There is at most one of a kind.
    unacked: Vec<(Packet, Instant)>,
    owed_acks: Vec<u32>,
    received: VecDeque<u32>,
    waiting: VecDeque<Vec<u8>>,
    last_heard: Instant,
    last_ping: (u8, Instant),
}

impl Circuit {
    pub(super) fn new(now: Instant, agent: Agent) -> Self {
        Self {
            agent,
            sequence: 0,
            unacked: Vec::new(),
            owed_acks: Vec::new(),
            received: VecDeque::new(),
            waiting: VecDeque::new(),
            last_heard: now,
            last_ping: (0, now),
        }
    }

    pub(super) fn send(&mut self, now: Instant, request: &Request) {
        self.sequence = self.sequence.wrapping_add(1);
        let packet = request.packet(&self.agent, self.sequence);
        self.transmit(packet.encode());
        if packet.reliable {
            // An old destination must not be resent after a new one.
            self.unacked.retain(|(older, _)| older.kind != packet.kind);
            self.unacked.push((packet, now + RESEND_AFTER));
        }
    }

    /// Gives the datagram's number and its message, unless it is malformed, a repeat, or only the
    /// circuit's own business.
    pub(super) fn receive(&mut self, now: Instant, datagram: &[u8]) -> Option<(u32, Notice)> {
        let packet = Packet::decode(datagram).ok()?;
        self.last_heard = now;
        self.settle(&packet.acks);
        if packet.reliable && self.acknowledge_and_recall(now, packet.sequence) {
            return None;
        }
        match Notice::decode(&packet).ok()? {
            Notice::PacketAck(acks) => self.settle(&acks),
            Notice::StartPingCheck(id) => self.send(now, &Request::CompletePingCheck(id)),
            notice => return Some((packet.sequence, notice)),
        }
        None
    }

    pub(super) fn tick(&mut self, now: Instant) {
        self.flush_acks(now);
        let overdue = self.unacked.iter_mut().filter(|(_, due)| *due <= now);
        let resends = overdue.map(|(packet, due)| {
            (packet.resent, *due) = (true, now + RESEND_AFTER);
            packet.encode()
        });
        resends.collect::<Vec<_>>().into_iter().for_each(|datagram| self.transmit(datagram));

        if now >= self.last_ping.1 + PING_EVERY {
            let id = self.last_ping.0.wrapping_add(1);
            let oldest_unacked = self.unacked.first().map_or(self.sequence, |(p, _)| p.sequence);
            self.send(now, &Request::StartPingCheck { id, oldest_unacked });
            self.last_ping = (id, now);
        }
    }

    pub(super) fn flush_acks(&mut self, now: Instant) {
        if !self.owed_acks.is_empty() {
            let acks = std::mem::take(&mut self.owed_acks);
            self.send(now, &Request::PacketAck(acks));
        }
    }

    pub(super) fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        self.waiting.pop_front()
    }

    /// Whether a message of this kind has been sent, and not yet acknowledged.
    pub(super) fn awaits(&self, kind: Kind) -> bool {
        self.unacked.iter().any(|(packet, _)| packet.kind == kind)
    }

    pub(super) fn silence(&self, now: Instant) -> Duration {
        now - self.last_heard
    }

    fn settle(&mut self, acks: &[u32]) {
        self.unacked.retain(|(packet, _)| !acks.contains(&packet.sequence));
    }

    /// Whether the packet has come before. If so, our ack was lost, so it is owed again.
    fn acknowledge_and_recall(&mut self, now: Instant, sequence: u32) -> bool {
        self.owed_acks.push(sequence);
        if self.owed_acks.len() == MOST_ACKS {
            self.flush_acks(now);
        }
        let is_repeat = self.received.contains(&sequence);
        if !is_repeat {
            self.received.truncate(REMEMBERED - 1);
            self.received.push_front(sequence);
        }
        is_repeat
    }

    fn transmit(&mut self, datagram: Vec<u8>) {
        if self.waiting.len() < MOST_WAITING {
            self.waiting.push_back(datagram);
        }
    }
}
