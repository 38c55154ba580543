//! Where an endpoint is, and a datagram on its way there.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use serde::{Deserialize, Serialize};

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
    /// A data channel to another peer. On a peer's address, number 0 says that the holder takes them.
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

/// A datagram for the driver to send.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Transmit {
    /// Where to.
    pub to: Address,
    /// The UDP payload, or the WebSocket message.
    pub bytes: Vec<u8>,
}

impl Transmit {
    /// Its size with the headers of the layers below.
    pub fn wire_size(&self) -> usize {
        self.bytes.len() + self.to.overhead()
    }
}
