//! The server, on real sockets.

mod builder;
mod http;
mod metrics;

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use jostle_core::wire::Address;
use jostle_core::{Time, Transmit};

pub use self::builder::{BackboneBuilder, StartError};
use self::http::HttpServer;
use crate::Traffic;
use crate::net::{Endpoint, Machine};

type Node = Endpoint<jostle_core::Backbone>;

/// The server that logs peers in, and tracks those whom their neighbours do not cover.
///
/// It speaks to peers over UDP, and serves `/healthz` and `/metrics` over HTTP on the same address,
/// from threads of its own. Dropping it frees the port. Peers keep their links meanwhile, and
/// return by themselves to the next backbone at that address.
///
/// ```
/// use jostle::{Backbone, Peer, Up};
///
/// let backbone = Backbone::development("127.0.0.1:0").view_distance(50.0).start()?;
/// let peer = Peer::builder(backbone.address(), Up::Y).join([0.0, 0.0, 0.0])?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "dropping a backbone stops it"]
pub struct Backbone {
    node: Arc<Node>,
    _http: HttpServer,
}

impl Backbone {
    /// Prepares a backbone on `address` that admits anyone to any space, and whose key is no
    /// secret. Port 0 takes any free port.
    pub fn development(address: impl ToString) -> BackboneBuilder {
        BackboneBuilder::new(address.to_string())
    }

    /// Where it listens, for both UDP and HTTP.
    pub fn address(&self) -> SocketAddr {
        self.node.address()
    }

    /// What it has sent, received and dropped over UDP.
    pub fn traffic(&self) -> Traffic {
        traffic(&self.node)
    }

    /// How many spaces and visits it has.
    pub fn census(&self) -> Census {
        census(&self.node)
    }
}

impl Drop for Backbone {
    fn drop(&mut self) {
        self.node.close();
    }
}

impl fmt::Debug for Backbone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backbone").field("address", &self.address()).finish_non_exhaustive()
    }
}

/// How many spaces and visits a backbone has at one instant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Census(jostle_core::backbone::Census);

impl Census {
    /// Spaces with someone in them.
    pub fn spaces(&self) -> usize {
        self.0.spaces
    }

    /// Visits in all spaces.
    pub fn visits(&self) -> usize {
        self.0.visits
    }

    /// Visits that send it their positions.
    pub fn reporting(&self) -> usize {
        self.0.reporting
    }
}

fn traffic(node: &Node) -> Traffic {
    Traffic { counters: node.look(|core, _| core.traffic()), ..Traffic::default() }
}

fn census(node: &Node) -> Census {
    Census(node.look(|core, _| core.census()))
}

impl Machine for jostle_core::Backbone {
    fn handle_datagram(&mut self, now: Time, from: Address, bytes: &[u8]) {
        self.handle_datagram(now, from, bytes);
    }

    fn handle_timeout(&mut self, now: Time) {
        self.handle_timeout(now);
    }

    fn poll_timeout(&self) -> Option<Time> {
        Some(self.poll_timeout())
    }

    fn poll_transmit(&mut self) -> Option<Transmit> {
        self.poll_transmit()
    }
}
