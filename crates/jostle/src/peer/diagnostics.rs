//! A look inside a peer, for maps and for finding out why it does not see someone.

use std::net::SocketAddr;
use std::time::Duration;

use jostle_core::peer::{Insight, LinkInsight};

use super::VisitId;

/// What a peer makes of its surroundings.
#[derive(Debug, Clone)]
pub struct Diagnostics {
    cell: Vec<[f64; 2]>,
    links: Vec<Link>,
    lag: Duration,
    websocket_error: Option<String>,
}

impl Diagnostics {
    pub(super) fn from_core(
        insight: Insight,
        lag: Duration,
        websocket_error: Option<String>,
    ) -> Self {
        Self {
            cell: insight.cell.into_iter().map(|corner| [corner.x, corner.y]).collect(),
            links: insight.links.into_iter().map(Link).collect(),
            lag,
            websocket_error,
        }
    }

    /// The corners, in order, of its Voronoi cell among its links: the ground that is nearer to it
    /// than to them, cut off at the view distance. There are none before the first login.
    ///
    /// A corner is `[x, z]` with [`Up::Y`](crate::Up::Y), and `[x, y]` with [`Up::Z`](crate::Up::Z).
    pub fn cell(&self) -> &[[f64; 2]] {
        &self.cell
    }

    /// Its links to other peers.
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// How overdue its next tick is. This is near zero unless the process is short of CPU.
    pub fn lag(&self) -> Duration {
        self.lag
    }

    /// Why the latest WebSocket to the backbone failed, if one has. One is opened only where UDP
    /// gets no answer.
    pub fn websocket_error(&self) -> Option<&str> {
        self.websocket_error.as_deref()
    }
}

/// A connection to another peer.
#[derive(Debug, Clone)]
pub struct Link(LinkInsight);

impl Link {
    /// Who is at the other end.
    pub fn peer(&self) -> VisitId {
        VisitId(self.0.peer)
    }

    /// Where its datagrams go, unless a neighbour or the backbone forwards them, or a data channel
    /// carries them.
    pub fn address(&self) -> Option<SocketAddr> {
        self.0.path.address()?.udp()
    }

    /// Whether it goes directly to a browser, over a WebRTC data channel.
    pub fn is_webrtc(&self) -> bool {
        self.0.path.is_channel()
    }

    /// Whether its handshake has finished.
    pub fn is_open(&self) -> bool {
        self.0.open
    }

    /// Whether the other end borders this peer's cell, and so is a Delaunay neighbour.
    pub fn is_neighbour(&self) -> bool {
        self.0.neighbour
    }
}
