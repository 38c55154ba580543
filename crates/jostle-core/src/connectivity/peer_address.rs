//! What it takes to dial a peer.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::base::{VisitId, codec};
use crate::crypto::PublicKey;
use crate::wire::{Address, ChannelId};

/// The most addresses on a peer's address: the one that the backbone saw, and one local of each family.
pub const MAX_ADDRESSES: usize = 3;

/// What it takes to dial a peer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PeerAddress {
    /// The visit's key.
    pub key: PublicKey,
    /// Where the backbone saw it, and then its local addresses. None, if it is to be reached only
    /// through others.
    pub addresses: SmallVec<[codec::Skippable<Address>; 1]>,
    /// Whether a NAT stands in front of it, and must be opened from the inside.
    pub behind_nat: bool,
}

impl PeerAddress {
    /// The peer address of a peer that was `observed` at one address, and knows itself by `local` ones.
    pub(crate) fn new(key: PublicKey, observed: Option<SocketAddr>, local: &[SocketAddr]) -> Self {
        let others = local.iter().copied().filter(|&socket| observed.is_some_and(|o| o != socket));
        let sockets = observed.into_iter().chain(others).take(MAX_ADDRESSES);
        Self {
            key,
            addresses: sockets.map(|socket| codec::Skippable(Some(Address::Udp(socket)))).collect(),
            behind_nat: observed.is_none_or(|observed| !local.contains(&observed)),
        }
    }

    /// The same peer address, saying if so that its holder `takes` data channels.
    pub(crate) fn with_channels(mut self, takes: bool) -> Self {
        self.addresses
            .extend(takes.then_some(codec::Skippable(Some(Address::Channel(ChannelId(0))))));
        self
    }

    pub(crate) fn has_channels(&self) -> bool {
        self.addresses.iter().any(|address| matches!(address.0, Some(Address::Channel(_))))
    }

    /// The visit that the peer address is for.
    pub fn visit(&self) -> VisitId {
        self.key.visit()
    }

    pub(crate) fn sockets(&self) -> impl Iterator<Item = SocketAddr> + '_ {
        self.addresses.iter().filter_map(|address| address.0?.udp()).take(MAX_ADDRESSES)
    }
}
