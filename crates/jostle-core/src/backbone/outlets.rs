//! The ways out of a backbone: its links to peers and, in a federation, the bus to the other nodes.

use super::federation::Bus;
use crate::replication::Links;

pub(super) struct Outlets {
    pub(super) links: Links,
    pub(super) bus: Option<Bus>,
}
