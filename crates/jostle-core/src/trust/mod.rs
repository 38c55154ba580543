//! Keys, and the passes by which peers know each other without asking the backbone.

mod identity;
mod pass;
mod revocation;
mod suite;

pub use self::identity::{DEVELOPMENT_SECRET, Identity, PublicKey, Signature};
pub(crate) use self::pass::Gate;
pub use self::pass::{Claims, MAX_USER_TEXT, Pass, Role, Salt, User};
pub(crate) use self::revocation::Revoked;
pub use self::revocation::{Party, Revocation};
pub use self::suite::{Standard, Suite};
