//! The view's places, laid out so that testing all of them against one cell is a few vector loops.

use super::delivery::RECENT;
use crate::Time;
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

/// Where an avatar stands for one link: a set of the flags below.
pub(super) type Standing = u32;
/// It is in the link's range.
pub(super) const NEAR: Standing = 1;
/// It is in range, or has lately changed course just outside, where the link may still believe the
/// record before; and it is in this peer's cell.
pub(super) const OWED: Standing = 2;

/// Offsets from the peer, by entry in the view; NaN for an avatar that is not current.
#[derive(Debug, Default)]
pub(super) struct Chart {
    /// Now along both axes; soon along both; and the square of the range within which it is owed.
    columns: [Vec<f32>; 5],
    standings: Vec<Standing>,
}

impl Chart {
    pub(super) fn redraw(&mut self, now: Time, view: &View) {
        self.columns.iter_mut().for_each(Vec::clear);
        view.iter().for_each(|(entry, known)| self.plot(now, view, entry, known));
    }

    pub(super) fn plot(&mut self, now: Time, view: &View, entry: Entry, known: &Known) {
        let [x, y, soon_x, soon_y] =
            if known.is_current() { offsets(view, &known.place) } else { [f32::NAN; 4] };
        let range = if known.is_speaker() {
            f64::INFINITY
        } else if now - known.changed < RECENT {
            view.range.update + known.swerve
        } else {
            view.range.offer
        };
        let values = [x, y, soon_x, soon_y, (range * range) as f32];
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
        let [xs, ys, soon_xs, soon_ys, reaches] = &self.columns;
        let [x0, y0, x1, y1] = offsets(view, receiver);
        let square = |x: f32, y: f32| x * x + y * y;
        let places = xs.iter().zip(ys).zip(soon_xs.iter().zip(soon_ys)).zip(reaches);
        let near = view.range.offer.powi(2) as f32;
        self.standings.clear();
        self.standings.extend(places.map(|(((x, y), (soon_x, soon_y)), &reach)| {
            let (now, soon) = (square(x - x0, y - y0), square(soon_x - x1, soon_y - y1));
            let within = |limit: f32| Standing::from((now <= limit) | (soon <= limit));
            (NEAR * within(if reach == f32::INFINITY { reach } else { near }))
                | (OWED * within(reach))
        }));
        for wall in walls {
            for (standing, (&x, &y)) in self.standings.iter_mut().zip(xs.iter().zip(ys)) {
                *standing &= NEAR | (OWED * Standing::from(wall.admits_at(x, y)));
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
