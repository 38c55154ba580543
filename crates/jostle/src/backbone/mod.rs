//! The server, on real sockets.

mod admission;
mod background;
mod ban_list;
mod builder;
mod connection_limit;
mod error;
mod http;
mod limits;
mod nats;
mod node;
mod pattern;
mod questions;
mod secret;
mod state;
mod text_file;
mod tls;
mod tokens;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use jostle_core::base::TICK;

pub use self::builder::BackboneBuilder;
pub use self::error::StartError;
use self::http::HttpServer;
pub use self::limits::Limits;
pub use self::nats::Nats;
pub use self::secret::SecretKey;
use self::state::AppState;
pub use self::tokens::Tokens;
use crate::{BackboneKey, Traffic};

/// Links give up on a peer sooner than this, so the limit only guards against a bug.
const LONGEST_DRAIN: Duration = Duration::from_secs(3);

/// The server that logs peers in, and serves those whom no other peer carries.
///
/// It speaks to peers over UDP, and serves WebSockets and its HTTP routes on the same address, from
/// threads of its own. It logs through the `tracing` crate. Dropping it frees the port.
/// Peers keep their links meanwhile, and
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
    state: Arc<AppState>,
    _http: HttpServer,
}

impl Backbone {
    /// Where it listens, for both UDP and HTTP.
    pub fn address(&self) -> SocketAddr {
        self.state.node.address()
    }

    /// The key that peers must be given.
    pub fn key(&self) -> BackboneKey {
        self.state.key
    }

    /// What it has sent, received and dropped.
    pub fn traffic(&self) -> Traffic {
        self.state.traffic()
    }

    /// How many spaces and visits it has.
    pub fn census(&self) -> Census {
        Census(self.state.node.look(|node, _| node.core.census()))
    }

    /// Stops taking logins, and tells every peer to look for the next backbone. Returns when they
    /// have heard, in two seconds at most. Their visits go on.
    pub fn drain(&self) {
        self.state.node.act(|node, now| node.core.drain(now));
        let deadline = Instant::now() + LONGEST_DRAIN;
        while !self.state.node.look(|node, _| node.core.is_drained()) && Instant::now() < deadline {
            thread::sleep(TICK);
        }
    }
}

impl Drop for Backbone {
    fn drop(&mut self) {
        self.state.node.close();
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
