//! Synthetic crowds. The same seed gives the same trace.

mod leg;
mod players;
mod plaza;
mod presets;
mod random;
mod region;
mod schedule;

pub use players::Players;
pub use plaza::Plaza;
pub use region::Region;

use crate::trace::TraceError;
use crate::trace::limits::{MAX_DURATION_S, MAX_EXTENT_M, MAX_ROWS};

/// A hundred times the crowds that Jostle is measured on. A region schedules a whole day of visitors
/// however short the trace, so the limit on rows would not bound its work.
const MAX_ONLINE: f64 = 100_000.0;

/// Why a crowd cannot be generated.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// A setting is outside its range.
    #[error("{flag} is {value}; it must be from {least} to {most}")]
    Range {
        /// The setting's command-line flag.
        flag: &'static str,
        /// What was asked for.
        value: f64,
        /// The least allowed.
        least: f64,
        /// The most allowed.
        most: f64,
    },
    /// The trace would be too long.
    #[error(
        "that is about {0:.0} rows, past the limit of {MAX_ROWS}; lower --avatars or --duration"
    )]
    Rows(f64),
    /// The samples broke a limit of traces.
    #[error(transparent)]
    Trace(#[from] TraceError),
}

/// Refuses, before any work is done, a crowd that no trace could hold.
fn check_size(online: f64, side: f64, duration: f64, interval: f64) -> Result<(), ModelError> {
    let ranges = [
        ("--avatars", online, 1.0, MAX_ONLINE),
        ("--side", side, 1.0, MAX_EXTENT_M),
        ("--duration", duration, interval, MAX_DURATION_S),
    ];
    for (flag, value, least, most) in ranges {
        if !(least..=most).contains(&value) {
            return Err(ModelError::Range { flag, value, least, most });
        }
    }
    let rows = online * (duration / interval + 1.0);
    if rows > MAX_ROWS as f64 { Err(ModelError::Rows(rows)) } else { Ok(()) }
}
