//! The datagrams of the Second Life protocol.
//!
//! A [`Packet`] carries one message, of some [`Kind`]. The client writes a [`Request`], and reads a
//! [`Notice`]. Fields are named as in the protocol's public message template.

mod avatars;
mod error;
mod kind;
mod notice;
mod packet;
mod reader;
mod request;
mod zeros;

pub use self::avatars::Description;
pub use self::error::Malformed;
pub use self::kind::Kind;
pub use self::notice::Notice;
pub use self::packet::{MOST_ACKS, Packet};
pub use self::request::{Agent, Request};
