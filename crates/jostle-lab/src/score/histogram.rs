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
