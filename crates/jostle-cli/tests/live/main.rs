//! The commands that use real sockets, run as a user would run them.

mod demo;
mod process;
mod replay;
mod schemes;
mod serve;
mod station;
