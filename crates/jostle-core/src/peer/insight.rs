//! A look inside a peer, for maps and for finding out why it does not see someone.

use std::net::SocketAddr;

use super::Peer;
use crate::VisitId;
use crate::geometry::{Cell, Point};

/// What a peer makes of its surroundings.
#[derive(Debug, Clone)]
pub struct Insight {
    /// Its Voronoi cell among its links, cut off at the view distance; empty before it has logged in.
    pub cell: Vec<Point>,
    /// Its links to other peers.
    pub links: Vec<LinkInsight>,
}

/// One of a peer's links.
#[derive(Debug, Clone, Copy)]
pub struct LinkInsight {
    /// Who is at the other end.
    pub peer: VisitId,
    /// Where its datagrams go.
    pub address: SocketAddr,
    /// Whether its handshake has finished.
    pub open: bool,
    /// Whether the other end borders the peer's cell.
    pub neighbour: bool,
}

impl Peer {
    /// Its cell and its links, as of the last survey.
    pub fn insight(&self) -> Insight {
        let (parts, view) = (&self.parts, &self.parts.view);
        let relied_on = parts.linked().filter(|(_, known)| !known.record.leaf);
        let (slots, points): (Vec<_>, Vec<_>) =
            relied_on.map(|(slot, known)| (slot, known.place.now)).unzip();
        let cell = Cell::among(view.centre.now, &points);
        let links = parts.links.peers().map(|(slot, link)| LinkInsight {
            peer: link.peer(),
            address: link.address(),
            open: link.is_open(),
            neighbour: cell.neighbours().any(|neighbour| slots[neighbour] == slot),
        });
        let outline = self.view_distance().map(|limit| cell.outline(limit));
        Insight { cell: outline.unwrap_or_default(), links: links.collect() }
    }
}
