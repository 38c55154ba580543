//! Who is in a region when.

use std::f64::consts::TAU;
use std::ops::Range;

use super::random::Random;

/// Halving the range this often leaves no doubt about any whole number of ticks.
const BISECTIONS: usize = 40;
/// An absence of fewer ticks than this would not read back as a gap between two visits.
const SHORTEST_ABSENCE: i64 = 2;

/// The size of crowd that a schedule is fitted to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Online {
    /// This many on average.
    Mean(f64),
    /// This many at the fullest.
    Peak(f64),
}

impl Online {
    /// The number, whichever kind it is.
    pub fn count(self) -> f64 {
        let (Self::Mean(count) | Self::Peak(count)) = self;
        count
    }
}

/// How a region fills and empties. Each avatar comes once a cycle, and the cycles repeat.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Attendance {
    /// Seconds.
    pub cycle: f64,
    /// Distinct avatars in a cycle.
    pub avatars: usize,
    /// The stays are stretched until this many are online.
    pub online: Online,
    /// The standard deviation of the logarithm of a stay.
    pub stay_spread: f64,
    /// How far arrivals rise above and fall below their mean over a cycle, from 0 to 1.
    pub swing: f64,
}

impl Attendance {
    /// The same region with a crowd of another size.
    pub fn resized(self, count: f64) -> Self {
        let avatars = (self.avatars as f64 * count / self.online.count()).ceil() as usize;
        let online = match self.online {
            Online::Mean(_) => Online::Mean(count),
            Online::Peak(_) => Online::Peak(count),
        };
        Self { avatars, online, ..self }
    }

    /// For each avatar, the ticks of its stay. They start within the cycle, and may run into the next.
    pub(super) fn stays(&self, ticks: i64, rng: &mut Random) -> Vec<Range<i64>> {
        let draws: Vec<(i64, f64)> = (0..self.avatars)
            .map(|_| ((self.arrival(rng) * ticks as f64) as i64, rng.log_normal(self.stay_spread)))
            .collect();
        let stretched = |by: f64| -> Vec<Range<i64>> {
            let length = |draw: f64| ((draw * by) as i64).min(ticks - SHORTEST_ABSENCE).max(2);
            draws.iter().map(|&(start, draw)| start..start + length(draw)).collect()
        };
        let (mut short, mut long) = (0.0, ticks as f64);
        for _ in 0..BISECTIONS {
            let middle = (short + long) / 2.0;
            if self.measure(&stretched(middle), ticks) > self.online.count() {
                long = middle;
            } else {
                short = middle;
            }
        }
        stretched(short)
    }

    /// A share of the cycle, likeliest at its middle.
    fn arrival(&self, rng: &mut Random) -> f64 {
        loop {
            let phase = rng.uniform(0.0..1.0);
            if rng.chance((1.0 - self.swing * (TAU * phase).cos()) / 2.0) {
                return phase;
            }
        }
    }

    fn measure(&self, stays: &[Range<i64>], ticks: i64) -> f64 {
        let mut changes = vec![0; 2 * ticks as usize];
        for stay in stays {
            changes[stay.start as usize] += 1;
            changes[stay.end as usize] -= 1;
        }
        let (mut online, mut so_far) = (vec![0_i64; ticks as usize], 0);
        for (tick, change) in changes.into_iter().enumerate() {
            so_far += change;
            online[tick % ticks as usize] += so_far;
        }
        match self.online {
            Online::Mean(_) => online.iter().sum::<i64>() as f64 / ticks as f64,
            Online::Peak(_) => online.into_iter().max().unwrap_or(0) as f64,
        }
    }
}
