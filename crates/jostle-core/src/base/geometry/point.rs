//! Points and vectors on the ground plane.

use std::ops::{Add, Mul, Sub};

/// A point or a vector on the ground plane, in metres.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Point {
    /// Along the first ground axis.
    pub x: f64,
    /// Along the second ground axis.
    pub y: f64,
}

impl Point {
    /// The point at these coordinates.
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    /// The point on the ground below a position.
    pub const fn below([x, y, _]: [f64; 3]) -> Self {
        Self { x, y }
    }

    /// The dot product.
    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    /// Positive when `other` points to the left of this vector.
    pub fn cross(self, other: Self) -> f64 {
        self.x * other.y - self.y * other.x
    }

    /// The vector's length.
    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// The distance to `other`.
    pub fn distance(self, other: Self) -> f64 {
        (self - other).length()
    }

    /// The square of the distance to `other`, which is cheaper and orders the same.
    pub fn distance_squared(self, other: Self) -> f64 {
        (self - other).dot(self - other)
    }

    /// The angle from this vector to `other`, anticlockwise, from -π to π.
    pub fn angle_to(self, other: Self) -> f64 {
        self.cross(other).atan2(self.dot(other))
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}
