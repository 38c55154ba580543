//! The neighbourhood table: the Delaunay neighbours, each with the two that stand next to it.

use std::f64::consts::TAU;
use std::time::Duration;

use crate::base::{Cell, IdMap, Point, Time, VisitId};
use crate::connectivity::Parts;
use crate::replication::Known;
use crate::schemes::invites::PendingInvites;
use crate::schemes::strategy::{Action, Actions};

/// What a heartbeat said holds for this long: until the next slow one is clearly late.
const HEARTBEAT_HOLDS: Duration = Duration::from_millis(1500);

/// A peer, and where it stood at the last plan.
#[derive(Debug, Clone, Copy)]
pub(super) struct Node {
    pub(super) id: VisitId,
    pub(super) point: Point,
}

/// A link that either end takes for an edge of the triangulation.
#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    pub(super) node: Node,
    /// Whether this end does.
    pub(super) is_neighbour: bool,
    /// The neighbours clockwise and anticlockwise of it, which it should be linked to as well.
    pub(super) flanks: [Option<Node>; 2],
}

#[derive(Debug, Default)]
pub(super) struct Table {
    centre: Point,
    rows: Vec<Row>,
    /// When each link last said that it takes this peer for a neighbour.
    needed_by: IdMap<Time>,
    invites: PendingInvites,
}

impl Table {
    /// Where the peer itself stood at the last plan.
    pub(super) fn centre(&self) -> Point {
        self.centre
    }

    pub(super) fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub(super) fn note_needed_by(&mut self, now: Time, id: VisitId) {
        self.needed_by.insert(id, now);
    }

    /// Whether no neighbour is farther along the second axis. That holds for one peer in an overlay.
    pub(super) fn is_topmost(&self) -> bool {
        self.rows.iter().all(|row| row.node.point.y < self.centre.y)
    }

    /// Asks for the links that are missing, and fills in the table from those that there are.
    /// Returns whether the neighbourhood is unstable: the peer has moved, or its neighbours changed.
    pub(super) fn plan(&mut self, parts: &Parts, actions: &mut Actions) -> bool {
        let (now, centre) = (parts.now, parts.own.place(parts.now).now);
        self.needed_by.retain(|_, &mut said| now - said < HEARTBEAT_HOLDS);

        let heard_of = parts.view.iter().map(|(_, known)| known);
        let believed = heard_of.filter(|known| known.linked || now - known.heard < HEARTBEAT_HOLDS);
        let wanted = ring(centre, &nodes(believed));
        self.invites.invite(parts, wanted.iter().map(|node| node.id), actions);

        let linked = nodes(parts.linked().map(|(_, known)| known));
        let neighbours = ring(centre, &linked);
        let row = |&node: &Node| {
            let is_neighbour = neighbours.iter().any(|neighbour| neighbour.id == node.id);
            (is_neighbour || self.needed_by.contains_key(&node.id)).then(|| Row {
                node,
                is_neighbour,
                flanks: flanks(centre, &neighbours, node),
            })
        };
        let rows: Vec<Row> = linked.iter().filter_map(row).collect();

        let entry = |row: &Row| (row.node.id, row.is_neighbour);
        let unstable =
            centre != self.centre || !rows.iter().map(entry).eq(self.rows.iter().map(entry));
        (self.centre, self.rows) = (centre, rows);
        unstable
    }

    /// Closes the links that neither end takes for an edge.
    pub(super) fn drop_other_links(&self, parts: &Parts, actions: &mut Actions) {
        let is_edge = |id: VisitId| {
            self.needed_by.contains_key(&id) || self.rows.iter().any(|row| row.node.id == id)
        };
        let spare = parts.linked().filter(|(_, known)| !is_edge(known.record.id));
        spare.for_each(|(_, known)| actions.push(Action::Close(known.record.id)));
    }
}

fn nodes<'a>(avatars: impl Iterator<Item = &'a Known>) -> Vec<Node> {
    let present = avatars.filter(|known| !known.record.is_ending());
    present.map(|known| Node { id: known.record.id, point: known.place.now }).collect()
}

/// The Delaunay neighbours of `centre` among `nodes`.
fn ring(centre: Point, nodes: &[Node]) -> Vec<Node> {
    let points: Vec<Point> = nodes.iter().map(|node| node.point).collect();
    Cell::among(centre, &points).neighbours().map(|index| nodes[index]).collect()
}

/// The first of `neighbours` on either hand of `node`, within half a turn around `centre`.
fn flanks(centre: Point, neighbours: &[Node], node: Node) -> [Option<Node>; 2] {
    [-1.0, 1.0].map(|sense: f64| {
        let turn = |other: &Node| {
            (sense * (node.point - centre).angle_to(other.point - centre)).rem_euclid(TAU)
        };
        let others = neighbours.iter().filter(|other| other.id != node.id);
        let first = others.min_by(|a, b| turn(a).total_cmp(&turn(b)));
        first.filter(|first| turn(first) < TAU / 2.0).copied()
    })
}
