//! Positions and velocities in three dimensions: ground, ground, height.

use std::ops::{Add, Mul, Sub};

use super::geometry::Point;

/// In metres, or metres a second.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Vector(pub(crate) [f64; 3]);

impl Vector {
    pub(crate) const ZERO: Self = Self([0.0; 3]);

    pub(crate) fn from_centimetres(centimetres: [i32; 3]) -> Self {
        Self(centimetres.map(|along| f64::from(along) * 0.01))
    }

    pub(crate) fn to_centimetres(self) -> [i32; 3] {
        self.0.map(|along| (along * 100.0).round() as i32)
    }

    pub(crate) fn ground(self) -> Point {
        Point::below(self.0)
    }

    pub(crate) fn height(self) -> f64 {
        self.0[2]
    }

    pub(crate) fn dot(self, other: Self) -> f64 {
        self.0[0] * other.0[0] + self.0[1] * other.0[1] + self.0[2] * other.0[2]
    }

    pub(crate) fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    pub(crate) fn distance(self, other: Self) -> f64 {
        (self - other).length()
    }
}

impl Add for Vector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|axis| self.0[axis] + other.0[axis]))
    }
}

impl Sub for Vector {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|axis| self.0[axis] - other.0[axis]))
    }
}

impl Mul<f64> for Vector {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0.map(|along| along * factor))
    }
}
