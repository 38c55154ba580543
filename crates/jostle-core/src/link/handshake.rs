//! Opening a link: Noise IK, in one round trip, over whichever path answers first.

use std::collections::VecDeque;
use std::time::Duration;

use rand::Rng;
use rustc_hash::FxHashMap;
use serde::Serialize;
use snow::HandshakeState;

use super::path::{Attempt, Trials};
use super::session::Session;
use super::{AT_ONCE, Arrival, Ending, Link, Links, Path, Slot, State};
use crate::traffic::Dropped;
use crate::trust::{PublicKey, Suite};
use crate::wire::{Complaint, Datagram, MAX_DATAGRAM, VERSION, codec};
use crate::{Time, VisitId};

/// A handshake that has not finished by then has failed.
pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_millis(2200);
/// The shortest `Init`: an ephemeral key, a sealed static key and a tag.
const LEAST_INIT: usize = 32 + 48 + 16;
/// The longest Noise message that leaves room for the header of its datagram.
const MAX_NOISE: usize = MAX_DATAGRAM - 13;
/// A copy of an `Init` is answered at most this often, whoever replays it.
const MOST_REPLIES: u8 = 5;
/// Packets that overtake the reply are kept, up to one burst of them.
const MAX_EARLY: usize = 8;
/// The round trip of a link that has yet to measure one. The first sample corrects it.
const ASSUMED_ROUND_TRIP: Duration = Duration::from_millis(150);
/// Complaints a second, to everyone together: enough to explain, and too few to flood with.
const COMPLAINTS: u32 = 50;

pub(super) struct Dialing {
    noise: HandshakeState,
    stamp: u32,
    message: Vec<u8>,
    early: Vec<(Path, Vec<u8>)>,
}

impl Dialing {
    pub(super) fn init(&self, slot: Slot, echo: u32) -> Datagram<'_> {
        let (sender, stamp) = (slot as u32, self.stamp);
        Datagram::Init { version: VERSION, sender, echo, stamp, noise: &self.message }
    }

    pub(super) fn size(&self) -> usize {
        MAX_DATAGRAM - MAX_NOISE + self.message.len()
    }

    /// Keeps a packet that cannot be read until the reply has come.
    pub(super) fn keep(&mut self, by: Path, datagram: &[u8]) {
        if self.early.len() < MAX_EARLY {
            self.early.push((by, datagram.into()));
        }
    }
}

/// The reply to one `Init`, which is sent again if that comes again.
pub(super) struct Answer {
    init: Fingerprint,
    /// The path that the `Init` first came by.
    first: Path,
    pub(super) reply: Reply,
    pub(super) due: Time,
    replies: u8,
}

pub(super) struct Reply {
    dialer: u32,
    echo: u32,
    message: Vec<u8>,
}

impl Reply {
    pub(super) fn to_vec(&self, slot: Slot) -> Vec<u8> {
        let (sender, echo) = (slot as u32, self.echo);
        Datagram::Reply { slot: self.dialer, sender, echo, noise: &self.message }.to_vec()
    }
}

/// An `Init` that decrypted, and awaits a decision.
pub(crate) struct Knock {
    noise: HandshakeState,
    fingerprint: Fingerprint,
    sender: u32,
    echo: u32,
    pub(crate) by: Path,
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

    fn reply(&mut self, answer: &impl Serialize) -> Option<Reply> {
        let message = write(&mut self.noise, answer)?;
        Some(Reply { dialer: self.sender, echo: self.echo, message })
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

impl Link {
    /// Takes the dialer's first packet, which came `by` that path, and returns whether it opens
    /// the link.
    pub(super) fn confirm(&mut self, now: Time, by: Path) -> bool {
        if self.answer.take().is_some() && !by.can_be_forged() {
            self.path = by;
        }
        let opens = self.open(now);
        if let Some(session) = self.state.session().filter(|_| opens) {
            session.flight.set_round_trip(now - self.path_heard);
        }
        opens
    }

    /// Opens a link that was waiting for the dialer, and returns whether it was.
    pub(crate) fn open(&mut self, now: Time) -> bool {
        match std::mem::replace(&mut self.state, State::Gone) {
            State::Answering(session) => (self.state, self.since) = (State::Open(session), now),
            other => {
                self.state = other;
                return false;
            }
        }
        true
    }
}

impl Links {
    /// Starts a link to `peer`, who holds `key`, unless there is one or no room for one.
    pub(crate) fn dial(
        &mut self,
        now: Time,
        (peer, key): (VisitId, &PublicKey),
        attempts: &[Attempt],
        payload: &impl Serialize,
    ) -> Option<Slot> {
        let first = attempts.first().filter(|_| self.has_room() && self.find(peer).is_none())?;
        let mut noise = self.identity.initiate(key, self.rng.random())?;
        let message = write(&mut noise, payload)?;
        let dialing =
            Dialing { stamp: self.stamp(key, &message), noise, message, early: Vec::new() };
        let slot = self.insert(Link::new(now, peer, first.path, State::Dialing(dialing.into())));
        attempts.iter().for_each(|&attempt| self.try_path(now, slot, attempt));
        Some(slot)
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
        let (init, reply) = (knock.fingerprint, knock.reply(answer)?);
        let cipher = knock.noise.into_stateless_transport_mode().ok()?;
        let session = Session::new(now, cipher, knock.sender, ASSUMED_ROUND_TRIP);
        let mut link = Link::new(now, peer, knock.by, State::Answering(session));
        link.answer =
            Some(Answer { init, first: knock.by, reply, due: AT_ONCE, replies: 1 }.into());
        link.outbox = inherited.unwrap_or(link.outbox);
        let slot = self.insert(link);
        self.seen.insert(init, slot);
        Some(slot)
    }

    /// Answers a knock from `peer`, and keeps no link.
    pub(crate) fn decline(
        &mut self,
        now: Time,
        mut knock: Knock,
        peer: VisitId,
        answer: &impl Serialize,
    ) {
        match (knock.reply(answer), knock.by) {
            (Some(reply), Path::Direct(to)) => self.send_unlinked(now, to, reply.to_vec(0)),
            (Some(reply), Path::Via(relay)) => self.send_via(relay, peer, reply.to_vec(0)),
            (None, _) => {}
        }
    }

    fn insert(&mut self, link: Link) -> Slot {
        let (peer, slot) = (link.peer, self.slots.insert(link));
        self.by_peer.insert(peer, slot);
        self.touched.push(slot);
        slot
    }

    /// Shows that a message is meant for the holder of `key`, at a hundredth of the cost of reading it.
    fn stamp(&self, key: &PublicKey, message: &[u8]) -> u32 {
        let [a, b, c, d, ..] = self.identity.suite().digest(&[b"jostle init", &key.0, message]);
        u32::from_le_bytes([a, b, c, d])
    }

    pub(super) fn receive_init(
        &mut self,
        now: Time,
        by: Path,
        (version, sender, echo, stamp): (u8, u32, u32, u32),
        message: &[u8],
    ) -> Result<Arrival, Dropped> {
        let whole = message.first_chunk().filter(|_| message.len() >= LEAST_INIT);
        let fingerprint: Fingerprint = *whole.ok_or(Dropped::Junk)?;
        if version != VERSION {
            self.complain(now, by, sender, Complaint::Version(VERSION));
            return Err(Dropped::Junk);
        } else if stamp != self.stamp(&self.key(), message) {
            self.complain(now, by, sender, Complaint::Key);
            return Err(Dropped::Forged);
        } else if let Some(&slot) = self.seen.slots.get(&fingerprint) {
            return self.repeat_reply(slot, fingerprint, by, echo);
        } else if !self.turnstile.admits(now, by.address().map(|from| from.ip()), &self.limits) {
            return Err(Dropped::Limited);
        }
        let mut noise = self.identity.respond(self.rng.random()).ok_or(Dropped::Junk)?;
        let mut payload = vec![0; message.len() - LEAST_INIT];
        noise.read_message(message, &mut payload).map_err(|_| Dropped::Forged)?;
        Ok(Arrival::Knock(Knock { noise, fingerprint, sender, echo, by, payload }.into()))
    }

    /// An `Init` came again: its reply was lost, its path works one way only, or it is a replay.
    ///
    /// Only one address is ever answered, so a dialer that has the reply is at that address.
    fn repeat_reply(
        &mut self,
        slot: Slot,
        init: Fingerprint,
        by: Path,
        echo: u32,
    ) -> Result<Arrival, Dropped> {
        let link = self.slots.get_mut(slot).ok_or(Dropped::Replayed)?;
        let answer = link.answer.as_mut().filter(|answer| {
            let answerable = by.address().is_none() || by == answer.first && by == link.path;
            answer.init == init && answer.replies < MOST_REPLIES && answerable
        });
        let answer = answer.ok_or(Dropped::Replayed)?;
        (answer.due, answer.replies, answer.reply.echo) = (AT_ONCE, answer.replies + 1, echo);
        link.path = by;
        self.touched.push(slot);
        Ok(Arrival::Nothing)
    }

    fn complain(&mut self, now: Time, by: Path, slot: u32, complaint: Complaint) {
        if let Some(to) = by.address().filter(|_| self.complaints.take(now, 1, COMPLAINTS)) {
            self.send_unlinked(now, to, Datagram::Complaint { slot, complaint }.to_vec());
        }
    }

    pub(super) fn receive_reply(
        &mut self,
        now: Time,
        slot: Slot,
        (sender, echo): (u32, u32),
        message: &[u8],
    ) -> Result<Arrival, Dropped> {
        let link = self.slots.get_mut(slot).ok_or(Dropped::Stray)?;
        let State::Dialing(dialing) = &mut link.state else {
            return Err(Dropped::Replayed);
        };
        let path = link.trials.path_of(echo).ok_or(Dropped::Stray)?;
        let mut payload = vec![0; message.len()];
        let length =
            dialing.noise.read_message(message, &mut payload).map_err(|_| Dropped::Forged)?;
        payload.truncate(length);

        let (dialled, early) = (link.since, std::mem::take(&mut dialing.early));
        if let State::Dialing(dialing) = std::mem::replace(&mut link.state, State::Gone)
            && let Ok(cipher) = dialing.noise.into_stateless_transport_mode()
        {
            let mut session = Session::new(now, cipher, sender, now - dialled);
            // The other end waits for a first packet before it says anything.
            session.received.hurry();
            (link.state, link.since, link.trials) = (State::Open(session), now, Trials::default());
            (link.path, link.path_heard) = (path, now);
        }
        self.touched.push(slot);
        Ok(Arrival::Answer { slot, payload, dialled, early })
    }
}

fn write(noise: &mut HandshakeState, payload: &impl Serialize) -> Option<Vec<u8>> {
    let mut message = [0; MAX_NOISE];
    let length = noise.write_message(&codec::encode(payload), &mut message).ok()?;
    Some(message[..length].into())
}
