//! A token's role, as flags and settings name it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Seen by those in view
    Player,
    /// Seen by the whole space
    Speaker,
    /// A player whom the setting `carriers` can single out
    Trusted,
}

impl From<&Role> for jostle::Role {
    fn from(role: &Role) -> Self {
        match role {
            Role::Player => Self::Player,
            Role::Speaker => Self::Speaker,
            Role::Trusted => Self::Trusted,
        }
    }
}
