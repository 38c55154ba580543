//! Formats that give an avatar's turning points instead of regular samples.

use crate::trace::collector::Collector;
use crate::trace::{ReadOptions, Sample, Source, Trace, TraceError, micros, seconds};

/// Takes in routes, one avatar after another.
pub(super) struct Routes {
    collector: Collector,
    id: String,
    latest: Option<Sample>,
}

impl Routes {
    pub fn new(options: &ReadOptions) -> Self {
        Self { collector: Collector::scaled(options.scale), id: String::new(), latest: None }
    }

    /// Starts the route of the next avatar.
    pub fn begin(&mut self, id: String) {
        (self.id, self.latest) = (id, None);
    }

    /// Adds a waypoint. One at the time of the last comes a microsecond later: that is how these
    /// formats write a jump.
    pub fn pass(&mut self, line: u64, mut waypoint: Sample) -> Result<(), TraceError> {
        if let Some(latest) = self.latest.filter(|latest| micros(waypoint.t) <= micros(latest.t)) {
            if waypoint.position == latest.position {
                return Ok(());
            }
            waypoint.t = seconds(micros(latest.t) + 1);
        }
        self.latest = Some(waypoint);
        self.collector.push(line, &self.id, waypoint)
    }

    /// A long leg is no gap, however regular the other legs are.
    pub fn finish(self, source: Source, options: &ReadOptions) -> Result<Trace, TraceError> {
        let max_gap = options.max_gap.or(Some(f64::INFINITY));
        self.collector.finish(source, &ReadOptions { max_gap, ..options.clone() })
    }
}
