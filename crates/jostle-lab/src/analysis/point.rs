//! Points on the ground, and distances in which the boundary counts as inside.

pub(super) type Point = [f64; 2];

/// Discs are closed. Traces in whole metres meet the boundary exactly, and rounding must not decide.
const CLOSED: f64 = 1e-9;

pub(super) fn distance_squared(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)
}

pub(super) fn at_most(squared: f64, length: f64) -> bool {
    squared <= length * length * (1.0 + CLOSED)
}

pub(super) fn within(a: Point, b: Point, reach: f64) -> bool {
    at_most(distance_squared(a, b), reach)
}
