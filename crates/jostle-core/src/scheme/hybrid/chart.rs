//! The view's places, laid out so that testing all of them against one cell is a few vector loops.

use crate::geometry::Point;
use crate::peer::{Entry, Known, View};
use crate::range::Place;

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
        self.admits_at(x, y)
    }

    fn admits_at(&self, x: f32, y: f32) -> bool {
        x * self.normal[0] + y * self.normal[1] <= self.limit
    }
}

/// Where an avatar stands for one link.
pub(super) type Standing = u32;
/// Out of its range, or not there at all.
pub(super) const BEYOND: Standing = 0;
/// In its range, and in this peer's cell. Any other value is in range, but another link's business.
pub(super) const OWED: Standing = 2;

/// Offsets from the peer, by entry in the view; NaN for an avatar that is not current.
#[derive(Debug, Default)]
pub(super) struct Chart {
    /// Now along both axes, then soon along both.
    columns: [Vec<f32>; 4],
    standings: Vec<Standing>,
}

impl Chart {
    pub(super) fn redraw(&mut self, view: &View) {
        self.columns.iter_mut().for_each(Vec::clear);
        view.iter().for_each(|(entry, known)| self.plot(view, entry, known));
    }

    pub(super) fn plot(&mut self, view: &View, entry: Entry, known: &Known) {
        let values = if known.is_current() { offsets(view, &known.place) } else { [f32::NAN; 4] };
        for (column, value) in self.columns.iter_mut().zip(values) {
            column.resize(column.len().max(entry + 1), f32::NAN);
            column[entry] = value;
        }
    }

    /// Every avatar's standing for a link at `receiver`, whose cell has these `walls`.
    pub(super) fn standings(
        &mut self,
        view: &View,
        receiver: &Place,
        walls: &[Wall],
    ) -> &[Standing] {
        let [xs, ys, soon_xs, soon_ys] = &self.columns;
        let ([x0, y0, x1, y1], reach) = (offsets(view, receiver), view.range.offer.powi(2) as f32);
        let near = |x: f32, y: f32| x * x + y * y <= reach;
        let places = xs.iter().zip(ys).zip(soon_xs.iter().zip(soon_ys));
        let in_range =
            places.map(|((x, y), (sx, sy))| near(x - x0, y - y0) | near(sx - x1, sy - y1));
        self.standings.clear();
        self.standings.extend(in_range.map(|in_range| OWED * Standing::from(in_range)));
        for wall in walls {
            for (standing, (&x, &y)) in self.standings.iter_mut().zip(xs.iter().zip(ys)) {
                *standing |= *standing >> 1 & Standing::from(!wall.admits_at(x, y));
            }
        }
        &self.standings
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
