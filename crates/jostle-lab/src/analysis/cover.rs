//! Who is covered, among all the avatars of one instant.
//!
//! One Delaunay triangulation serves every radius. The corners of a Voronoi cell are the centres of
//! its triangles' circumcircles, so the largest circumradius says how far the cell reaches. That
//! settles the sufficient condition, and nearly always the necessary one. For the rest, the cell
//! is cut afresh among neighbours only.

use std::cell::LazyCell;

use delaunator::{Triangulation, next_halfedge};
use foldhash::{HashMap, HashMapExt};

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

pub(super) fn triangulate(points: &[Point]) -> Triangulation {
    delaunator::triangulate(
        &points.iter().map(|&[x, y]| delaunator::Point { x, y }).collect::<Vec<_>>(),
    )
}

/// One Voronoi cell. Distances are squared.
#[derive(Clone, Copy, Default)]
struct Cell {
    farthest_corner: f64,
    farthest_neighbour: f64,
    /// One of the triangulation's half-edges that leave the site. It skips a site that is within
    /// rounding of another, and that has none.
    edge: Option<usize>,
}

/// The Voronoi cells of a crowd.
pub(super) struct Crowd {
    /// The distinct positions, since avatars on one point do not cover each other.
    sites: Vec<Point>,
    site_of: Vec<usize>,
    mesh: Triangulation,
    cells: Vec<Cell>,
}

impl Crowd {
    /// O(n log n).
    pub fn new(points: &[Point]) -> Self {
        let mut known = HashMap::with_capacity(points.len());
        let mut sites = Vec::with_capacity(points.len());
        let site = |&point: &Point| {
            *known.entry(point.map(f64::to_bits)).or_insert_with(|| {
                sites.push(point);
                sites.len() - 1
            })
        };
        let site_of = points.iter().map(site).collect();

        let mesh = triangulate(&sites);
        let mut cells = vec![Cell::default(); sites.len()];
        for (triangle, corners) in mesh.triangles.chunks_exact(3).enumerate() {
            let [a, b, c] = [0, 1, 2].map(|corner| sites[corners[corner]]);
            let opposite = [distance_squared(b, c), distance_squared(c, a), distance_squared(a, b)];
            let twice_area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
            let circumradius = opposite.iter().product::<f64>() / (2.0 * twice_area).powi(2);
            for corner in 0..3 {
                let cell = &mut cells[corners[corner]];
                let longest_side = opposite[(corner + 1) % 3].max(opposite[(corner + 2) % 3]);
                cell.farthest_corner = cell.farthest_corner.max(circumradius);
                cell.farthest_neighbour = cell.farthest_neighbour.max(longest_side);
                cell.edge = Some(3 * triangle + corner);
            }
        }
        for &site in &mesh.hull {
            cells[site].farthest_corner = f64::INFINITY;
        }
        Self { sites, site_of, mesh, cells }
    }

    /// The Delaunay neighbours of a site, all of them unless it is on the hull.
    fn around(&self, cell: &Cell) -> impl Iterator<Item = Point> {
        let turn = |&edge: &usize| {
            let back = Some(self.mesh.halfedges[edge]).filter(|&back| back != delaunator::EMPTY);
            back.map(next_halfedge).filter(|&next| Some(next) != cell.edge)
        };
        std::iter::successors(cell.edge, turn)
            .map(|edge| self.sites[self.mesh.triangles[next_halfedge(edge)]])
    }

    /// For each point given to [`new`](Self::new), whether it is covered.
    pub fn covered(&self, radius: f64, condition: Condition) -> impl Iterator<Item = bool> {
        let neighbourhood = 2.0 * radius;
        let fringe = match condition {
            Condition::Sufficient => radius,
            Condition::Necessary => neighbourhood,
        };
        let grid = LazyCell::new(|| Grid::new(&self.sites, neighbourhood));
        let judge = |(&site, cell): (&Point, &Cell)| {
            // Leaving out those who are not neighbours can only make the cell larger.
            if !at_most(cell.farthest_corner, fringe) {
                return false;
            }
            if cell.edge.is_some() && at_most(cell.farthest_neighbour, neighbourhood) {
                return true;
            }
            // The Delaunay neighbours cut the most, and often leave the others nothing to do.
            let likely = self.around(cell).filter(|&other| within(site, other, neighbourhood));
            let others = std::iter::once_with(|| grid.near(site)).flatten();
            cell_fits(site, likely.chain(others), fringe)
        };
        let verdicts: Vec<bool> = self.sites.iter().zip(&self.cells).map(judge).collect();
        self.site_of.iter().map(move |&site| verdicts[site])
    }
}

/// Whether the Voronoi cell of `centre`, among `neighbours` alone, lies within `fringe` of it.
fn cell_fits(centre: Point, neighbours: impl Iterator<Item = Point>, fringe: f64) -> bool {
    // Any start will do whose sides lie beyond the fringe.
    let far = 2.0 * fringe;
    let (mut cell, mut rest) =
        (vec![[far, far], [-far, far], [-far, -far], [far, -far]], Vec::new());
    for other in neighbours {
        let [dx, dy] = [other[0] - centre[0], other[1] - centre[1]];
        let past_bisector = |&[x, y]: &Point| x * dx + y * dy - (dx * dx + dy * dy) / 2.0;
        if cell.iter().all(|corner| past_bisector(corner) <= 0.0) {
            continue;
        }
        rest.clear();
        for (from, to) in cell.iter().zip(cell.iter().cycle().skip(1)) {
            let (a, b) = (past_bisector(from), past_bisector(to));
            if a <= 0.0 {
                rest.push(*from);
            }
            if (a <= 0.0) != (b <= 0.0) {
                rest.push([0, 1].map(|i| from[i] + a / (a - b) * (to[i] - from[i])));
            }
        }
        std::mem::swap(&mut cell, &mut rest);
        if cell.iter().all(|&corner| within([0.0; 2], corner, fringe)) {
            return true;
        }
    }
    false
}
