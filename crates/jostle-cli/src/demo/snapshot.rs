//! The crowd at one instant, as the page gets it. `page/feed.js` has the same types.

use std::collections::HashMap;

use jostle::{Peer, VisitId};
use serde::Serialize;

use super::stage::{Rates, Scene, Stage};

/// A point on the ground, in metres.
type Point = [f64; 2];

#[derive(Serialize)]
pub struct Snapshot<'a> {
    scene: &'a Scene,
    time: f64,
    /// Whether the machine has lately failed to keep time.
    behind: bool,
    avatars: Vec<Avatar<'a>>,
    /// The selected avatar's cell and what it sees, if it is online.
    sight: Option<Sight>,
    rates: Vec<Rates>,
}

#[derive(Serialize)]
struct Avatar<'a> {
    /// Its visit's id.
    id: u64,
    /// The trace's id for it.
    name: &'a str,
    at: Point,
    reporting: bool,
    /// Where its view comes from, in words.
    standing: String,
    is_carrier: bool,
    /// Its carrier, as a place in the list of avatars.
    carrier: Option<usize>,
    /// Its open links to Delaunay neighbours, as places in the list of avatars.
    neighbours: Vec<usize>,
    /// The rest of its open links.
    other_links: Vec<usize>,
}

#[derive(Serialize)]
struct Sight {
    of: u64,
    cell: Vec<Point>,
    sees: Vec<Seen>,
}

#[derive(Serialize)]
struct Seen {
    /// Where the observer shows it.
    at: Point,
    first_hand: bool,
}

impl<'a> Snapshot<'a> {
    /// Asks every peer about itself, and the `selected` one also whom it sees.
    pub fn take(stage: &'a Stage, selected: Option<u64>) -> Self {
        let live = stage.live();
        let peers = || live.crowd.players().map(|(_, player)| &player.peer);
        let places: HashMap<VisitId, usize> = peers().map(Peer::id).zip(0..).collect();
        let avatars = live.crowd.players().map(|(visit, player)| {
            let (diagnostics, standing) = (player.peer.diagnostics(), player.peer.standing());
            let links = |neighbours: bool| {
                let open = diagnostics.links().iter().filter(|link| link.is_open());
                let wanted = open.filter(|link| link.is_neighbour() == neighbours);
                wanted.filter_map(|link| places.get(&link.peer()).copied()).collect()
            };
            Avatar {
                id: player.peer.id().to_bits(),
                name: &stage.names[visit],
                at: point(&player.position),
                reporting: player.peer.is_reporting(),
                standing: standing.to_string(),
                is_carrier: standing.listeners().is_some(),
                carrier: standing.carrier().and_then(|carrier| places.get(&carrier).copied()),
                neighbours: links(true),
                other_links: links(false),
            }
        });
        Self {
            scene: &stage.scene,
            time: live.time,
            behind: live.is_behind(),
            avatars: avatars.collect(),
            sight: peers().find(|peer| Some(peer.id().to_bits()) == selected).map(Sight::of),
            rates: live.rates.iter().copied().collect(),
        }
    }
}

impl Sight {
    fn of(peer: &Peer) -> Self {
        let sees = peer.nearby().into_iter().map(|avatar| Seen {
            at: point(&avatar.position()),
            first_hand: avatar.is_first_hand(),
        });
        let cell = peer.diagnostics().cell().iter().map(|corner| point(corner)).collect();
        Self { of: peer.id().to_bits(), cell, sees: sees.collect() }
    }
}

/// The ground coordinates, to the centimetre, which keeps the JSON short.
fn point(position: &[f64]) -> Point {
    [position[0], position[1]].map(|metres| (metres * 100.0).round() / 100.0)
}
