//! What travels: datagrams, the frames in them, and the payloads of handshakes.
//!
//! `docs/protocol.md` specifies the same for someone who writes another implementation.

pub(crate) mod codec;
mod datagram;
mod frame;
mod greeting;
mod record;

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub use datagram::{Complaint, Datagram, Urgency};
pub use frame::{Advert, Cargo, Frame, Item, Parcel, Piece, Routed, Seek, pieces};
pub use greeting::{Greeting, Hello, Refusal, Welcome};
pub use record::{Mark, Record, Status};

use crate::VisitId;
pub use crate::link::PACKET_OVERHEAD;
use crate::trust::PublicKey;

/// The version of the wire format. It is bound into every handshake.
pub const VERSION: u8 = 1;

/// The largest UDP payload that Jostle sends: it fits any path on the internet.
pub const MAX_DATAGRAM: usize = 1200;

/// Bytes that IP and UDP add to a datagram for this address.
pub fn ip_overhead(address: SocketAddr) -> usize {
    if address.ip().to_canonical().is_ipv4() { 28 } else { 48 }
}

/// What it takes to dial a peer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Card {
    /// The visit's key.
    pub key: PublicKey,
    /// Where it may be reached, the likeliest first.
    pub addresses: SmallVec<[codec::Skippable<Address>; 1]>,
}

impl Card {
    /// The visit that the card is for.
    pub fn visit(&self) -> VisitId {
        VisitId::of(&self.key)
    }

    pub(crate) fn udp(key: PublicKey, address: SocketAddr) -> Self {
        Self { key, addresses: [codec::Skippable(Some(Address::Udp(address)))].into() }
    }

    pub(crate) fn sockets(&self) -> impl Iterator<Item = SocketAddr> + '_ {
        self.addresses.iter().filter_map(|address| address.0).map(|Address::Udp(socket)| socket)
    }
}

/// One way to reach a peer.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Address {
    /// Datagrams to this socket.
    Udp(SocketAddr),
}
