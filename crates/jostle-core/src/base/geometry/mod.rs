//! The ground plane: points, Voronoi cells and the conditions for cover.

mod arcs;
mod cell;
mod point;

pub use self::arcs::{Disc, covered_by_arcs};
pub use self::cell::Cell;
pub use self::point::Point;

/// HyperVerse's two tests for whether a peer is covered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    /// The neighbours' discs cover the whole rim of the peer's disc.
    Sufficient,
    /// No disc fits against the peer's without touching a neighbour's.
    Necessary,
}

impl Condition {
    /// Whether a peer at `centre` is covered by `others`, all with AoI radius `radius`.
    ///
    /// Both conditions come down to how far the peer's Voronoi cell reaches.
    pub fn holds(self, centre: Point, others: &[Point], radius: f64) -> bool {
        let in_view = |other: &Point| centre.distance(*other) <= 2.0 * radius;
        let neighbours: Vec<Point> = others.iter().copied().filter(in_view).collect();
        let reach = Cell::among(centre, &neighbours).reach();
        match self {
            Self::Sufficient => reach <= radius,
            Self::Necessary => reach <= 2.0 * radius,
        }
    }
}
