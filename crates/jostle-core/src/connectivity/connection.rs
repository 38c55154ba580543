//! How a peer stands with the backbone.

use std::sync::Arc;

use serde::Serialize;

use super::greeting::Refusal;
use crate::wire::Complaint;

/// How a peer stands with the backbone.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Connection {
    /// The first login is under way.
    Connecting,
    /// Logged in.
    Connected,
    /// No login has succeeded yet. The peer keeps trying; a complaint may explain why it fails.
    Unreachable(Option<Complaint>),
    /// The backbone has fallen silent. Links go on working while the peer tries to log in again.
    Reconnecting,
    /// The backbone turned the peer away, and the visit is over.
    Refused(Refusal),
}

/// Something from the backbone that the game should know.
#[derive(Debug)]
pub(crate) enum Notice {
    Connection(Connection),
    Announcement(Arc<[u8]>),
    TokenRefused(Refusal),
}
