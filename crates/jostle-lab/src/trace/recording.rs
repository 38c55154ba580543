//! A trace once it has been read.

use super::limits::Bounds;
use super::{Clock, OptionalColumns, Source, Visit};

/// The visits of a crowd. It holds at least one sample, and never depends on the order of rows.
#[derive(Debug, Clone)]
pub struct Trace {
    pub(super) source: Source,
    pub(super) names: Vec<String>,
    /// The first `runnable` have two samples or more; the rest have one.
    pub(super) visits: Vec<Visit>,
    pub(super) runnable: usize,
    pub(super) clock: Clock,
    pub(super) bounds: Bounds,
    pub(super) optional: OptionalColumns,
}

impl Trace {
    /// The visits that can be run, those with two samples or more, by start and then by avatar.
    pub fn visits(&self) -> &[Visit] {
        &self.visits[..self.runnable]
    }

    /// [`visits`](Self::visits), followed by those that have a single sample.
    pub fn all_visits(&self) -> &[Visit] {
        &self.visits
    }

    /// The id that the trace gives to an avatar.
    ///
    /// # Panics
    /// If `avatar` is not below [`avatars`](Self::avatars).
    pub fn name(&self, avatar: usize) -> &str {
        &self.names[avatar]
    }

    /// How many distinct ids there are, with or without a visit that can be run.
    pub fn avatars(&self) -> usize {
        self.names.len()
    }

    /// The time of the first sample, in seconds.
    pub fn start(&self) -> f64 {
        self.bounds.start
    }

    /// The time of the last sample, in seconds.
    pub fn end(&self) -> f64 {
        self.bounds.end
    }

    /// The lowest and the highest corner of the box around all samples.
    pub fn extent(&self) -> ([f64; 3], [f64; 3]) {
        (self.bounds.low, self.bounds.high)
    }

    /// How the trace was sampled.
    pub fn clock(&self) -> Clock {
        self.clock
    }

    /// Which of `z`, `yaw`, `pitch` and `state` it has.
    pub fn optional_columns(&self) -> OptionalColumns {
        self.optional
    }
}
