//! The machines on the simulated network, and their addresses.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use super::router::PORT;

/// A machine on the simulated network. Peers are numbered as they join.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Host(pub usize);

impl Host {
    /// The backbone's machine.
    pub const BACKBONE: Self = Self(0xff_fffe);
    /// The most nodes of a federation.
    pub const MAX_NODES: usize = 16;
    /// Public addresses come from a block that the real internet reserves.
    const NETWORK: u32 = 240 << 24;

    /// The machine of the backbone's `n`th node, of which [`BACKBONE`](Self::BACKBONE) is the first.
    pub fn node(n: usize) -> Self {
        Self(Self::BACKBONE.0 - n % Self::MAX_NODES)
    }

    pub(super) fn is_node(self) -> bool {
        self.0 > Self::BACKBONE.0 - Self::MAX_NODES
    }

    /// Its address until it is [renumbered](super::FaultKind::Renumbered).
    pub fn address(self) -> SocketAddr {
        (self.ip(0), PORT).into()
    }

    pub(super) fn ip(self, renumberings: u32) -> Ipv4Addr {
        Ipv4Addr::from_bits(Self::NETWORK + ((renumberings % 8) << 24) + self.0 as u32)
    }

    /// The host that has, or has had, this address.
    pub(super) fn at(address: IpAddr) -> Option<Self> {
        let IpAddr::V4(address) = address else { return None };
        address.to_bits().checked_sub(Self::NETWORK).map(|number| Self(number as usize & 0xff_ffff))
    }
}
