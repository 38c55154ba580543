//! What a peer is told before it joins.

use std::net::SocketAddr;

use crate::base::PoseError;
use crate::connectivity::{LoginSettings, MAX_SPACE_NAME, Tampering, Willingness};
use crate::crypto::{DEVELOPMENT_SECRET, PassVerifier, PublicKey, Suite};
use crate::replication::DEFAULT_TRAIL_M;
use crate::schemes::Scheme;
use crate::transport::Download;

/// The link cap unless another is set.
pub const DEFAULT_MAX_LINKS: usize = 128;
/// The same in a browser, where each link takes a peer connection.
pub const BROWSER_MAX_LINKS: usize = 64;
/// The ceiling on the upload unless another is set, in kbit/s. Only a carrier comes near it.
pub const DEFAULT_UPLOAD_KBPS: u32 = 2000;
/// The download unless another is set, in kbit/s: room for two thousand players in view.
pub const DEFAULT_DOWNLOAD_KBPS: u32 = 512;
/// With a smaller download, in kbit/s, headers would leave updates no room.
pub const LEAST_DOWNLOAD_KBPS: u32 = Download::LEAST_KBPS;
/// The longest trail, in metres: what the fastest avatar covers in the longest delay.
pub const MOST_TRAIL_M: f64 = 150.0;
/// With fewer links, a peer cannot even be surrounded.
pub const LEAST_LINKS: usize = 4;
/// With a smaller budget, in kbit/s, a peer cannot both log in and keep its links alive.
pub const LEAST_UPLOAD_KBPS: u32 = 16;
/// Updates a second in the scheme `delaunay`, unless another rate is set. Its paper gives none.
pub const DEFAULT_UPDATE_RATE: u32 = 10;
/// The highest such rate: one update a tick.
pub const MOST_UPDATE_RATE: u32 = 20;
/// The longest token, in bytes.
pub const MAX_TOKEN: usize = 8192;
/// A login must go out within a second.
const TOKEN_BYTES_PER_KBPS: usize = 100;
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
    /// Whether to show its address to no other peer. It is then a leaf, and the backbone serves it.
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
    /// The most that the backbone, or any one link, is to send for the peer's view, in kbit/s.
    pub download_kbps: u32,
    /// How far a shown avatar may trail behind the present, in metres.
    pub trail_m: f64,
    /// Updates a second, in the scheme `delaunay`.
    pub update_rate: u32,
    /// Whether it offers to carry for others.
    pub willingness: Willingness,
    /// Makes it a liar, for simulations.
    pub tampering: Option<Tampering>,
}

/// Something that is longer than its limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the {what} has {length} bytes; the limit is {limit}")]
pub struct TooLong {
    what: &'static str,
    length: usize,
    limit: usize,
}

impl TooLong {
    pub(super) fn check(what: &'static str, length: usize, limit: usize) -> Result<(), Self> {
        if length <= limit { Ok(()) } else { Err(Self { what, length, limit }) }
    }
}

/// Why a peer cannot start.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum ConfigError {
    #[error("no backbone address was given")]
    NoBackbone,
    #[error("the backbone's key is not a valid public key")]
    BackboneKey,
    #[error(transparent)]
    TooLong(#[from] TooLong),
    #[error("a cap of {0} links is too low; the least is {LEAST_LINKS}")]
    TooFewLinks(usize),
    #[error("an upload budget of {0} kbit/s is too low; the least is {LEAST_UPLOAD_KBPS}")]
    TooLittleUpload(u32),
    #[error("a token of {0} bytes needs an upload budget of at least {kbps} kbit/s", kbps = .0 / TOKEN_BYTES_PER_KBPS + 1)]
    TokenOverBudget(usize),
    #[error("an update rate of {0} a second is not from 1 to {MOST_UPDATE_RATE}")]
    UpdateRate(u32),
    #[error("a download of {0} kbit/s is too low; the least is {LEAST_DOWNLOAD_KBPS}")]
    TooLittleDownload(u32),
    #[error("a trail of {0} m is not from 0 to {MOST_TRAIL_M}")]
    Trail(f64),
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
            backbone_key: suite.public_key(&DEVELOPMENT_SECRET),
            space: "default".into(),
            token: None,
            profile: Vec::new(),
            scheme: Scheme::default(),
            max_links: DEFAULT_MAX_LINKS,
            upload_kbps: DEFAULT_UPLOAD_KBPS,
            download_kbps: DEFAULT_DOWNLOAD_KBPS,
            trail_m: DEFAULT_TRAIL_M,
            update_rate: DEFAULT_UPDATE_RATE,
            willingness: Willingness::from(!cfg!(any(target_os = "android", target_os = "ios"))),
            tampering: None,
        }
    }

    /// The same for a peer in a browser that has WebRTC.
    pub fn in_browser(self) -> Self {
        let max_links = self.max_links.min(BROWSER_MAX_LINKS);
        Self { has_stream: true, has_udp: false, has_channels: true, max_links, ..self }
    }

    pub(super) fn login_settings(&self) -> LoginSettings {
        LoginSettings {
            backbones: self.backbones.clone(),
            has_stream: self.has_stream,
            token: self.token.clone(),
            scheme: self.scheme.id(),
            download_kbps: self.download_kbps,
            verifier: PassVerifier::new(self.suite, self.backbone_key, &self.space),
        }
    }

    /// Checks everything against its limit.
    pub fn check(&self) -> Result<(), ConfigError> {
        TooLong::check("space's name", self.space.len(), MAX_SPACE_NAME)?;
        TooLong::check("token", self.token.as_ref().map_or(0, String::len), MAX_TOKEN)?;
        TooLong::check("profile", self.profile.len(), MAX_PROFILE)?;
        if self.backbones.is_empty() {
            Err(ConfigError::NoBackbone)
        } else if self.suite.exchange_key(&self.backbone_key).is_none() {
            Err(ConfigError::BackboneKey)
        } else if self.max_links < LEAST_LINKS {
            Err(ConfigError::TooFewLinks(self.max_links))
        } else if self.upload_kbps < LEAST_UPLOAD_KBPS {
            Err(ConfigError::TooLittleUpload(self.upload_kbps))
        } else if let Some(token) = self
            .token
            .as_ref()
            .filter(|token| token.len() / TOKEN_BYTES_PER_KBPS >= self.upload_kbps as usize)
        {
            Err(ConfigError::TokenOverBudget(token.len()))
        } else if self.download_kbps < LEAST_DOWNLOAD_KBPS {
            Err(ConfigError::TooLittleDownload(self.download_kbps))
        } else if !(0.0..=MOST_TRAIL_M).contains(&self.trail_m) {
            Err(ConfigError::Trail(self.trail_m))
        } else if !(1..=MOST_UPDATE_RATE).contains(&self.update_rate) {
            Err(ConfigError::UpdateRate(self.update_rate))
        } else {
            Ok(())
        }
    }
}
