//! The library on real sockets, through its public API. One binary, since each would be linked apart.

mod addresses;
mod backbone;
mod bad_input;
mod example;
mod messages;
mod player;
mod seeing;
mod tap;
mod waiting;
