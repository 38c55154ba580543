//! Where a trace's samples came from.

use serde::Serialize;

/// Where a trace's samples came from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Source {
    /// The layout that was recognised.
    pub format: String,
    /// What each column was taken for, with its unit where that is not seconds or metres.
    pub columns: String,
    /// What may not be as the user meant it.
    pub warnings: Vec<String>,
}

impl Source {
    pub(super) fn new(format: impl Into<String>, columns: impl Into<String>) -> Self {
        Self { format: format.into(), columns: columns.into(), warnings: Vec::new() }
    }
}
