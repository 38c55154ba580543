//! The key by which a peer knows its backbone.

use std::fmt;
use std::str::FromStr;

use hex::FromHex;
use jostle_core::crypto::{PublicKey, Standard, Suite};

/// A backbone's public key. It is no secret: build it into the game, or send it along with the token.
///
/// ```
/// let text = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a";
/// let key: jostle::BackboneKey = text.parse()?;
/// assert_eq!(key.to_string(), text);
/// # Ok::<(), jostle::KeyError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BackboneKey(pub(crate) PublicKey);

/// Why a text is not a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// It is not a public key.
    #[error("not a backbone's public key: that is the 64 hex digits which `jostle keygen` prints")]
    NotPublic,
    /// It is not a secret key.
    #[error(
        "not a backbone's secret key: that is the line which `jostle keygen` writes to its file"
    )]
    NotSecret,
}

impl FromStr for BackboneKey {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let key = FromHex::from_hex(text.trim()).ok().map(PublicKey);
        key.filter(|key| Standard.exchange_key(key).is_some()).map(Self).ok_or(KeyError::NotPublic)
    }
}

impl fmt::Display for BackboneKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0.0))
    }
}

impl fmt::Debug for BackboneKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BackboneKey({self})")
    }
}
