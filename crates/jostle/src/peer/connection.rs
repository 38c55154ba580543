//! How a peer stands with the backbone, in words that a game can show.

use std::fmt;

use jostle_core::base::VERSION;
use jostle_core::connectivity as core;
use jostle_core::wire::Complaint;

/// How a peer stands with the backbone. Its `Display` is fit for a status line.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Connection {
    /// The first login is under way.
    Connecting,
    /// Logged in.
    Connected,
    /// No login has succeeded yet. The peer keeps trying.
    Unreachable(Unreachable),
    /// The backbone has fallen silent. Links go on working while the peer tries to log in again.
    Reconnecting,
    /// The backbone turned the peer away, and the visit is over.
    Refused(Refusal),
}

impl Connection {
    pub(super) fn from_core(connection: core::Connection) -> Self {
        match connection {
            core::Connection::Connecting => Self::Connecting,
            core::Connection::Connected => Self::Connected,
            core::Connection::Unreachable(complaint) => Self::Unreachable(match complaint {
                None => Unreachable::NoAnswer,
                Some(Complaint::Busy) => Unreachable::RateLimited,
                Some(Complaint::Key) => Unreachable::WrongKey,
                Some(Complaint::Version(version)) => Unreachable::OtherVersion(version),
            }),
            core::Connection::Reconnecting => Self::Reconnecting,
            core::Connection::Refused(refusal) => Self::Refused(Refusal(refusal)),
        }
    }
}

impl fmt::Display for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Connecting => f.write_str("connecting to the backbone"),
            Self::Connected => f.write_str("connected to the backbone"),
            Self::Unreachable(cause) => write!(f, "the backbone is unreachable: {cause}"),
            Self::Reconnecting => f.write_str("lost the backbone; reconnecting"),
            Self::Refused(refusal) => write!(f, "the backbone turned this peer away: {refusal}"),
        }
    }
}

/// The likely reason that no login has succeeded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unreachable {
    /// Nothing came back.
    #[error("nothing answers, by UDP or WebSocket; check the address, and that it is running")]
    NoAnswer,
    /// The system's resolver finds no address for the host name.
    #[error("its name cannot be looked up; check the name, and the network")]
    NoAddress,
    /// UDP gets no answer, and what answers on the TCP port gives no WebSocket.
    /// [`Diagnostics::websocket_error`](crate::Diagnostics::websocket_error) has the cause.
    #[error(
        "UDP gets no answer, and the WebSocket fails; check its certificate, and that the address begins with wss:// exactly if it has TLS"
    )]
    NoWebSocket,
    /// The backbone does not hold the key that the peer was given.
    #[error(
        "it has another key than the one given; with none given, only a --dev backbone will do"
    )]
    WrongKey,
    /// The backbone speaks this version of the wire format.
    #[error("it speaks version {0} of the protocol, and this peer {VERSION}; update the older")]
    OtherVersion(u8),
    /// The login is over the backbone's limit on handshakes.
    #[error("it is taking too many logins, from this address or from all; still trying")]
    RateLimited,
}

/// Why the backbone turned a peer away. Its `Display` is the backbone's own explanation.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub(super) core::Refusal);

impl Refusal {
    /// The cause, for a program to act on.
    pub fn kind(&self) -> RefusalKind {
        match self.0.code {
            core::Refusal::TOKEN => RefusalKind::Token,
            core::Refusal::FULL => RefusalKind::Full,
            core::Refusal::SPACE => RefusalKind::Space,
            core::Refusal::REPLACED => RefusalKind::Replaced,
            core::Refusal::EXPELLED => RefusalKind::Expelled,
            _ => RefusalKind::Other,
        }
    }
}

/// The cause of a [`Refusal`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum RefusalKind {
    /// The token is missing, forged, expired or for another space.
    Token,
    /// The space or the backbone has no room.
    Full,
    /// The space does not exist, or runs another scheme.
    Space,
    /// The same user has logged in again.
    Replaced,
    /// An operator has kicked or banned the user.
    Expelled,
    /// A cause that this release does not know.
    Other,
}
