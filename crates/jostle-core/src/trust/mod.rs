//! Keys, and the passes by which peers know each other without asking the backbone.

mod identity;
mod pass;
mod suite;

pub use identity::{DEVELOPMENT_SECRET, Identity, PublicKey, Signature};
pub(crate) use pass::Gate;
pub use pass::{Claims, Pass, Role, User};
pub use suite::{Standard, Suite};
