//! One point's Voronoi cell. Every exact predicate in Jostle is here.

use smallvec::SmallVec;

use super::point::Point;

/// The Voronoi cell of one point among others, held as the ring of its Delaunay neighbours.
#[derive(Debug, Clone)]
pub struct Cell {
    centre: Point,
    /// Each neighbour's index among the others, and its point; anticlockwise.
    ring: SmallVec<[(usize, Point); 10]>,
    bounded: bool,
}

impl Cell {
    /// The cell of `centre` among `others`, ignoring any that coincide with it.
    ///
    /// Wraps the triangles around `centre` one by one, from its nearest neighbour, so it takes
    /// O(n k) for n others and k neighbours. Lines, grids and rings are decided exactly.
    pub fn among(centre: Point, others: &[Point]) -> Self {
        let mut cell = Self { centre, ring: SmallVec::new(), bounded: false };
        let Some(first) = nearest(centre, others, |_| true) else {
            return cell;
        };
        cell.ring.push(first);
        cell.wrap(others, Turn::Anticlockwise);
        if !cell.bounded {
            cell.ring.reverse();
            cell.wrap(others, Turn::Clockwise);
            cell.ring.reverse();
        }
        if cell.ring.len() == 1 {
            // Everyone is on one line, which has no triangles, but may go on behind the centre.
            let behind = |other: Point| (other - centre).dot(first.1 - centre) < 0.0;
            cell.ring.extend(nearest(centre, others, behind));
        }
        cell
    }

    /// The Delaunay neighbours, anticlockwise, as indices into the points that made the cell.
    pub fn neighbours(&self) -> impl Iterator<Item = usize> + '_ {
        self.ring.iter().map(|&(index, _)| index)
    }

    /// The distance from the centre to the cell's farthest point; infinite on the convex hull.
    pub fn reach(&self) -> f64 {
        if !self.bounded {
            return f64::INFINITY;
        }
        let corners = self.corners();
        corners.map(|corner| corner.distance(self.centre)).fold(0.0, f64::max)
    }

    /// The cell's outline, anticlockwise, cut to a square that reaches `limit` from the centre.
    pub fn outline(&self, limit: f64) -> Vec<Point> {
        let square = [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)];
        let mut outline: Vec<Point> = square.map(|(x, y)| Point::new(x, y) * limit).into();
        for &(_, neighbour) in &self.ring {
            outline = nearer_origin_than(neighbour - self.centre, &outline);
        }
        outline.into_iter().map(|corner| corner + self.centre).collect()
    }

    /// The circumcentres of the triangles of a bounded cell.
    fn corners(&self) -> impl Iterator<Item = Point> + '_ {
        let spokes = self.ring.iter().map(|&(_, point)| point - self.centre);
        spokes.clone().zip(spokes.cycle().skip(1)).map(|(a, b)| {
            let across = b * a.dot(a) - a * b.dot(b);
            self.centre + Point::new(across.y, -across.x) * (0.5 / a.cross(b))
        })
    }

    /// Extends the ring from its last neighbour until it closes or meets the convex hull.
    fn wrap(&mut self, others: &[Point], turn: Turn) {
        while let Some(next) = self.next_after(self.ring[self.ring.len() - 1].1, others, turn) {
            if self.ring.iter().any(|&(_, point)| point == next.1) {
                self.bounded = true;
                return;
            }
            self.ring.push(next);
        }
    }

    /// The third corner of the Delaunay triangle on one side of the edge from the centre to `last`.
    fn next_after(&self, last: Point, others: &[Point], turn: Turn) -> Option<(usize, Point)> {
        let (from, to) = match turn {
            Turn::Anticlockwise => (coord(self.centre), coord(last)),
            Turn::Clockwise => (coord(last), coord(self.centre)),
        };
        let candidates = others.iter().copied().enumerate();
        candidates
            .filter(|&(_, other)| other != last && other != self.centre)
            .filter(|&(_, other)| robust::orient2d(from, to, coord(other)) > 0.0)
            .reduce(|best, other| {
                let inside = robust::incircle(from, to, coord(best.1), coord(other.1)) > 0.0;
                if inside { other } else { best }
            })
    }
}

#[derive(Clone, Copy)]
enum Turn {
    Anticlockwise,
    Clockwise,
}

fn coord(point: Point) -> robust::Coord<f64> {
    robust::Coord { x: point.x, y: point.y }
}

fn nearest(
    centre: Point,
    others: &[Point],
    eligible: impl Fn(Point) -> bool,
) -> Option<(usize, Point)> {
    let candidates = others.iter().copied().enumerate();
    candidates
        .filter(|&(_, other)| other != centre && eligible(other))
        .min_by(|a, b| centre.distance_squared(a.1).total_cmp(&centre.distance_squared(b.1)))
}

/// The part of a convex polygon that is nearer to the origin than to `rival`.
fn nearer_origin_than(rival: Point, polygon: &[Point]) -> Vec<Point> {
    let excess = |corner: Point| corner.dot(rival) - rival.dot(rival) / 2.0;
    let mut kept = Vec::with_capacity(polygon.len() + 1);
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        if excess(from) <= 0.0 {
            kept.push(from);
        }
        if excess(from) * excess(to) < 0.0 {
            kept.push(from + (to - from) * (excess(from) / (excess(from) - excess(to))));
        }
    }
    kept
}
