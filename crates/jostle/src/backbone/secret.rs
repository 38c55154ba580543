//! The key with which a backbone proves itself, and signs passes.

use std::str::FromStr;
use std::{fmt, io};

use hex::FromHex;
use jostle_core::crypto::{DEVELOPMENT_SECRET, Standard, Suite};

use crate::{BackboneKey, KeyError, net};

/// Names the format and its version, and keeps a secret key from being taken for a public one.
const PREFIX: &str = "jostle-secret-key-1:";

/// A backbone's secret key. Whoever holds it can pose as the backbone, and as any user.
#[derive(Clone)]
pub struct SecretKey(pub(super) [u8; 32]);

impl SecretKey {
    pub(super) const DEVELOPMENT: Self = Self(DEVELOPMENT_SECRET);

    /// A new key, from the system's randomness.
    pub fn generate() -> io::Result<Self> {
        net::secret_seed().map(Self)
    }

    /// The key that peers are given.
    pub fn public(&self) -> BackboneKey {
        BackboneKey(Standard.public_key(&self.0))
    }

    /// The line that a key file holds, which `parse` reads back.
    pub fn reveal(&self) -> String {
        format!("{PREFIX}{}", hex::encode(self.0))
    }
}

impl FromStr for SecretKey {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let digits = text.trim().strip_prefix(PREFIX);
        digits
            .and_then(|digits| FromHex::from_hex(digits).ok())
            .map(Self)
            .ok_or(KeyError::NotSecret)
    }
}

/// Shows only the public key.
impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SecretKey").field("public", &self.public()).finish_non_exhaustive()
    }
}
