//! Several backbones as one.
//!
//! The nodes talk over a bus with subjects, which the driver provides. They share a key and keep
//! nothing that peers cannot tell them again, so any node can serve any peer.
//!
//! - `tiles` cuts up the ground. A node publishes its reporting members on their tile's subject, and
//!   hears those on the tiles around its own as *remote members*. That alone makes the federation correct.
//! - `nodes` knows who is alive, and `ownership` shares out the tiles. Redirecting peers to the node
//!   that owns theirs only spreads the load.
//! - `note` says what travels, `bus` batches it, and `hearing` acts on it.

mod bus;
mod hearing;
mod nodes;
mod note;
mod ownership;
mod tiles;

pub(super) use self::bus::Bus;
pub use self::bus::BusCommand;
pub use self::nodes::Mismatch;
pub use self::note::NodeId;
pub(super) use self::note::{Note, Relayed, SpaceKey, SpaceNote, Tile, Topic};
pub(super) use self::tiles::TileSubscriptions;
use crate::connectivity::NodeAddress;

/// What makes a backbone one node of a federation.
#[derive(Debug, Clone)]
pub struct FederationConfig {
    /// Where peers reach this node.
    pub node: NodeAddress,
    /// Whatever else the nodes must agree on than their key, in any form that is the same on each.
    pub settings: Vec<u8>,
}
