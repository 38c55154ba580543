//! Counts of whole numbers.

use std::collections::BTreeMap;

/// How often each value occurred. Its size grows with the distinct values, not with the samples.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Histogram(BTreeMap<u64, u64>);

impl Histogram {
    /// Counts one occurrence.
    pub fn add(&mut self, value: u64) {
        *self.0.entry(value).or_default() += 1;
    }

    /// Counts one occurrence of a measurement, rounded to a multiple of `step`. Beyond 10,000 steps
    /// it keeps four digits, so that no spread of values makes the histogram large.
    pub fn add_rounded(&mut self, value: f64, step: u64) {
        const DIGITS: u32 = 4;
        let steps = (value / step as f64).round() as u64;
        let coarse = 10_u64.pow(steps.checked_ilog10().unwrap_or(0).saturating_sub(DIGITS - 1));
        self.add((steps.saturating_add(coarse / 2) / coarse * coarse).saturating_mul(step));
    }

    /// Counts all that `other` has.
    pub fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(value, count)| *self.0.entry(value).or_default() += count);
    }

    /// Each value, in order, with its count.
    pub fn iter(&self) -> impl Iterator<Item = (u64, u64)> + '_ {
        self.0.iter().map(|(&value, &count)| (value, count))
    }

    /// How many occurrences there were.
    pub fn count(&self) -> u64 {
        self.0.values().sum()
    }

    /// The mean; 0 when empty.
    pub fn mean(&self) -> f64 {
        let sum: f64 = self.iter().map(|(value, count)| value as f64 * count as f64).sum();
        sum / self.count().max(1) as f64
    }

    /// A percentile by nearest rank; 0 when empty.
    pub fn percentile(&self, percent: u64) -> u64 {
        let (rank, mut seen) = ((self.count() * percent).div_ceil(100), 0);
        let reached = self.iter().find(|&(_, count)| {
            seen += count;
            seen >= rank
        });
        reached.map_or(0, |(value, _)| value)
    }
}

/// Adds up values, each given with its count.
impl FromIterator<(u64, u64)> for Histogram {
    fn from_iter<I: IntoIterator<Item = (u64, u64)>>(counts: I) -> Self {
        let mut sums = BTreeMap::new();
        counts.into_iter().for_each(|(value, count)| *sums.entry(value).or_default() += count);
        Self(sums)
    }
}
