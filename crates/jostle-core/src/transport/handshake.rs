//! Opening a link: Noise IK, in one round trip, over whichever path answers first.

use std::time::Duration;

use rand::Rng;
use serde::Serialize;

use super::arrival::Arrival;
use super::feed::Feed;
use super::link::{Ending, Link, Slot, State};
use super::noise::{Answer, Dialing, Fingerprint, Incoming, LEAST_INIT, write_noise};
use super::path::{Attempt, Path, Trials};
use super::session::Session;
use super::table::LinkTable;
use crate::base::{AT_ONCE, Dropped, Time, VERSION, VisitId};
use crate::crypto::PublicKey;
use crate::wire::{Complaint, Datagram};

/// A copy of an `Init` is answered at most this often, whoever replays it.
const MOST_REPLIES: u8 = 5;
/// The round trip of a link that has yet to measure one. The first sample corrects it.
const ASSUMED_ROUND_TRIP: Duration = Duration::from_millis(150);
/// Complaints a second, to everyone together: enough to explain, and too few to flood with.
const COMPLAINTS: u32 = 50;

impl<F: Feed> Link<F> {
    /// Takes the dialer's first packet, which came `by` that path, and returns whether it opens
    /// the link.
    pub(super) fn confirm(&mut self, now: Time, by: Path) -> bool {
        if self.answer.take().is_some() && !by.can_be_forged() {
            self.set_path(by);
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

impl<F: Feed> LinkTable<F> {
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
        let message = write_noise(&mut noise, payload)?;
        let dialing = Dialing {
            stamp: self.stamp(key, &message),
            noise,
            message,
            early: Vec::new(),
            unsent: Default::default(),
        };
        let slot = self.insert(Link::new(now, peer, first.path, State::Dialing(dialing.into())));
        attempts.iter().for_each(|&attempt| self.try_path(now, slot, attempt));
        Some(slot)
    }

    /// Takes the link that `peer` dialled. It replaces any other to that peer, and inherits
    /// what was queued on one that had not opened.
    pub(crate) fn accept(
        &mut self,
        now: Time,
        mut incoming: Incoming,
        peer: VisitId,
        answer: &impl Serialize,
    ) -> Option<Slot> {
        let mut inherited = None;
        match self.find(peer) {
            _ if !self.has_room() => return None,
            Some(slot) if self[slot].is_open() => self.remove(slot, Ending::Replaced),
            Some(slot) => inherited = Some(self.abandon(slot)),
            None => {}
        }
        let (init, reply) = (incoming.fingerprint, incoming.reply(answer)?);
        let cipher = incoming.noise.into_stateless_transport_mode().ok()?;
        let session = Session::new(now, cipher, incoming.sender, ASSUMED_ROUND_TRIP);
        let mut link = Link::new(now, peer, incoming.by, State::Answering(session));
        link.answer =
            Some(Answer { init, first: incoming.by, reply, due: AT_ONCE, replies: 1 }.into());
        if let Some(unopened) = inherited {
            (link.outbox, link.feed) = (unopened.outbox, unopened.feed);
        }
        let slot = self.insert(link);
        self.seen.insert(init, slot);
        Some(slot)
    }

    /// Answers a handshake from `peer`, and keeps no link.
    pub(crate) fn decline(
        &mut self,
        now: Time,
        mut incoming: Incoming,
        peer: VisitId,
        answer: &impl Serialize,
    ) {
        match (incoming.reply(answer), incoming.by) {
            (Some(reply), Path::Direct(to)) => self.send_unlinked(now, to, reply.to_vec(0)),
            (Some(reply), Path::Via(relay)) => self.send_via(relay, peer, reply.to_vec(0)),
            (None, _) => {}
        }
    }

    fn insert(&mut self, link: Link<F>) -> Slot {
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
        } else if !self.handshake_limiter.admits(
            now,
            by.address().map(|from| from.ip()),
            &self.limits,
        ) {
            self.complain(now, by, sender, Complaint::Busy);
            return Err(Dropped::Limited);
        }
        let mut noise = self.identity.respond(self.rng.random()).ok_or(Dropped::Junk)?;
        let mut payload = vec![0; message.len() - LEAST_INIT];
        noise.read_message(message, &mut payload).map_err(|_| Dropped::Forged)?;
        Ok(Arrival::Incoming(Incoming { noise, fingerprint, sender, echo, by, payload }.into()))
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
        link.set_path(by);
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
