//! How large a trace may be. A reader stops at the first line past a limit.

use super::error::quoted;
use super::{Sample, TraceError};

/// Rows in one trace. At the limit a trace takes about 4 GB.
pub const MAX_ROWS: usize = 50_000_000;
/// Seconds from the first sample to the last: a year.
pub const MAX_DURATION_S: f64 = 366.0 * 86_400.0;
/// Seconds from zero. Unix times fit, and an `f64` still tells microseconds apart.
pub const MAX_TIME_S: f64 = 8e9;
/// Metres across, along each axis.
pub const MAX_EXTENT_M: f64 = 1e6;
/// Metres from the origin. UTM and Web Mercator coordinates fit.
pub const MAX_COORDINATE_M: f64 = 1e8;
/// Bytes in an id.
pub const MAX_ID_BYTES: usize = 256;
/// Bytes in a state: what a pose holds.
pub const MAX_STATE_BYTES: usize = jostle::Pose::MAX_STATE;
/// Bytes in a line, or in an XML element. BonnMotion puts a node's whole route on one line.
pub const MAX_LINE_BYTES: u64 = 16 << 20;
/// Lines of any kind.
pub const MAX_LINES: u64 = 2 * MAX_ROWS as u64;
/// Bytes of text, once unpacked.
pub const MAX_TEXT_BYTES: u64 = 16 << 30;

pub(super) fn too_many_rows(line: u64) -> TraceError {
    TraceError::at(line, format!("past the limit of {MAX_ROWS} rows; split or thin the trace"))
}

/// The span of time and the box that hold all samples so far.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bounds {
    pub start: f64,
    pub end: f64,
    pub low: [f64; 3],
    pub high: [f64; 3],
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            start: f64::INFINITY,
            end: f64::NEG_INFINITY,
            low: [f64::INFINITY; 3],
            high: [f64::NEG_INFINITY; 3],
        }
    }
}

impl Bounds {
    /// Grows to hold `sample`, or says which limit that would break.
    pub fn admit(&mut self, sample: &Sample) -> Result<(), String> {
        const TIME_HINT: &str = "times are seconds; for milliseconds, call the column t_ms, in the header or in --columns";
        const LENGTH_HINT: &str = "lengths are metres; --scale converts other units";

        let t = sample.t;
        let inside =
            |axis: usize| (self.low[axis]..=self.high[axis]).contains(&sample.position[axis]);
        if (self.start..=self.end).contains(&t) && (0..3).all(inside) {
            return Ok(());
        }
        if !t.is_finite() {
            return Err(format!("t is {t}, not a finite number"));
        }
        if t.abs() > MAX_TIME_S {
            return Err(format!("t is {t:e}, past the limit of {MAX_TIME_S:e} s ({TIME_HINT})"));
        }
        self.start = self.start.min(t);
        self.end = self.end.max(t);
        if self.end - self.start > MAX_DURATION_S {
            return Err(format!(
                "t runs from {} to {}, longer than the limit of {} days ({TIME_HINT})",
                self.start,
                self.end,
                MAX_DURATION_S / 86_400.0,
            ));
        }

        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let value = sample.position[axis];
            if !value.is_finite() {
                return Err(format!("{name} is {value}, not a finite number"));
            }
            if value.abs() > MAX_COORDINATE_M {
                return Err(format!(
                    "{name} is {value:e}, past the limit of {MAX_COORDINATE_M:e} m ({LENGTH_HINT})"
                ));
            }
            self.low[axis] = self.low[axis].min(value);
            self.high[axis] = self.high[axis].max(value);
            if self.high[axis] - self.low[axis] > MAX_EXTENT_M {
                return Err(format!(
                    "{name} runs from {} to {}, wider than the limit of {} km ({LENGTH_HINT})",
                    self.low[axis],
                    self.high[axis],
                    MAX_EXTENT_M / 1000.0,
                ));
            }
        }
        Ok(())
    }
}

/// Says why a peer could not be given `state`.
pub(super) fn check_state(state: &str) -> Result<(), String> {
    // Different letters of another encoding all decode to this one, and would pass for one state.
    if state.contains(char::REPLACEMENT_CHARACTER) {
        return Err(format!("state {} is not UTF-8; save the file as UTF-8", quoted(state)));
    }
    match state.len() {
        ..=MAX_STATE_BYTES => Ok(()),
        bytes => Err(format!(
            "state {} has {bytes} bytes, but a pose holds at most {MAX_STATE_BYTES}; shorten it",
            quoted(state),
        )),
    }
}
