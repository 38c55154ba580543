//! Builds a trace from samples in memory, for models and tests.

use super::collector::Collector;
use super::limits::check_state;
use super::{OptionalColumns, ReadOptions, Sample, Source, Trace, TraceError, TracePose};

/// One row of a native trace, for [`Trace::from_rows`].
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct TraceRow {
    sample: Sample,
    id: String,
    yaw: Option<f64>,
    pitch: Option<f64>,
    state: Option<String>,
}

impl TraceRow {
    /// At `t` seconds, the avatar `id` is at `position`.
    pub fn new(t: f64, id: impl ToString, position: [f64; 3]) -> Self {
        let sample = Sample { t, position };
        Self { sample, id: id.to_string(), yaw: None, pitch: None, state: None }
    }

    /// It faces this many radians anticlockwise from +x.
    pub fn yaw(self, radians: f64) -> Self {
        Self { yaw: Some(radians), ..self }
    }

    /// It looks this many radians above the horizon.
    pub fn pitch(self, radians: f64) -> Self {
        Self { pitch: Some(radians), ..self }
    }

    /// It has this state.
    pub fn state(self, text: impl ToString) -> Self {
        Self { state: Some(text.to_string()), ..self }
    }

    fn pose(&self) -> Result<TracePose<'_>, String> {
        let angle = |name: &str, value: Option<f64>| match value.unwrap_or(0.0) {
            radians if radians.is_finite() => Ok(radians),
            other => Err(format!("{name} is {other}, not a finite number")),
        };
        let (yaw, pitch) = (angle("yaw", self.yaw)?, angle("pitch", self.pitch)?);
        let state = self.state.as_deref().unwrap_or_default();
        check_state(state)?;
        Ok(TracePose { position: self.sample.position, yaw, pitch, state })
    }
}

impl Trace {
    /// Builds a trace from `(seconds, id, [x, y, z])`, in any order.
    pub fn from_samples(
        samples: impl IntoIterator<Item = (f64, String, [f64; 3])>,
        options: &ReadOptions,
    ) -> Result<Self, TraceError> {
        options.check()?;
        let mut collector = Collector::scaled(options.scale);
        for (line, (t, id, position)) in (1..).zip(samples) {
            collector.push(line, &id, Sample { t, position })?;
        }
        generated(collector, options)
    }

    /// Builds a trace from rows in any order. It has `z`, and each other column that any row has.
    ///
    /// ```
    /// use jostle_lab::trace::{ReadOptions, Trace, TraceRow};
    ///
    /// let rows = [
    ///     TraceRow::new(0.0, "ada", [0.0; 3]).yaw(1.0).state("waving"),
    ///     TraceRow::new(2.0, "ada", [0.0; 3]).yaw(2.0),
    /// ];
    /// let trace = Trace::from_rows(rows, &ReadOptions::default())?;
    /// let pose = trace.visits()[0].pose(1.0);
    /// assert_eq!((pose.yaw, pose.state), (1.5, "waving"));
    /// # Ok::<(), jostle_lab::trace::TraceError>(())
    /// ```
    pub fn from_rows(
        rows: impl IntoIterator<Item = TraceRow>,
        options: &ReadOptions,
    ) -> Result<Self, TraceError> {
        options.check()?;
        let mut collector = Collector::scaled(options.scale);
        let mut optional = OptionalColumns { z: true, ..OptionalColumns::default() };
        for (line, row) in (1..).zip(rows) {
            optional.yaw |= row.yaw.is_some();
            optional.pitch |= row.pitch.is_some();
            optional.state |= row.state.is_some();
            let pose = row.pose().map_err(|cause| TraceError::at(line, cause))?;
            collector.push_pose(line, &row.id, row.sample.t, pose)?;
        }
        collector.optional = optional;
        generated(collector, options)
    }
}

fn generated(collector: Collector, options: &ReadOptions) -> Result<Trace, TraceError> {
    let header: Vec<&str> = collector.optional_columns().header().collect();
    collector.finish(Source::new("generated", header.join(",")), options)
}
