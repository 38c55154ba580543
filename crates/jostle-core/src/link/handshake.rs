//! Opening a link: Noise IK, in one round trip.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use rand::Rng;
use rustc_hash::FxHashMap;
use serde::Serialize;
use snow::HandshakeState;

use super::session::Session;
use super::{AT_ONCE, Arrival, Ending, Link, Links, Slot, State};
use crate::traffic::Dropped;
use crate::trust::{PublicKey, Suite};
use crate::wire::{Complaint, Datagram, MAX_DATAGRAM, VERSION, codec};
use crate::{Time, VisitId};

/// A handshake that has not finished by then has failed.
pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_millis(2200);
/// The wait before an `Init` is repeated; each later wait is this much longer.
const RETRY_STEP: Duration = Duration::from_millis(250);
/// The shortest `Init`: an ephemeral key, a sealed static key and a tag.
const LEAST_INIT: usize = 32 + 48 + 16;
/// A copy of an `Init` is answered at most this often, whoever replays it.
const MOST_REPLIES: u8 = 4;

pub(super) struct Dialing {
    noise: HandshakeState,
    pub(super) init: Vec<u8>,
    pub(super) due: Time,
    sent: u32,
}

impl Dialing {
    pub(super) fn note_sent(&mut self, now: Time) {
        self.sent += 1;
        self.due = now + RETRY_STEP * self.sent;
    }
}

pub(super) struct Answering {
    init: Fingerprint,
    pub(super) reply: Vec<u8>,
    pub(super) due: Time,
    replies: u8,
}

/// An `Init` that decrypted, and awaits a decision.
pub(crate) struct Knock {
    noise: HandshakeState,
    fingerprint: Fingerprint,
    sender: u32,
    pub(crate) from: SocketAddr,
    pub(crate) payload: Vec<u8>,
}

impl Knock {
    /// Whether the dialer holds `key`.
    pub(crate) fn is_from(&self, suite: &dyn Suite, key: &PublicKey) -> bool {
        VisitId::of(key) != VisitId::BACKBONE
            && suite
                .exchange_key(key)
                .is_some_and(|key| self.noise.get_remote_static() == Some(&key))
    }

    fn reply(&mut self, slot: Slot, answer: &impl Serialize) -> Option<Vec<u8>> {
        let mut noise = [0; MAX_DATAGRAM - 8];
        let length = self.noise.write_message(&codec::encode(answer), &mut noise).ok()?;
        let reply =
            Datagram::Reply { slot: self.sender, sender: slot as u32, noise: &noise[..length] };
        Some(reply.to_vec())
    }
}

/// The start of an `Init`'s ephemeral key, which tells it from every other.
type Fingerprint = [u8; 8];

/// The latest `Init`s that were accepted, and the slot that each was given.
pub(super) struct SeenInits {
    slots: FxHashMap<Fingerprint, Slot>,
    order: VecDeque<Fingerprint>,
    capacity: usize,
}

impl SeenInits {
    pub(super) fn new(capacity: usize) -> Self {
        Self { slots: FxHashMap::default(), order: VecDeque::new(), capacity }
    }

    fn insert(&mut self, fingerprint: Fingerprint, slot: Slot) {
        if self.order.len() >= self.capacity
            && let Some(oldest) = self.order.pop_front()
        {
            self.slots.remove(&oldest);
        }
        self.order.push_back(fingerprint);
        self.slots.insert(fingerprint, slot);
    }
}

impl Links {
    /// Starts a link to `peer`, who holds `key`, unless there is one or no room for one.
    pub(crate) fn dial(
        &mut self,
        now: Time,
        (peer, key): (VisitId, &PublicKey),
        address: SocketAddr,
        payload: &impl Serialize,
    ) -> Option<Slot> {
        if !self.has_room() || self.find(peer).is_some() {
            return None;
        }
        let mut noise = self.identity.initiate(key, self.rng.random())?;
        let mut message = [0; MAX_DATAGRAM - 8];
        let length = noise.write_message(&codec::encode(payload), &mut message).ok()?;
        let init = Datagram::init(self.slots.vacant_key() as u32, &message[..length]).to_vec();
        let dialing = Dialing { noise, init, due: AT_ONCE, sent: 0 };
        Some(self.insert(Link::new(now, peer, address, State::Dialing(dialing.into()))))
    }

    /// Takes the link that `peer` knocked for. It replaces any other to that peer, and inherits
    /// what was queued on one that had not opened.
    pub(crate) fn accept(
        &mut self,
        now: Time,
        mut knock: Knock,
        peer: VisitId,
        answer: &impl Serialize,
    ) -> Option<Slot> {
        let mut inherited = None;
        match self.find(peer) {
            _ if !self.has_room() => return None,
            Some(slot) if self[slot].is_open() => self.remove(slot, Ending::Replaced),
            Some(slot) => inherited = Some(self.abandon(slot).outbox),

            None => {}
        }
        let reply = knock.reply(self.slots.vacant_key(), answer)?;
        let cipher = knock.noise.into_stateless_transport_mode().ok()?;
        let session = Session::new(now, cipher, knock.sender, Duration::ZERO);
        let answering = Answering { init: knock.fingerprint, reply, due: AT_ONCE, replies: 1 };
        let mut link =
            Link::new(now, peer, knock.from, State::Answering(answering.into(), session));
        link.outbox = inherited.unwrap_or(link.outbox);
        let slot = self.insert(link);
        self.seen.insert(knock.fingerprint, slot);
        Some(slot)
    }

    /// Answers a knock, and keeps no link.
    pub(crate) fn decline(&mut self, now: Time, mut knock: Knock, answer: &impl Serialize) {
        if let Some(reply) = knock.reply(0, answer) {
            self.send_unlinked(now, knock.from, reply);
        }
    }

    /// Repeats the `Init` of a link that is dialling, to an address from which its peer was heard.
    pub(crate) fn redial(&mut self, slot: Slot, address: SocketAddr) {
        let link = self.at(slot);
        if let State::Dialing(dialing) = &mut link.state
            && link.address != address
        {
            (link.address, dialing.due) = (address, AT_ONCE);
        }
    }

    fn insert(&mut self, link: Link) -> Slot {
        let (peer, slot) = (link.peer, self.slots.insert(link));
        self.by_peer.insert(peer, slot);
        self.touched.push(slot);
        slot
    }

    pub(super) fn receive_init(
        &mut self,
        now: Time,
        from: SocketAddr,
        (version, sender): (u8, u32),
        message: &[u8],
    ) -> Result<Arrival, Dropped> {
        let whole = message.first_chunk().filter(|_| message.len() >= LEAST_INIT);
        let fingerprint: Fingerprint = *whole.ok_or(Dropped::Junk)?;
        if version != VERSION {
            self.complain(now, from, sender, Complaint::Version(VERSION));
            return Err(Dropped::Junk);
        }
        if let Some(&slot) = self.seen.slots.get(&fingerprint) {
            return self.repeat_reply(slot, fingerprint);
        }
        let mut noise = self.identity.respond(self.rng.random()).ok_or(Dropped::Junk)?;
        let mut payload = vec![0; message.len() - LEAST_INIT];
        if noise.read_message(message, &mut payload).is_err() {
            self.complain(now, from, sender, Complaint::Key);
            return Err(Dropped::Forged);
        }
        Ok(Arrival::Knock(Knock { noise, fingerprint, sender, from, payload }.into()))
    }

    /// An `Init` came again: its reply was lost, or someone is replaying it.
    fn repeat_reply(&mut self, slot: Slot, init: Fingerprint) -> Result<Arrival, Dropped> {
        match self.slots.get_mut(slot).map(|link| &mut link.state) {
            Some(State::Answering(answering, _))
                if answering.init == init && answering.replies < MOST_REPLIES =>
            {
                (answering.due, answering.replies) = (AT_ONCE, answering.replies + 1);
                self.touched.push(slot);
                Ok(Arrival::Nothing)
            }
            _ => Err(Dropped::Replayed),
        }
    }

    fn complain(&mut self, now: Time, to: SocketAddr, slot: u32, complaint: Complaint) {
        self.send_unlinked(now, to, Datagram::Complaint { slot, complaint }.to_vec());
    }

    pub(super) fn receive_reply(
        &mut self,
        now: Time,
        from: SocketAddr,
        slot: Slot,
        sender: u32,
        message: &[u8],
    ) -> Result<Arrival, Dropped> {
        let link = self.slots.get_mut(slot).ok_or(Dropped::Stray)?;
        let State::Dialing(dialing) = &mut link.state else {
            return Err(Dropped::Replayed);
        };
        let mut payload = vec![0; message.len()];
        let length =
            dialing.noise.read_message(message, &mut payload).map_err(|_| Dropped::Forged)?;
        payload.truncate(length);

        let dialled = link.since;
        if let State::Dialing(dialing) = std::mem::replace(&mut link.state, State::Gone)
            && let Ok(cipher) = dialing.noise.into_stateless_transport_mode()
        {
            let mut session = Session::new(now, cipher, sender, now - dialled);
            // The other end waits for a first packet before it says anything.
            session.received.hurry();
            (link.state, link.since, link.address) = (State::Open(session), now, from);
        }
        self.touched.push(slot);
        Ok(Arrival::Answer { slot, payload, dialled })
    }
}
