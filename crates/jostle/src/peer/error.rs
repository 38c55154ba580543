//! Why a call on a peer failed: one enum for each operation.

use std::io;
use std::net::SocketAddr;

use jostle_core::peer::{self as core, ConfigError};

use crate::PoseError;

pub(super) const NO_KEY: &str = "a token needs `backbone_key`, unless the backbone is on loopback; without it, anyone on the path could read the token";

/// Why a visit could not start. A backbone's refusal or silence comes later, as an event.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JoinError {
    /// The backbone's address is malformed.
    #[error(
        "cannot read the backbone's address {address:?}; give it as host:port, or wss://host:port"
    )]
    #[non_exhaustive]
    Address {
        /// As it was given.
        address: String,
        /// What the system said.
        source: io::Error,
    },
    /// A setting is outside its limits; the text says which, and what they are.
    #[error("{0}")]
    Setting(String),
    /// The first pose was not accepted.
    #[error(transparent)]
    Pose(#[from] PoseError),
    /// The peer's socket could not be opened.
    #[error("cannot open a UDP socket on {address}")]
    #[non_exhaustive]
    Socket {
        /// Where it was to be bound.
        address: SocketAddr,
        /// What the system said.
        source: io::Error,
    },
    /// The system gave no thread, or no randomness.
    #[error("cannot start the peer")]
    System(#[source] io::Error),
}

impl JoinError {
    pub(super) fn from_core(error: ConfigError) -> Self {
        match error {
            ConfigError::Pose(error) => Self::Pose(PoseError::from_core(error)),
            setting => Self::Setting(setting.to_string()),
        }
    }
}

/// Why a profile was not accepted. The avatar keeps the one that it had.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    /// It has this many bytes, which is more than [`Peer::MAX_PROFILE`](crate::Peer::MAX_PROFILE).
    #[error("the profile has {0} bytes; the limit is {limit}", limit = core::MAX_PROFILE)]
    TooLong(usize),
    /// The peer has left, or was refused.
    #[error("the visit is over; the peer's connection says why")]
    Over,
}

/// Why a token was not accepted. The peer keeps the one that it had.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TokenError {
    /// It has this many bytes, which is more than 8,192.
    #[error("the token has {0} bytes; the limit is {limit}", limit = core::MAX_TOKEN)]
    TooLong(usize),
    /// The peer was given no key, and its backbone is not on loopback.
    #[error("{NO_KEY}")]
    NoBackboneKey,
    /// The peer has left, or was refused.
    #[error("the visit is over; the peer's connection says why")]
    Over,
}

/// Why someone was not blocked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BlockError {
    /// Thousands are blocked already.
    #[error(
        "no more than {} can be blocked; unblock someone first",
        jostle_core::crypto::MAX_BLOCKED
    )]
    TooMany,
    /// The peer has left, or was refused.
    #[error("the visit is over; the peer's connection says why")]
    Over,
}

/// Why a message was not accepted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// It has this many bytes, which is more than [`Peer::MAX_MESSAGE`](crate::Peer::MAX_MESSAGE).
    #[error("the message has {0} bytes; the limit is {limit}", limit = jostle_core::replication::MAX_MESSAGE)]
    TooLong(usize),
    /// It would exceed [`Peer::MESSAGES_PER_SECOND`](crate::Peer::MESSAGES_PER_SECOND).
    #[error("messages are limited to {} a second; try again shortly", core::MESSAGES_PER_SECOND)]
    TooFast,
    /// Too many messages are unconfirmed, or too many events unread.
    #[error("too many messages are unconfirmed, or events unread; read the events and try again")]
    Backlog,
    /// The peer has left, or was refused.
    #[error("the visit is over")]
    Over,
}

impl SendError {
    pub(super) fn from_core(error: core::SendError) -> Self {
        match error {
            core::SendError::TooLong(length) => Self::TooLong(length),
            core::SendError::TooFast => Self::TooFast,
            core::SendError::Backlog => Self::Backlog,
        }
    }
}
