//! What a token lets its user do.

use jostle_core::crypto;

/// A token's `role`. Someone with no token, or with a role of another name, is a player.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// `player`: seen by those in view.
    Player,
    /// `speaker`: seen by the whole space.
    Speaker,
    /// `trusted`: a player whom the operator can single out to carry.
    Trusted,
}

impl Role {
    pub(crate) fn to_core(self) -> crypto::Role {
        match self {
            Self::Player => crypto::Role::Player,
            Self::Speaker => crypto::Role::Speaker,
            Self::Trusted => crypto::Role::Trusted,
        }
    }
}
