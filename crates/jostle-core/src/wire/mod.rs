//! What travels: datagrams, the frames in them, and the payloads of handshakes.
//!
//! `docs/protocol.md` specifies the same for someone who writes another implementation.

mod account;
mod address;
pub(crate) mod codec;
mod datagram;
mod frame;
mod greeting;
mod record;
mod signal;
pub mod stun;

pub use self::account::{Account, Sighting, Way};
pub use self::address::{Address, Card, ChannelId, MAX_ADDRESSES};
pub use self::datagram::{Complaint, Datagram, Urgency};
pub use self::frame::{Advert, Cargo, Frame, Item, Parcel, Piece, Routed, Seek, Tally, pieces};
pub use self::greeting::{Arriving, Credential, Greeting, Hello, Refusal, Verdict, Welcome};
pub use self::record::{Mark, Record, Status};
pub use self::signal::{Candidate, Description, MAX_CANDIDATES, Signal};
pub use crate::link::PACKET_OVERHEAD;

/// The version of the wire format. It is bound into every handshake.
pub const VERSION: u8 = 1;

/// The largest UDP payload that Jostle sends: it fits any path on the internet.
pub const MAX_DATAGRAM: usize = 1200;
