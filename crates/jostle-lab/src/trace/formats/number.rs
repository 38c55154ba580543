//! Numbers in the formats that only programs write.

use crate::trace::TraceError;
use crate::trace::error::quoted;

/// A finite number as programs write it.
pub(super) fn number(what: &str, text: &str, line: u64) -> Result<f64, TraceError> {
    let value = text.trim().parse().ok().filter(|value: &f64| value.is_finite());
    value.ok_or_else(|| {
        TraceError::at(line, format!("{what} is {}, not a finite number", quoted(text)))
    })
}
