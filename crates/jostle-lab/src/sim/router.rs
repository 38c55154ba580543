//! What stands between a machine and the simulated internet.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::Serialize;

/// A NAT forgets a correspondent after this long without traffic: the least that is common.
const MAPPING_LIFETIME: Duration = Duration::from_secs(30);
/// The port of every machine's socket.
pub(super) const PORT: u16 = 40_000;
/// Every machine behind a router has this address there.
const INSIDE: Ipv4Addr = Ipv4Addr::new(192, 168, 1, 2);

/// Which routers the peers have.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Nat {
    /// None.
    #[default]
    Open,
    /// A model: a quarter have none, 60% a port-restricted NAT, and 15% a symmetric one.
    Typical,
}

impl Nat {
    /// The router of a peer whose random `draw` is from 0 to 1.
    pub(super) fn router(self, draw: f64) -> RouterKind {
        match self {
            Self::Typical if draw >= 0.85 => RouterKind::Symmetric,
            Self::Typical if draw >= 0.25 => RouterKind::PortRestricted,
            _ => RouterKind::Open,
        }
    }
}

/// What a router does to UDP.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RouterKind {
    /// Nothing: the machine has a public address.
    Open,
    /// It shows everyone the same port, and lets in only those whom the machine has sent to.
    PortRestricted,
    /// The same, but it shows each correspondent another port.
    Symmetric,
    /// It drops it all. A WebSocket to the backbone gets through.
    UdpBlocked,
}

#[derive(Debug)]
pub(super) struct Router {
    kind: RouterKind,
    /// For each correspondent, the port that it is shown and when that was last used.
    mappings: FxHashMap<SocketAddr, (u16, Duration)>,
    /// How many mappings have been made.
    made: u16,
}

impl Router {
    pub(super) fn new(kind: RouterKind) -> Self {
        Self { kind, mappings: FxHashMap::default(), made: 0 }
    }

    pub(super) fn kind(&self) -> RouterKind {
        self.kind
    }

    /// The address by which a machine knows itself, when the world knows it by `public`.
    pub(super) fn inside(&self, public: Ipv4Addr) -> SocketAddr {
        (if self.kind == RouterKind::Open { public } else { INSIDE }, PORT).into()
    }

    /// The port from which a datagram for `to` leaves, if it does.
    pub(super) fn lets_out(&mut self, now: Duration, to: SocketAddr) -> Option<u16> {
        let port = match (self.kind, self.live_port(now, to)) {
            (RouterKind::Open, _) => return Some(PORT),
            (RouterKind::UdpBlocked, _) => return None,
            (_, Some(port)) => port,
            (kind, None) => {
                self.mappings.retain(|_, (_, used)| now - *used < MAPPING_LIFETIME);
                self.made = (self.made + 1) % (PORT / 2);
                if kind == RouterKind::Symmetric { PORT + 1 + self.made } else { PORT }
            }
        };
        self.mappings.insert(to, (port, now));
        Some(port)
    }

    /// Whether a datagram for `port` gets in.
    pub(super) fn lets_in(&self, now: Duration, from: SocketAddr, port: u16) -> bool {
        self.kind == RouterKind::Open || self.live_port(now, from) == Some(port)
    }

    fn live_port(&self, now: Duration, other: SocketAddr) -> Option<u16> {
        let &(port, used) = self.mappings.get(&other)?;
        (now - used < MAPPING_LIFETIME).then_some(port)
    }
}
