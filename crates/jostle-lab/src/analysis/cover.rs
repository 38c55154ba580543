//! Who is covered, among all the avatars of one instant.
//!
//! One Delaunay triangulation serves every radius. The corners of a Voronoi cell are the centres of
//! its triangles' circumcircles, so the largest circumradius says how far the cell reaches. That
//! settles the sufficient condition, and nearly always the necessary one. The rest take arcs.

use std::cell::LazyCell;
use std::f64::consts::TAU;

use super::Condition;
use super::grid::Grid;

pub(super) type Point = [f64; 2];

/// Discs are closed. Traces in whole metres meet the boundary exactly, and rounding must not decide.
const CLOSED: f64 = 1e-9;

fn distance_squared(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)
}

fn at_most(squared: f64, length: f64) -> bool {
    squared <= length * length * (1.0 + CLOSED)
}

pub(super) fn within(a: Point, b: Point, reach: f64) -> bool {
    at_most(distance_squared(a, b), reach)
}

pub(super) fn triangulate(points: &[Point]) -> delaunator::Triangulation {
    delaunator::triangulate(
        &points
            .iter()
            .map(|&[x, y]| delaunator::Point { x, y })
            .collect::<Vec<_>>(),
    )
}

/// The extent of one Voronoi cell, in squared metres.
#[derive(Clone, Copy, Default)]
struct Cell {
    farthest_corner: f64,
    farthest_neighbour: f64,
}

/// The Voronoi cells of a crowd.
pub(super) struct Crowd {
    /// The distinct positions, since avatars on one point do not cover each other.
    sites: Vec<Point>,
    site_of: Vec<usize>,
    cells: Vec<Cell>,
}

impl Crowd {
    /// O(n log n).
    pub fn new(points: &[Point]) -> Self {
        let mut order: Vec<usize> = (0..points.len()).collect();
        order.sort_unstable_by_key(|&index| points[index].map(f64::to_bits));
        let (mut sites, mut site_of) = (Vec::with_capacity(points.len()), vec![0; points.len()]);
        for index in order {
            if sites.last() != Some(&points[index]) {
                sites.push(points[index]);
            }
            site_of[index] = sites.len() - 1;
        }

        let mesh = triangulate(&sites);
        let mut cells = vec![Cell::default(); sites.len()];
        for corners in mesh.triangles.chunks_exact(3) {
            let [a, b, c] = [0, 1, 2].map(|corner| sites[corners[corner]]);
            let opposite = [
                distance_squared(b, c),
                distance_squared(c, a),
                distance_squared(a, b),
            ];
            let twice_area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
            let circumradius = opposite.iter().product::<f64>() / (2.0 * twice_area).powi(2);
            for corner in 0..3 {
                let cell = &mut cells[corners[corner]];
                let longest_side = opposite[(corner + 1) % 3].max(opposite[(corner + 2) % 3]);
                cell.farthest_corner = cell.farthest_corner.max(circumradius);
                cell.farthest_neighbour = cell.farthest_neighbour.max(longest_side);
            }
        }
        for &site in &mesh.hull {
            cells[site].farthest_corner = f64::INFINITY;
        }
        Self {
            sites,
            site_of,
            cells,
        }
    }

    /// For each point given to [`new`](Self::new), whether it is covered.
    pub fn covered(&self, radius: f64, condition: Condition) -> Vec<bool> {
        let neighbourhood = 2.0 * radius;
        let fringe = match condition {
            Condition::Sufficient => radius,
            Condition::Necessary => neighbourhood,
        };
        let grid = LazyCell::new(|| Grid::new(&self.sites, neighbourhood));
        let judge = |(&site, cell): (&Point, &Cell)| {
            // The triangulation skips a point that is within rounding of another.
            let triangulated = cell.farthest_neighbour > 0.0;
            // Leaving out those who are not neighbours can only make the cell larger.
            at_most(cell.farthest_corner, fringe)
                && (triangulated && at_most(cell.farthest_neighbour, neighbourhood)
                    || arcs_close(site, grid.near(site), fringe))
        };
        let verdicts: Vec<bool> = self.sites.iter().zip(&self.cells).map(judge).collect();
        self.site_of.iter().map(|&site| verdicts[site]).collect()
    }
}

/// Whether discs of radius `fringe` around the neighbours cover the same circle around `centre`.
fn arcs_close(centre: Point, neighbours: impl Iterator<Item = Point>, fringe: f64) -> bool {
    let mut arcs: Vec<(f64, f64)> = neighbours
        .filter(|&other| other != centre)
        .map(|other| {
            let direction = (other[1] - centre[1]).atan2(other[0] - centre[0]);
            let half = (distance_squared(centre, other).sqrt() / (2.0 * fringe))
                .min(1.0)
                .acos();
            (direction - half, direction + half)
        })
        .collect();
    arcs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    // The arc that ends last comes round to cover the start of the sweep.
    let Some(last) = arcs.iter().map(|arc| arc.1).max_by(f64::total_cmp) else {
        return false;
    };
    let sweep = |reached: f64, &(start, end): &(f64, f64)| {
        (start <= reached + CLOSED).then_some(reached.max(end))
    };
    arcs.iter().try_fold(last - TAU, sweep).is_some()
}
