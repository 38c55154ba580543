//! The Jostle protocol, without I/O. Internal: use the `jostle` crate.
