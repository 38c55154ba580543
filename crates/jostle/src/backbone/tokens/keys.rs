//! The keys that tokens are checked with, as PEM and JWKS give them.

use jsonwebtoken::DecodingKey;
use jsonwebtoken::jwk::{AlgorithmParameters, Jwk, PublicKeyUse};
use serde::Deserialize;
use serde_json::Value;

const PEM_START: &str = "-----BEGIN";

#[derive(Clone)]
pub(super) struct Key {
    /// The `kid` of its tokens. A key without one is tried on every token.
    pub(super) id: Option<String>,
    pub(super) key: DecodingKey,
}

/// Every key in a text of one or more PEM blocks.
pub(super) fn from_pem(text: &str) -> Result<Vec<Key>, String> {
    let readers = [DecodingKey::from_ed_pem, DecodingKey::from_ec_pem, DecodingKey::from_rsa_pem];
    let read = |block: &str| {
        let pem = format!("{PEM_START}{block}");
        let key = readers.into_iter().find_map(|read| read(pem.as_bytes()).ok())?;
        // An RSA private key would be read as a public one that verifies nothing.
        (!block.contains("PRIVATE KEY")).then_some(Key { id: None, key })
    };
    let keys: Option<Vec<Key>> = text.split(PEM_START).skip(1).map(read).collect();
    let complaint = "the tokens' key is not an RSA, ECDSA or Ed25519 public key in PEM";
    keys.filter(|keys| !keys.is_empty()).ok_or_else(|| complaint.into())
}

#[derive(Deserialize)]
struct KeySet {
    keys: Vec<Value>,
}

/// The public signing keys in a JWKS. As RFC 7517 asks, those of other kinds are passed over.
pub(super) fn from_jwks(text: &str) -> Result<Vec<Key>, String> {
    let set: KeySet =
        serde_json::from_str(text).map_err(|cause| format!("it is not a JWKS: {cause}"))?;
    let known = set.keys.into_iter().filter_map(|key| serde_json::from_value::<Jwk>(key).ok());
    let signing = known.filter(|jwk| {
        jwk.common.public_key_use.as_ref().is_none_or(|purpose| *purpose == PublicKeyUse::Signature)
            && !matches!(jwk.algorithm, AlgorithmParameters::OctetKey(_))
    });
    let keys: Vec<Key> = signing
        .filter_map(|jwk| {
            Some(Key { key: DecodingKey::from_jwk(&jwk).ok()?, id: jwk.common.key_id })
        })
        .collect();
    if keys.is_empty() { Err("its JWKS has no public key for signatures".into()) } else { Ok(keys) }
}

impl Key {
    /// Whether a token with this `kid` may have been signed by it.
    pub(super) fn may_be(&self, kid: Option<&String>) -> bool {
        self.id.as_ref().zip(kid).is_none_or(|(id, kid)| id == kid)
    }
}
