//! The resolution of a trace's times.

/// Times are compared in whole microseconds, so that `0.1 + 0.2` is the instant `0.3`.
pub(crate) fn micros(seconds: f64) -> i64 {
    // The cast truncates. `round` is a library call on baseline x86, and this runs many times a row.
    (seconds * 1e6 + 0.5_f64.copysign(seconds)) as i64
}

/// The inverse of [`micros`].
pub(crate) fn seconds(micros: i64) -> f64 {
    micros as f64 / 1e6
}
