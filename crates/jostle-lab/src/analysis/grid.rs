//! Finds the points near a point.

use super::point::{Point, within};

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

    /// The points within reach of `centre` that are `wanted`, itself included if it is one of them.
    /// `wanted` is asked first, so the search is fastest when it seldom holds.
    pub fn near(
        &self,
        centre: Point,
        wanted: impl Fn(Point) -> bool,
    ) -> impl Iterator<Item = Point> {
        let (column, row) = square(centre, self.reach);
        // The middle column comes first, since a caller may stop at the first point.
        [column, column - 1, column + 1]
            .into_iter()
            .flat_map(move |column| {
                let before = |row| self.entries.partition_point(|entry| entry.0 < (column, row));
                &self.entries[before(row - 1)..before(row + 2)]
            })
            .map(|entry| entry.1)
            .filter(move |&point| wanted(point) && within(centre, point, self.reach))
    }
}

/// The cast rounds towards zero, which only makes the squares along the axes twice as wide.
fn square([x, y]: Point, reach: f64) -> (i64, i64) {
    /// Keeps a point that is exactly in reach in an adjacent square, despite rounding.
    const MARGIN: f64 = 1.001;
    ((x / (reach * MARGIN)) as i64, (y / (reach * MARGIN)) as i64)
}
