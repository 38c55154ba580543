//! Where an endpoint is, and what it takes to dial a peer.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::codec::Skippable;
use crate::VisitId;
use crate::trust::PublicKey;

/// The most addresses on a card: the one that the backbone saw, and one local of each family.
pub const MAX_ADDRESSES: usize = 3;

/// What a data channel adds to a datagram: IP, UDP, DTLS, SCTP, and a share of SCTP's acknowledgements.
const CHANNEL_OVERHEAD: usize = 147;

/// The number by which a peer and its driver know one WebRTC data channel. It is never reused.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ChannelId(pub u32);

/// Where the driver sends a datagram, or got one from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Address {
    /// A UDP socket.
    Udp(SocketAddr),
    /// The other end of a WebSocket between a peer and the backbone. A message is a datagram.
    Stream(SocketAddr),
    /// A data channel to another peer. On a card, number 0 says that the holder takes them.
    Channel(ChannelId),
}

impl Address {
    /// The IP address, with an IPv4-mapped one made plain.
    pub fn ip(self) -> IpAddr {
        self.socket().ip().to_canonical()
    }

    /// The IP address and the port. Only the driver knows a channel's, so that is unspecified.
    pub fn socket(self) -> SocketAddr {
        match self {
            Self::Udp(socket) | Self::Stream(socket) => socket,
            Self::Channel(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
        }
    }

    /// The socket, if it is a UDP one.
    pub fn udp(self) -> Option<SocketAddr> {
        if let Self::Udp(socket) = self { Some(socket) } else { None }
    }

    /// Bytes that the layers below add to a datagram. For a stream that is an estimate: a TCP
    /// segment with timestamps, a TLS record and a WebSocket frame.
    pub fn overhead(self) -> usize {
        let ip = if self.ip().is_ipv4() { 20 } else { 40 };
        match self {
            Self::Udp(_) => ip + 8,
            Self::Stream(_) => ip + 32 + 22 + 6,
            Self::Channel(_) => CHANNEL_OVERHEAD,
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Udp(socket) => write!(f, "{socket}"),
            Self::Stream(socket) => write!(f, "{socket} (WebSocket)"),
            Self::Channel(ChannelId(number)) => write!(f, "data channel {number}"),
        }
    }
}

/// What it takes to dial a peer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Card {
    /// The visit's key.
    pub key: PublicKey,
    /// Where the backbone saw it, and then its local addresses. None, if it is to be reached only
    /// through others.
    pub addresses: SmallVec<[Skippable<Address>; 1]>,
    /// Whether a NAT stands in front of it, and must be opened from the inside.
    pub sheltered: bool,
}

impl Card {
    /// The card of a peer that was `observed` at one address, and knows itself by `local` ones.
    pub(crate) fn new(key: PublicKey, observed: Option<SocketAddr>, local: &[SocketAddr]) -> Self {
        let others = local.iter().copied().filter(|&socket| observed.is_some_and(|o| o != socket));
        let sockets = observed.into_iter().chain(others).take(MAX_ADDRESSES);
        Self {
            key,
            addresses: sockets.map(|socket| Skippable(Some(Address::Udp(socket)))).collect(),
            sheltered: observed.is_none_or(|observed| !local.contains(&observed)),
        }
    }

    /// The same card, saying if so that its holder `takes` data channels.
    pub(crate) fn with_channels(mut self, takes: bool) -> Self {
        self.addresses.extend(takes.then_some(Skippable(Some(Address::Channel(ChannelId(0))))));
        self
    }

    pub(crate) fn has_channels(&self) -> bool {
        self.addresses.iter().any(|address| matches!(address.0, Some(Address::Channel(_))))
    }

    /// The visit that the card is for.
    pub fn visit(&self) -> VisitId {
        VisitId::of(&self.key)
    }

    pub(crate) fn sockets(&self) -> impl Iterator<Item = SocketAddr> + '_ {
        self.addresses.iter().filter_map(|address| address.0?.udp()).take(MAX_ADDRESSES)
    }
}
