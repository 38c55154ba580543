//! What each end holds while a link's Noise handshake is under way.

use std::collections::VecDeque;
use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::Serialize;
use snow::HandshakeState;

use super::long_init::MAX_INIT;
use super::path::Path;
use crate::base::{Time, VERSION, VisitId, codec};
use crate::crypto::{PublicKey, Suite};
use crate::wire::Datagram;

/// A handshake that has not finished by then has failed.
pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_millis(2200);

/// The longest Noise message that leaves room for the header of its datagram.
const MAX_NOISE: usize = MAX_INIT - 13;

/// The shortest `Init`: an ephemeral key, a sealed static key and a tag.
pub(super) const LEAST_INIT: usize = 32 + 48 + 16;

/// Packets that overtake the reply are kept, up to one burst of them.
const MAX_EARLY: usize = 8;

pub(super) struct Dialing {
    pub(super) noise: HandshakeState,
    pub(super) stamp: u32,
    pub(super) message: Vec<u8>,
    pub(super) early: Vec<(Path, Vec<u8>)>,
    /// The datagrams of the latest attempt that wait for the budget.
    pub(super) unsent: VecDeque<(Path, Vec<u8>)>,
}

impl Dialing {
    pub(super) fn init(&self, slot: usize, echo: u32) -> Datagram<'_> {
        let (sender, stamp) = (slot as u32, self.stamp);
        Datagram::Init { version: VERSION, sender, echo, stamp, noise: &self.message }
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
    pub(super) init: Fingerprint,
    /// The path that the `Init` first came by.
    pub(super) first: Path,
    pub(super) reply: Reply,
    pub(super) due: Time,
    pub(super) replies: u8,
}

pub(super) struct Reply {
    pub(super) dialer: u32,
    pub(super) echo: u32,
    pub(super) message: Vec<u8>,
}

impl Reply {
    pub(super) fn to_vec(&self, slot: usize) -> Vec<u8> {
        let (sender, echo) = (slot as u32, self.echo);
        Datagram::Reply { slot: self.dialer, sender, echo, noise: &self.message }.to_vec()
    }
}

/// An `Init` that decrypted, and awaits a decision.
pub(crate) struct Incoming {
    pub(super) noise: HandshakeState,
    pub(super) fingerprint: Fingerprint,
    pub(super) sender: u32,
    pub(super) echo: u32,
    pub(crate) by: Path,
    pub(crate) payload: Vec<u8>,
}

impl Incoming {
    /// Whether the dialer holds `key`.
    pub(crate) fn is_from(&self, suite: &dyn Suite, key: &PublicKey) -> bool {
        key.visit() != VisitId::BACKBONE
            && suite
                .exchange_key(key)
                .is_some_and(|key| self.noise.get_remote_static() == Some(&key))
    }

    pub(super) fn reply(&mut self, answer: &impl Serialize) -> Option<Reply> {
        let message = write_noise(&mut self.noise, answer)?;
        Some(Reply { dialer: self.sender, echo: self.echo, message })
    }
}

/// The start of an `Init`'s ephemeral key, which tells it from every other.
pub(super) type Fingerprint = [u8; 8];

/// The latest `Init`s that were accepted, and the slot that each was given.
pub(super) struct SeenInits {
    pub(super) slots: FxHashMap<Fingerprint, usize>,
    order: VecDeque<Fingerprint>,
    capacity: usize,
}

impl SeenInits {
    pub(super) fn new(capacity: usize) -> Self {
        Self { slots: FxHashMap::default(), order: VecDeque::new(), capacity }
    }

    pub(super) fn insert(&mut self, fingerprint: Fingerprint, slot: usize) {
        if self.order.len() >= self.capacity
            && let Some(oldest) = self.order.pop_front()
        {
            self.slots.remove(&oldest);
        }
        self.order.push_back(fingerprint);
        self.slots.insert(fingerprint, slot);
    }
}

pub(super) fn write_noise(noise: &mut HandshakeState, payload: &impl Serialize) -> Option<Vec<u8>> {
    let payload = codec::encode(payload);
    let mut message = vec![0; MAX_NOISE.min(payload.len() + LEAST_INIT)];
    let length = noise.write_message(&payload, &mut message).ok()?;
    message.truncate(length);
    Some(message)
}
