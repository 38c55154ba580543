//! `jostle opensim replay`, run as a user would run it, against a scripted region.

mod bad_input;
mod command;
mod grid;
mod region;
mod runs;
#[path = "../../../jostle-opensim/tests/protocol/says.rs"]
mod says;
