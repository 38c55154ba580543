//! What the page asks of its peer. `web/src/commands.ts` writes the same, by position.

use jostle_core::VisitId;
use jostle_core::peer::ChannelNews;
use jostle_core::pose::Pose;
use jostle_core::trust::Party;
use jostle_core::wire::ChannelId;
use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) enum Command<'a> {
    Join(Box<Settings>, GivenPose),
    /// Only lets time pass, as every command does.
    Tick,
    /// A message from the WebSocket.
    Streamed(&'a [u8]),
    /// A message from a data channel.
    Received(ChannelId, &'a [u8]),
    News(ChannelId, ChannelNews),
    Move {
        pose: GivenPose,
        teleport: bool,
    },
    SetProfile(&'a [u8]),
    SetToken(String),
    SetLeaf(bool),
    SetBlocked(Party, bool),
    Send(Option<VisitId>, &'a [u8]),
    Leave {
        at_once: bool,
    },
    Nearby,
    Diagnose,
    Why(VisitId),
}

#[derive(Deserialize)]
pub(crate) struct Settings {
    pub(crate) seed: [u8; 32],
    /// How many URLs the page has for the backbone.
    pub(crate) backbones: u16,
    pub(crate) backbone_key: Option<[u8; 32]>,
    pub(crate) space: Option<String>,
    pub(crate) token: Option<String>,
    pub(crate) profile: Vec<u8>,
    pub(crate) scheme: Option<String>,
    pub(crate) max_links: Option<usize>,
    pub(crate) upload_kbps: Option<u32>,
    pub(crate) leaf: bool,
    pub(crate) private: bool,
    pub(crate) has_channels: bool,
}

/// A pose, in the core's axes.
#[derive(Deserialize)]
pub(crate) struct GivenPose {
    position: [f64; 3],
    velocity: Option<[f64; 3]>,
    rotation: [f32; 4],
    state: Vec<u8>,
}

impl From<GivenPose> for Pose {
    fn from(GivenPose { position, velocity, rotation, state }: GivenPose) -> Self {
        Self { position, velocity, rotation, state }
    }
}
