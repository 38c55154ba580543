//! The ground, cut into tiles: which a node listens to, and whose a point is.

use std::net::SocketAddr;
use std::time::Duration;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::bus::Bus;
use super::note::{Note, SpaceKey, SpaceNote, Tile, Topic};
use super::ownership::Block;
use crate::base::{Point, Time};
use crate::replication::Range;

/// A node listens this far around each reporting member, as a share of the range of updates. A tile
/// is twice as wide, so that is at most four of them; or nine, with a leash.
const EARSHOT: f64 = 1.25;
/// The side of a block, in tiles. Larger blocks have less border, and smaller ones share out a
/// world more evenly.
const BLOCK_TILES: i32 = 3;
/// A peer is redirected only when it is this far inside another node's ground, as a share of a tile.
const HYSTERESIS: f64 = 0.1;
/// A tile is listened to for this long after it was last needed.
const LINGER: Duration = Duration::from_secs(5);

/// One space's tiles.
#[derive(Debug)]
pub(in crate::backbone) struct TileSubscriptions {
    space: SpaceKey,
    side: f64,
    /// When each was last needed.
    watched: IndexMap<Tile, Time, FxBuildHasher>,
}

impl TileSubscriptions {
    pub(in crate::backbone) fn new(space: SpaceKey, range: Range) -> Self {
        Self { space, side: 2.0 * EARSHOT * range.update, watched: IndexMap::default() }
    }

    pub(in crate::backbone) fn tile(&self, point: Point) -> Tile {
        Tile((point.x / self.side).floor() as i32, (point.y / self.side).floor() as i32)
    }

    /// The tiles under the corners of a square around `point`.
    fn around(&self, point: Point, reach: f64) -> [Tile; 4] {
        [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)]
            .map(|(x, y)| self.tile(point + Point::new(x, y) * reach))
    }

    pub(in crate::backbone) fn is_watched(&self, point: Point) -> bool {
        self.watched.contains_key(&self.tile(point))
    }

    /// Makes sure of hearing whoever is near `point`, or up to `farther` beyond that.
    pub(in crate::backbone) fn watch(
        &mut self,
        now: Time,
        bus: &mut Bus,
        point: Point,
        farther: f64,
    ) {
        let [Tile(left, bottom), .., Tile(right, top)] =
            self.around(point, self.side / 2.0 + farther);
        for tile in (left..=right).flat_map(|x| (bottom..=top).map(move |y| Tile(x, y))) {
            if self.watched.insert(tile, now).is_none() {
                bus.subscribe(Topic::Tile(self.space, tile));
                bus.tell(
                    Topic::Tile(self.space, tile),
                    &Note::Space(self.space, SpaceNote::Watch(Some(tile))),
                );
            }
        }
    }

    /// Stops listening to the tiles that have not been needed for a while.
    pub(in crate::backbone) fn tidy(&mut self, now: Time, bus: &mut Bus) {
        for (tile, _) in self.watched.extract_if(.., |_, needed| now - *needed > LINGER) {
            bus.unsubscribe(Topic::Tile(self.space, tile));
        }
    }

    /// The node to redirect a peer at `point` to, if it is well inside that node's ground.
    pub(in crate::backbone) fn owner(
        &self,
        now: Time,
        bus: &Bus,
        point: Point,
    ) -> Option<SocketAddr> {
        let block = |Tile(x, y)| Block(x.div_euclid(BLOCK_TILES), y.div_euclid(BLOCK_TILES));
        let (here, owner) =
            (block(self.tile(point)), |block| bus.nodes.owner(now, self.space, block));
        let around = self.around(point, HYSTERESIS * self.side).map(block);
        owner(here).filter(|_| around.into_iter().all(|near| near == here || owner(near).is_some()))
    }
}
