//! The benchmark crowd: random waypoints on a square.

use std::ops::Range;

use super::leg::{Leg, distance};
use super::random::Random;
use super::{ModelError, check_size};
use crate::trace::{ReadOptions, Trace};

/// From a stroll to a jog.
const SPEED_MPS: Range<f64> = 1.0..3.0;
/// About half of the crowd stands still at any time.
const PAUSE_S: Range<f64> = 0.0..60.0;
/// A fifth of the crowd is replaced each minute.
const MEAN_VISIT_S: f64 = 300.0;
/// An avatar that never leaves has forgotten its starting point after this many legs.
const SETTLING_LEGS: Range<f64> = 20.0..40.0;

/// The benchmark crowd: avatars walk to random points on a square, and pause there.
///
/// It is sampled every second from t = 0, already in its steady state.
#[derive(Debug, Clone, PartialEq)]
pub struct Plaza {
    /// How many avatars are online at any time.
    pub avatars: usize,
    /// The side of the square, in metres.
    pub side: f64,
    /// Seconds.
    pub duration: f64,
    /// The same seed gives the same trace.
    pub seed: u64,
    /// Whether visits end, each replaced at once by a new avatar's.
    pub churn: bool,
}

impl Default for Plaza {
    fn default() -> Self {
        Self { avatars: 100, side: 100.0, duration: 120.0, seed: 1, churn: true }
    }
}

impl Plaza {
    /// Generates the crowd.
    ///
    /// # Panics
    /// On settings that [`try_trace`](Self::try_trace) refuses.
    pub fn trace(&self) -> Trace {
        self.try_trace().expect("the plaza's settings are within the limits of a trace")
    }

    /// Generates the crowd, or says which setting is out of range.
    pub fn try_trace(&self) -> Result<Trace, ModelError> {
        check_size(self.avatars as f64, self.side, self.duration, 1.0)?;
        let mut newcomers = self.avatars + 1..;
        let samples = (0..self.avatars).flat_map(|place| self.fill(place, &mut newcomers));
        Ok(Trace::from_samples(samples, &ReadOptions::default())?)
    }

    /// The samples of the avatars who hold one place in the crowd, one after another.
    fn fill(
        &self,
        place: usize,
        newcomers: &mut impl Iterator<Item = usize>,
    ) -> Vec<(f64, String, [f64; 3])> {
        let mut rng = Random::new(self.seed, place as u64);
        // Visits are memoryless, so in the steady state their age is distributed like their length.
        let age = if self.churn {
            rng.exponential(MEAN_VISIT_S)
        } else {
            rng.uniform(SETTLING_LEGS) * (self.side / SPEED_MPS.end + PAUSE_S.end)
        };
        let last = self.duration as u64;
        let (mut id, mut start, mut login) = (place + 1, 0, -age);
        let mut samples = Vec::new();
        loop {
            let stay = if self.churn { rng.exponential(MEAN_VISIT_S) } else { self.duration };
            let end = last.min(start + (stay.round() as u64).max(1));
            let mut leg = stroll(rng.point_in_square(self.side), login, self.side, &mut rng);
            for second in start..=end {
                let t = second as f64;
                while leg.end <= t {
                    leg = stroll(leg.to, leg.end, self.side, &mut rng);
                }
                samples.push((t, id.to_string(), leg.position(t)));
            }
            match (end < last).then(|| newcomers.next()).flatten() {
                Some(next) => (id, start, login) = (next, end, end as f64),
                None => return samples,
            }
        }
    }
}

/// A walk to a random point, and the pause there.
fn stroll(from: [f64; 2], start: f64, side: f64, rng: &mut Random) -> Leg {
    let to = rng.point_in_square(side);
    let arrival = start + distance(from, to) / rng.uniform(SPEED_MPS);
    Leg { from, to, start, arrival, end: arrival + rng.uniform(PAUSE_S) }
}
