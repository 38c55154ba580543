//! Finds the points near a point.

use super::cover::{Point, within};

/// Points sorted into squares as wide as the distance of interest.
pub(super) struct Grid {
    reach: f64,
    entries: Vec<((i64, i64), Point)>,
}

impl Grid {
    /// O(n log n).
    pub fn new(points: &[Point], reach: f64) -> Self {
        let mut entries: Vec<_> =
            points.iter().map(|&point| (square(point, reach), point)).collect();
        entries.sort_unstable_by_key(|entry| entry.0);
        Self { reach, entries }
    }

    /// The points within reach of `centre`, itself included if it is one of them.
    pub fn near(&self, centre: Point) -> impl Iterator<Item = Point> {
        let (column, row) = square(centre, self.reach);
        // The middle column comes first, since callers stop as soon as they have seen enough.
        [column, column - 1, column + 1]
            .into_iter()
            .flat_map(move |column| {
                let first = self.entries.partition_point(|entry| entry.0 < (column, row - 1));
                self.entries[first..].iter().take_while(move |entry| entry.0 <= (column, row + 1))
            })
            .map(|entry| entry.1)
            .filter(move |&point| within(centre, point, self.reach))
    }
}

fn square(point: Point, reach: f64) -> (i64, i64) {
    /// Keeps a point that is exactly in reach in an adjacent square, despite rounding.
    const MARGIN: f64 = 1.001;
    let [column, row] = point.map(|value| (value / (reach * MARGIN)).floor() as i64);
    (column, row)
}
