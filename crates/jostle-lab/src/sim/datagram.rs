//! A datagram between two machines.

use std::time::Duration;

use jostle_core::wire::Address;

use super::Host;

/// A datagram on its way.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct InFlight {
    pub(super) arrival: Duration,
    pub(super) from: Address,
    pub(super) to: Host,
    /// The address that it was sent to.
    pub(super) at: Address,
    pub(super) bytes: Vec<u8>,
}
