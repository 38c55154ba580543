//! Keeps text from being taken for markup.

use quick_xml::escape::escape;

/// Text as HTML or SVG. Control characters would make an SVG file ill-formed.
pub(super) fn markup(text: &str) -> String {
    escape(text.replace(|c: char| c.is_control() && c != '\n', " ")).into_owned()
}
