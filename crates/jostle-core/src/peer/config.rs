//! What a peer is told before it joins.

use std::net::SocketAddr;

use super::MAX_BLOCKED;
use crate::Scheme;
use crate::pose::PoseError;
use crate::trust::{PublicKey, Suite};

/// The link cap unless another is set.
pub const DEFAULT_MAX_LINKS: usize = 32;
/// The same in a browser, where each link takes a peer connection.
pub const BROWSER_MAX_LINKS: usize = 16;
/// The upload budget unless another is set, in kbit/s.
pub const DEFAULT_UPLOAD_KBPS: u32 = 512;
/// With fewer links, a peer cannot even be surrounded.
pub const LEAST_LINKS: usize = 4;
/// With a smaller budget, in kbit/s, a peer cannot both log in and keep its links alive.
pub const LEAST_UPLOAD_KBPS: u32 = 16;
/// Updates a second in the scheme `delaunay`, unless another rate is set. Its paper gives none.
pub const DEFAULT_UPDATE_RATE: u32 = 10;
/// The highest such rate: one update a tick.
pub const MOST_UPDATE_RATE: u32 = 20;
/// The longest name of a space, in bytes.
pub const MAX_SPACE_NAME: usize = 64;
/// The longest token, in bytes: it must fit the first datagram.
pub const MAX_TOKEN: usize = 860;
/// The longest profile, in bytes.
pub const MAX_PROFILE: usize = 2048;

/// Everything that a [`Peer`](super::Peer) needs besides its first pose.
#[derive(Clone)]
pub struct PeerConfig {
    /// The cryptographic primitives.
    pub suite: &'static dyn Suite,
    /// The visit's key and every random choice grow from this. It must be secret, and used once.
    pub seed: [u8; 32],
    /// The backbone's addresses, tried in turn.
    pub backbones: Vec<SocketAddr>,
    /// Whether the driver can reach the backbone by WebSocket, where UDP does not get through.
    pub has_stream: bool,
    /// Whether the driver has a UDP socket. A browser has none.
    pub has_udp: bool,
    /// Whether the driver can open WebRTC data channels.
    pub has_channels: bool,
    /// The socket's addresses on the peer's own network, one of each family. Without them the peer
    /// is taken to be behind a NAT.
    pub local_addresses: Vec<SocketAddr>,
    /// Whether nobody should rely on the peer.
    pub leaf: bool,
    /// Whether to show its address to no other peer. It is then a leaf, and all its links are
    /// forwarded by the backbone.
    pub private: bool,
    /// The backbone's key.
    pub backbone_key: PublicKey,
    /// The space to join.
    pub space: String,
    /// The token from the game's login service.
    pub token: Option<String>,
    /// What the others are told of this avatar when it comes into their view.
    pub profile: Vec<u8>,
    /// How peers meet, and how state travels. Everyone in a space must use the same.
    pub scheme: Scheme,
    /// The most links to other peers, those still opening included.
    pub max_links: usize,
    /// The most that the peer sends in any second, IP and UDP headers included, in kbit/s.
    pub upload_kbps: u32,
    /// Updates a second, in the scheme `delaunay`.
    pub update_rate: u32,
}

/// Why a peer cannot start.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum ConfigError {
    #[error("no backbone address was given")]
    NoBackbone,
    #[error("the backbone's key is not a valid public key")]
    BackboneKey,
    #[error("the {what} has {length} bytes; the limit is {limit}")]
    TooLong { what: &'static str, length: usize, limit: usize },
    #[error("a cap of {0} links is too low; the least is {LEAST_LINKS}")]
    TooFewLinks(usize),
    #[error("an upload budget of {0} kbit/s is too low; the least is {LEAST_UPLOAD_KBPS}")]
    TooLittleUpload(u32),
    #[error("an update rate of {0} a second is not from 1 to {MOST_UPDATE_RATE}")]
    UpdateRate(u32),
    #[error("no more than {MAX_BLOCKED} can be blocked")]
    TooManyBlocked,
    #[error(transparent)]
    Pose(#[from] PoseError),
}

impl PeerConfig {
    /// The defaults, for the space `default` on a development backbone.
    pub fn new(suite: &'static dyn Suite, seed: [u8; 32], backbone: SocketAddr) -> Self {
        Self {
            suite,
            seed,
            backbones: vec![backbone],
            has_stream: false,
            has_udp: true,
            has_channels: false,
            local_addresses: Vec::new(),
            leaf: false,
            private: false,
            backbone_key: suite.public_key(&crate::trust::DEVELOPMENT_SECRET),
            space: "default".into(),
            token: None,
            profile: Vec::new(),
            scheme: Scheme::default(),
            max_links: DEFAULT_MAX_LINKS,
            upload_kbps: DEFAULT_UPLOAD_KBPS,
            update_rate: DEFAULT_UPDATE_RATE,
        }
    }

    /// The same for a peer in a browser that has WebRTC.
    pub fn in_browser(self) -> Self {
        let max_links = self.max_links.min(BROWSER_MAX_LINKS);
        Self { has_stream: true, has_udp: false, has_channels: true, max_links, ..self }
    }

    /// Checks everything against its limit.
    pub fn check(&self) -> Result<(), ConfigError> {
        within("space's name", self.space.len(), MAX_SPACE_NAME)?;
        within("token", self.token.as_ref().map_or(0, String::len), MAX_TOKEN)?;
        within("profile", self.profile.len(), MAX_PROFILE)?;
        if self.backbones.is_empty() {
            Err(ConfigError::NoBackbone)
        } else if self.suite.exchange_key(&self.backbone_key).is_none() {
            Err(ConfigError::BackboneKey)
        } else if self.max_links < LEAST_LINKS {
            Err(ConfigError::TooFewLinks(self.max_links))
        } else if self.upload_kbps < LEAST_UPLOAD_KBPS {
            Err(ConfigError::TooLittleUpload(self.upload_kbps))
        } else if !(1..=MOST_UPDATE_RATE).contains(&self.update_rate) {
            Err(ConfigError::UpdateRate(self.update_rate))
        } else {
            Ok(())
        }
    }
}

pub(super) fn within(what: &'static str, length: usize, limit: usize) -> Result<(), ConfigError> {
    if length <= limit { Ok(()) } else { Err(ConfigError::TooLong { what, length, limit }) }
}
