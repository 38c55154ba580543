//! Which nodes are alive, and which of them owns a block of tiles.

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::note::{Heartbeat, SpaceKey};
use super::tiles::Block;
use crate::Time;

pub(super) const HEARTBEAT: Duration = Duration::from_millis(400);
/// A node that has not been heard for this long is gone: about when its peers give it up.
const SILENCE: Duration = Duration::from_millis(1500);
/// A node owns nothing until it has been known this long, by when every other knows it too.
const PROBATION: Duration = Duration::from_secs(1);
/// The most nodes that are kept track of, strangers included.
const MAX_NODES: usize = 1024;

/// Names a node from one start to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub(super) [u8; 6]);

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// Why a node on the same bus is not one of this federation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum Mismatch {
    #[error("it has another key")]
    Key,
    #[error("it has other settings for spaces or passes")]
    Settings,
}

#[derive(Debug)]
struct Other {
    heartbeat: Heartbeat,
    mismatch: Option<Mismatch>,
    since: Time,
    heard: Time,
}

#[derive(Debug)]
pub(in crate::backbone) struct Nodes {
    pub(super) own: Heartbeat,
    others: BTreeMap<NodeId, Other>,
}

impl Nodes {
    pub(super) fn new(own: Heartbeat) -> Self {
        Self { own, others: BTreeMap::new() }
    }

    /// Takes a heartbeat. If its node is new, says whether it is one of this federation.
    pub(super) fn hear(
        &mut self,
        now: Time,
        id: NodeId,
        heartbeat: Heartbeat,
    ) -> Option<Result<(), Mismatch>> {
        if let Some(other) = self.others.get_mut(&id) {
            (other.heartbeat, other.heard) = (heartbeat, now);
            return None;
        }
        let mismatch = match heartbeat {
            _ if self.others.len() >= MAX_NODES => return None,
            Heartbeat { key, .. } if key != self.own.key => Some(Mismatch::Key),
            Heartbeat { settings, .. } => {
                (settings != self.own.settings).then_some(Mismatch::Settings)
            }
        };
        self.others.insert(id, Other { heartbeat, mismatch, since: now, heard: now });
        Some(mismatch.map_or(Ok(()), Err))
    }

    /// Forgets those that have fallen silent, and returns the addresses of the fellows among them.
    pub(super) fn expire(&mut self, now: Time) -> Vec<SocketAddr> {
        let silent = self.others.extract_if(.., |_, other| now - other.heard > SILENCE);
        silent
            .filter(|(_, other)| other.mismatch.is_none())
            .map(|(_, other)| other.heartbeat.address)
            .collect()
    }

    pub(super) fn is_alive(&self, id: NodeId) -> bool {
        self.others.contains_key(&id)
    }

    /// The addresses of the other nodes of this federation.
    pub(in crate::backbone) fn fellows(&self) -> impl Iterator<Item = SocketAddr> {
        self.others
            .values()
            .filter(|other| other.mismatch.is_none())
            .map(|other| other.heartbeat.address)
    }

    /// The nodes that are on the same bus, but not of this federation.
    pub(in crate::backbone) fn strangers(&self) -> impl Iterator<Item = (SocketAddr, Mismatch)> {
        self.others.values().filter_map(|other| Some((other.heartbeat.address, other.mismatch?)))
    }

    /// The address of the node that owns a block, unless that is this one.
    ///
    /// It is whichever draws the highest lot for that block, so a node that comes or goes moves
    /// only its own share. Lots go by address, so that one which restarts gets the same again.
    pub(super) fn owner(&self, now: Time, space: SpaceKey, block: Block) -> Option<SocketAddr> {
        let is_ready = |other: &&Other| {
            other.mismatch.is_none() && !other.heartbeat.draining && now - other.since >= PROBATION
        };
        let addresses = self.others.values().filter(is_ready).map(|other| other.heartbeat.address);
        let owner =
            addresses.chain([self.own.address]).max_by_key(|&address| lot(address, space, block));
        owner.filter(|&owner| owner != self.own.address)
    }
}

/// The same on every node, whatever its platform or release.
fn lot(address: SocketAddr, space: SpaceKey, Block(x, y): Block) -> u64 {
    let ip = match address {
        SocketAddr::V4(address) => address.ip().to_ipv6_mapped(),
        SocketAddr::V6(address) => *address.ip(),
    };
    let parts: [&[u8]; 3] = [
        &ip.octets(),
        &space.to_bits().to_le_bytes(),
        &(i64::from(x) << 32 ^ i64::from(y as u32)).to_le_bytes(),
    ];
    let mut seed = [0; 32];
    seed.iter_mut().zip(parts.into_iter().flatten()).for_each(|(byte, part)| *byte = *part);
    let mut rng = ChaCha8Rng::from_seed(seed);
    rng.set_stream(address.port().into());
    rng.next_u64()
}
