//! What to analyse, and why that may be refused.

use serde::Serialize;

use crate::trace::Trace;
use crate::trace::limits::{MAX_DURATION_S, MAX_EXTENT_M, MAX_ROWS};

/// Far more than a plot can show; memory grows with their number.
const MAX_RADII: usize = 64;
/// A millimetre and a millisecond are finer than any tracker.
const FINEST: f64 = 0.001;

/// What to analyse. Each field is a flag of `jostle analyze`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Settings {
    /// The AoI radii, in metres. Figures that show a single radius take the first.
    pub aoi_radii: Vec<f64>,
    /// The first time to look at, in the trace's own seconds.
    pub from: Option<f64>,
    /// The last time to look at.
    pub to: Option<f64>,
    /// Seconds between samples, for a trace whose avatars share no clock.
    pub interval: f64,
    /// The world's area in square metres, for the density. By default, the box around the trace.
    pub area: Option<f64>,
}

impl Default for Settings {
    /// The paper's radii.
    fn default() -> Self {
        Self {
            aoi_radii: vec![64.0, 32.0, 16.0, 8.0],
            from: None,
            to: None,
            interval: 1.0,
            area: None,
        }
    }
}

impl Settings {
    /// Says what is wrong with the settings, before any trace is read.
    pub fn check(&self) -> Result<(), AnalysisError> {
        let refuse = |why: String| Err(AnalysisError::Settings(why));
        if !(1..=MAX_RADII).contains(&self.aoi_radii.len()) {
            return refuse(format!("--aoi-radius takes from 1 to {MAX_RADII} radii"));
        }
        let radii = self.aoi_radii.iter().map(|&radius| ("--aoi-radius", radius, MAX_EXTENT_M));
        let area = self.area.map(|area| ("--area", area, MAX_EXTENT_M * MAX_EXTENT_M));
        for (flag, value, most) in
            radii.chain(area).chain([("--interval", self.interval, MAX_DURATION_S)])
        {
            if !(FINEST..=most).contains(&value) {
                return refuse(format!("{flag} is {value}; it must be from {FINEST} to {most}"));
            }
        }
        match (self.from.unwrap_or(f64::NEG_INFINITY), self.to.unwrap_or(f64::INFINITY)) {
            (from, to) if from <= to => Ok(()),
            (from, to) => refuse(format!("--from {from} and --to {to} are not a range of times")),
        }
    }
}

/// Why a trace cannot be analysed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum AnalysisError {
    /// A setting is out of range.
    #[error("{0}")]
    Settings(String),
    /// The range holds no sample.
    #[error("no sample lies between --from and --to; the trace runs from {start} to {end} s")]
    Nobody {
        /// The time of the trace's first sample.
        start: f64,
        /// The time of its last.
        end: f64,
    },
    /// Sampling the trace anew would give this many samples.
    #[error(
        "sampling every --interval gives {0:.0} samples, past the limit of {MAX_ROWS}; \
         raise it, or give --from and --to"
    )]
    TooManySamples(f64),
}

impl AnalysisError {
    pub(super) fn nobody_in(trace: &Trace) -> Self {
        Self::Nobody { start: trace.start(), end: trace.end() }
    }
}
