//! What the two messages of a handshake carry. Later versions may append fields.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use super::Record;
use crate::trust::{Pass, PublicKey};
use crate::{Scheme, Time};

/// A peer's first message to the backbone. The answer is a `Result<Welcome, Refusal>`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    /// The visit's key.
    pub key: PublicKey,
    /// Counts the visit's logins, so that an old one cannot displace a new one.
    pub serial: u32,
    /// The space to join.
    pub space: String,
    /// The scheme that the peer runs.
    pub scheme: Scheme,
    /// The token from the game's login service.
    pub token: Option<String>,
    /// Where the avatar is, if it is reporting or arriving. The backbone dates it.
    pub record: Option<Record>,
    /// Whether it will go on reporting.
    pub reporting: bool,
    /// Whether the peer has no links, and so wants entry peers.
    pub arriving: bool,
}

/// The backbone's consent to a [`Hello`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    /// What the peer shows to other peers.
    pub pass: Pass,
    /// The backbone's clock.
    pub now: Time,
    /// The space's view distance.
    pub view_distance_m: f32,
    /// The address from which the backbone heard the peer.
    pub observed: SocketAddr,
}

/// Why the backbone turned a peer away.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    /// One of the constants of this type, or a code from a later version.
    pub code: u8,
    /// The cause, for people.
    pub reason: String,
}

impl Refusal {
    /// The token is missing, forged, expired or for another space.
    pub const TOKEN: u8 = 1;
    /// The space or the backbone has no room.
    pub const FULL: u8 = 2;
    /// The space does not exist, or runs another scheme.
    pub const SPACE: u8 = 3;
    /// The same user has logged in again.
    pub const REPLACED: u8 = 4;
    /// An operator has kicked or banned the user.
    pub const EXPELLED: u8 = 5;

    /// A refusal with one of the codes above.
    pub fn new(code: u8, reason: impl Into<String>) -> Self {
        Self { code, reason: reason.into() }
    }
}

/// A peer's first message to another. The answer is a `bool`: whether it takes the link.
///
/// The answer needs no pass, since the dialer already knew the key. The first packets each way
/// carry the two avatars' records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Greeting {
    /// The dialer's pass.
    pub pass: Pass,
    /// When it dialled, on the backbone's clock.
    pub sent: Time,
    /// Whether the overlay needs this link, rather than merely gaining from it.
    pub needed: bool,
}
