//! The schemes in which a peer sends its state directly to everyone in view.
//!
//! - `neighbours` keeps those links, for all of them.
//! - `tracker` leaves every meeting to the backbone.
//! - `hyperverse` goes silent when covered, and then relies on `introductions`.

mod hyperverse;
mod introductions;
mod neighbours;
mod tracker;

pub(crate) use self::hyperverse::HyperVerse;
pub(crate) use self::tracker::Tracker;
