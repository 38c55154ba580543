//! The random draws that the models share.

use std::f64::consts::TAU;
use std::ops::Range;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A seeded source of draws.
pub(super) struct Random(ChaCha8Rng);

impl Random {
    /// Streams of one seed are independent, so one avatar's draws never shift another's.
    pub fn new(seed: u64, stream: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(stream);
        Self(rng)
    }

    pub fn uniform(&mut self, range: Range<f64>) -> f64 {
        range.start + (range.end - range.start) * self.0.random::<f64>()
    }

    pub fn exponential(&mut self, mean: f64) -> f64 {
        -mean * (1.0 - self.uniform(0.0..1.0)).ln()
    }

    /// A value whose logarithm is normal around 0, with standard deviation `spread`.
    pub fn log_normal(&mut self, spread: f64) -> f64 {
        self.normal(spread).exp()
    }

    /// Normal around 0, with standard deviation `spread`.
    pub fn normal(&mut self, spread: f64) -> f64 {
        self.point_near([0.0; 2], spread)[0]
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.uniform(0.0..1.0) < probability
    }

    /// One of `items`, which must not be empty, in proportion to the weights beside them.
    pub fn weighted<T: Copy>(&mut self, items: &[(T, f64)]) -> T {
        let mut rest = self.uniform(0.0..items.iter().map(|item| item.1).sum());
        let found = items.iter().find(|item| {
            rest -= item.1;
            rest < 0.0
        });
        found.unwrap_or(&items[0]).0
    }

    /// Normal along each axis, with standard deviation `spread`.
    pub fn point_near(&mut self, centre: [f64; 2], spread: f64) -> [f64; 2] {
        let distance = spread * self.exponential(2.0).sqrt();
        let (sin, cos) = self.uniform(0.0..TAU).sin_cos();
        [centre[0] + distance * cos, centre[1] + distance * sin]
    }

    pub fn point_in_square(&mut self, side: f64) -> [f64; 2] {
        [self.uniform(0.0..side), self.uniform(0.0..side)]
    }
}
