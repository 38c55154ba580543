//! The datagrams of the Second Life protocol.
//!
//! A [`Packet`] carries one message, of some [`Kind`]. The client writes a [`Request`], and reads a
//! [`Notice`]. Fields are named as in the protocol's public message template.

mod avatars;
mod kind;
mod notice;
mod packet;
mod reader;
mod request;
mod zeros;

pub use self::avatars::Description;
pub use self::kind::Kind;
pub use self::notice::Notice;
pub use self::packet::{MOST_ACKS, Packet};
pub use self::request::{Agent, Request};

/// Why a datagram cannot be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    /// A field runs past the end.
    #[error("it is cut short")]
    CutShort,
    /// Its runs of zeros add up to more than any message holds.
    #[error("it unpacks to more than {} bytes", zeros::MOST_UNPACKED)]
    TooLong,
    /// A coordinate is NaN, or beyond any region.
    #[error("it has a coordinate that no region has")]
    Absurd,
}
