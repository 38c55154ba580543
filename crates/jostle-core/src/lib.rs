//! The Jostle protocol, with no sockets, clock or ambient randomness.
//!
//! **This crate is internal.** It may change in any release; games use the `jostle` crate.
//!
//! [`Peer`] and [`Backbone`] are state machines. `handle_*` methods take input and the time, and
//! `poll_*` methods give output. The simulator and the real runtime drive the same two types.

pub mod backbone;
pub mod geometry;
mod haste;
mod id;
mod link;
mod parcels;
pub mod peer;
pub mod pose;
mod range;
mod scheme;
mod time;
pub mod traffic;
pub mod trust;
pub mod wire;

pub use backbone::Backbone;
pub use id::VisitId;
pub use link::{Limits, Path, Transmit};
pub use peer::Peer;
pub use scheme::{Scheme, UnknownScheme};
pub use time::{Stamp, TICK, Time};

/// A space's view distance unless another is set, in metres.
pub const DEFAULT_VIEW_DISTANCE_M: f64 = 35.0;
