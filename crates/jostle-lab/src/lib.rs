//! Traces, simulator, scoring and reports. Internal: use the `jostle` command.
