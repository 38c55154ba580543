//! The view's places, laid out so that testing all of them against one cell is a few vector loops.

use std::iter;
use std::time::Duration;

use wide::f32x8;

use crate::base::{Point, Time};
use crate::replication::{Entry, Known, Place, View};

/// For this long, a link that takes over a cell is told who left it or turned at its edge: longer
/// than it takes to find that the last one has crashed.
pub(super) const RECENT: Duration = Duration::from_secs(4);

/// A half-plane around the peer: the offsets `p` with `p.dot(normal) <= limit`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Wall {
    normal: [f32; 2],
    limit: f32,
}

impl Wall {
    /// The side nearer to the peer than to a rival at `offset` from it.
    pub(super) fn against(offset: Point) -> Self {
        Self { normal: narrow(offset), limit: (offset.dot(offset) / 2.0) as f32 }
    }

    pub(super) fn admits(&self, offset: Point) -> bool {
        let [x, y] = narrow(offset);
        x * self.normal[0] + y * self.normal[1] <= self.limit
    }
}

/// How many avatars are tested at once.
const LANES: usize = 8;

/// Some of the entries of one block.
#[derive(Debug, Clone, Copy)]
pub(super) struct Entries {
    first: Entry,
    bits: u32,
}

impl Entries {
    pub(super) fn contains(self, entry: Entry) -> bool {
        self.bits >> (entry - self.first) & 1 == 1
    }

    /// Each of the block's items in a table by entry, with whether it is one of these. Unlike
    /// iterating over them, this has no branch that cannot be foreseen.
    pub(super) fn mark<T>(self, table: &mut [T]) -> impl Iterator<Item = (&mut T, bool)> {
        let block = table.iter_mut().skip(self.first).take(LANES);
        block.zip(0..).map(move |(item, lane)| (item, self.bits >> lane & 1 == 1))
    }
}

impl Iterator for Entries {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        let lane = (self.bits != 0).then(|| self.bits.trailing_zeros())?;
        self.bits &= self.bits - 1;
        Some(self.first + lane as usize)
    }
}

/// Where the avatars of one block stand for one link.
pub(super) struct Standings {
    /// Those beyond the link's range.
    pub(super) far: Entries,
    /// Those in this peer's cell that are in range, or that have lately changed course just outside
    /// it, where the link may still believe the record before.
    pub(super) owed: Entries,
}

/// Offsets from the peer, now and soon; NaN for an avatar that is not current.
#[derive(Debug, Clone, Copy)]
struct Block {
    offsets: [[f32; LANES]; 4],
    /// The square of the range within which each is owed.
    reaches: [f32; LANES],
}

/// A block for every so many entries in the view.
#[derive(Debug, Default)]
pub(super) struct Chart(Vec<Block>);

impl Chart {
    pub(super) fn redraw(&mut self, now: Time, view: &View) {
        self.0.clear();
        view.iter().for_each(|(entry, known)| self.plot(now, view, entry, known));
    }

    pub(super) fn plot(&mut self, now: Time, view: &View, entry: Entry, known: &Known) {
        let offsets = if known.is_current() { offsets(view, &known.place) } else { [f32::NAN; 4] };
        let range = if known.is_speaker() {
            f64::INFINITY
        } else if now < known.changed + RECENT {
            view.range.update + known.swerve
        } else {
            view.range.offer
        };
        if entry / LANES >= self.0.len() {
            let blank = Block { offsets: [[f32::NAN; LANES]; 4], reaches: [f32::NAN; LANES] };
            self.0.resize(entry / LANES + 1, blank);
        }
        let (block, lane) = (&mut self.0[entry / LANES], entry % LANES);
        iter::zip(&mut block.offsets, offsets).for_each(|(column, offset)| column[lane] = offset);
        block.reaches[lane] = (range * range) as f32;
    }

    /// Every avatar's standing for a link at `receiver`, whose cell has these `walls`.
    pub(super) fn standings(
        &self,
        view: &View,
        receiver: &Place,
        walls: &[Wall],
    ) -> impl Iterator<Item = Standings> {
        let [x0, y0, x1, y1] = offsets(view, receiver).map(f32x8::splat);
        let [range, unlimited] = [view.range.offer.powi(2) as f32, f32::INFINITY].map(f32x8::splat);
        let square = |x: f32x8, y: f32x8| x * x + y * y;
        self.0.iter().enumerate().map(move |(index, block)| {
            let ([x, y, soon_x, soon_y], reach) =
                (block.offsets.map(f32x8::from_array), f32x8::from_array(block.reaches));
            let (now, soon) = (square(x - x0, y - y0), square(soon_x - x1, soon_y - y1));
            let within = |limit: f32x8| now.simd_le(limit) | soon.simd_le(limit);
            let near = within(range) | within(reach) & reach.simd_eq(unlimited);
            let owed = walls.iter().fold(within(reach), |owed, Wall { normal, limit }| {
                owed & (x * normal[0] + y * normal[1]).simd_le(f32x8::splat(*limit))
            });
            let entries = |mask: f32x8| Entries { first: index * LANES, bits: mask.to_bitmask() };
            Standings { far: entries(!near), owed: entries(owed) }
        })
    }
}

fn offsets(view: &View, place: &Place) -> [f32; 4] {
    let ([x, y], [soon_x, soon_y]) =
        (narrow(place.now - view.centre.now), narrow(place.soon - view.centre.now));
    [x, y, soon_x, soon_y]
}

/// Single precision keeps a millimetre shift apart from the next, at the distances of a view.
fn narrow(offset: Point) -> [f32; 2] {
    [offset.x as f32, offset.y as f32]
}
