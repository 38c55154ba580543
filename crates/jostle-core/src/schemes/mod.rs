//! The schemes: ways for peers to meet and for state to travel, as settings of one peer and backbone.
//!
//! A peer's half of a scheme is a `Strategy`: a state machine that takes events and returns actions.
//! In each, membership (whom to link to) is apart from dissemination (who is sent whom).
//!
//! | scheme | membership | dissemination |
//! |---|---|---|
//! | `hybrid` | `listening`, `carrying`, `near` | `delivery` |
//! | `delaunay` | `table` | `flood` |
//! | HyperVerse's, and `tracker` | `neighbours`, `introductions` | each tells its own links |
//! | `server` | none | the backbone |

mod delaunay;
mod direct;
mod hybrid;
mod invites;
mod scheme;
mod seeker;
mod server;
mod service;
mod strategy;

pub use self::delaunay::DelaunayMessage;
pub use self::hybrid::{HybridMessage, Request, Samples, Wants};
pub use self::scheme::{Scheme, UnknownScheme};
pub(crate) use self::service::{Service, Tracking};
pub(crate) use self::strategy::{Action, Actions, SchemeEvent, Strategy, Supply};
