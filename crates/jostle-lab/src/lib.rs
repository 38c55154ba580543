//! Traces, simulator, scoring and reports. Internal: use the `jostle` command.

pub mod models;
pub mod trace;
