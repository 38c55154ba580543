//! Keeps text from a trace from running as a formula when a CSV is opened in a spreadsheet.

use std::borrow::Cow;

/// `text` as a cell. Spreadsheets run one that starts like a formula, unless an apostrophe comes first.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    if needs_apostrophe(text) { format!("'{text}").into() } else { text.into() }
}

/// The inverse of [`inert`].
pub(crate) fn original(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_apostrophe(text)).unwrap_or(cell)
}

/// A formula that has apostrophes already gets one more, so that no two texts share a cell.
fn needs_apostrophe(text: &str) -> bool {
    let text = text.trim_start_matches('\'').trim_start();
    text.starts_with(['=', '+', '-', '@']) && !text.parse().is_ok_and(f64::is_finite)
}
