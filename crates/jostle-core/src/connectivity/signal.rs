//! What two peers tell each other to open a WebRTC data channel: the few fields of SDP that vary.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use crate::base::codec;

/// The most candidates that one end names: two interfaces of each family, and as seen from outside.
pub const MAX_CANDIDATES: usize = 6;

/// All that one end has said so far about one attempt at a channel, so it can come late or twice.
///
/// The caller is a browser. It offers, and is the controlling ICE agent; the other end starts DTLS.
/// The channel is negotiated as stream 0, unordered and never resent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    /// The caller's number for the attempt. The highest holds.
    pub call: u32,
    /// The sender's description. With none, it has given the attempt up.
    pub description: Option<Description>,
    /// Where the sender may be reached.
    pub candidates: Vec<codec::Skippable<Candidate>>,
}

/// One end's ICE credentials and certificate.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    /// SDP's `ice-ufrag`.
    pub ufrag: String,
    /// SDP's `ice-pwd`.
    pub password: String,
    /// The SHA-256 of its DTLS certificate.
    pub fingerprint: [u8; 32],
}

impl Description {
    /// Whether the credentials are as ICE defines them, and so can be written into SDP as they are.
    pub(crate) fn is_valid(&self) -> bool {
        let is_ice = |text: &str, least: usize| {
            (least..=256).contains(&text.len())
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte))
        };
        is_ice(&self.ufrag, 4) && is_ice(&self.password, 22)
    }
}

/// A UDP port at which one end of a channel may be reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Candidate {
    /// At an IP address.
    Socket(SocketAddr),
    /// At the multicast DNS name `<uuid>.local`, behind which a browser hides its local address.
    Named([u8; 16], u16),
}
