//! Checking the tokens that a game's login service signs.

use std::fmt;

use jostle_core::crypto::{MAX_USER_TEXT, Role, User};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{DecodingKey, Validation};
use serde::Deserialize;

use super::StartError;

/// A shorter secret could be guessed from any one token.
const LEAST_SECRET: usize = 32;
/// How far the login service's clock may be from the backbone's, in seconds.
const LEEWAY_S: u64 = 5;

/// How to know a token from the game's login service: a JWT with `sub`, `exp` and `space`, and
/// perhaps `name` and `role`.
#[derive(Clone)]
pub struct Tokens {
    key: DecodingKey,
    validation: Validation,
}

#[derive(Deserialize)]
struct Claims {
    sub: Option<String>,
    space: Option<String>,
    name: Option<String>,
    role: Option<String>,
}

impl Tokens {
    /// For tokens signed by HS256, HS384 or HS512, with a secret of at least 32 bytes.
    pub fn with_secret(secret: impl AsRef<[u8]>) -> Result<Self, StartError> {
        let (secret, length) = (secret.as_ref(), secret.as_ref().len());
        let key = DecodingKey::from_secret(secret).ok().filter(|_| length >= LEAST_SECRET);
        let complaint =
            || format!("the token secret has {length} bytes; it needs at least {LEAST_SECRET}");
        key.map(Self::new).ok_or_else(|| StartError::Setting(complaint()))
    }

    /// For tokens signed by the holder of an RSA, ECDSA or Ed25519 key, whose public half this is.
    pub fn with_public_key_pem(pem: impl AsRef<[u8]>) -> Result<Self, StartError> {
        let readers =
            [DecodingKey::from_ed_pem, DecodingKey::from_ec_pem, DecodingKey::from_rsa_pem];
        // An RSA private key would be read as a public one that verifies nothing.
        let is_public = !String::from_utf8_lossy(pem.as_ref()).contains("PRIVATE KEY");
        let key =
            readers.into_iter().find_map(|read| read(pem.as_ref()).ok()).filter(|_| is_public);
        let complaint = "the tokens' key is not an RSA, ECDSA or Ed25519 public key in PEM";
        key.map(Self::new).ok_or_else(|| StartError::Setting(complaint.into()))
    }

    fn new(key: DecodingKey) -> Self {
        // A program that has chosen its own provider keeps it.
        let _ = jsonwebtoken::crypto::rust_crypto::DEFAULT_PROVIDER.install_default();
        let mut validation = Validation::new_for_family(key.family());
        (validation.leeway, validation.validate_nbf) = (LEEWAY_S, true);
        Self { key, validation }
    }

    /// Requires this `iss`.
    #[must_use]
    pub fn issuer(mut self, issuer: &str) -> Self {
        self.validation.set_issuer(&[issuer]);
        self.validation.required_spec_claims.insert("iss".into());
        self
    }

    /// Requires this `aud`. Without it, a token that names any audience is refused.
    #[must_use]
    pub fn audience(mut self, audience: &str) -> Self {
        self.validation.set_audience(&[audience]);
        self.validation.required_spec_claims.insert("aud".into());
        self
    }

    /// Whom `token` lets into `space`, or else what is wrong with it, to follow "the token".
    pub(super) fn check(&self, space: &str, token: &str) -> Result<User, String> {
        let decoded = jsonwebtoken::decode::<Claims>(token.trim(), &self.key, &self.validation);
        let Claims { sub, space: allowed, name, role } =
            decoded.map_err(|error| fault(error.kind()))?.claims;
        let id = sub.filter(|id| !id.is_empty()).ok_or("has no `sub`")?;
        if allowed.ok_or("has no `space`")? != space {
            return Err(format!("is for another space than \"{space}\""));
        } else if id.len().max(name.as_ref().map_or(0, String::len)) > MAX_USER_TEXT {
            return Err(format!("has a `sub` or `name` of over {MAX_USER_TEXT} bytes"));
        }
        Ok(User {
            id,
            name,
            role: match role.as_deref() {
                Some("speaker") => Role::Speaker,
                Some("trusted") => Role::Trusted,
                _ => Role::Player,
            },
        })
    }
}

fn fault(error: &ErrorKind) -> String {
    match error {
        ErrorKind::MissingRequiredClaim(claim) => return format!("has no valid `{claim}`"),
        ErrorKind::InvalidClaimFormat(claim) => return format!("has a malformed `{claim}`"),
        ErrorKind::ExpiredSignature => "has expired",
        ErrorKind::ImmatureSignature => "is not valid yet",
        ErrorKind::InvalidSignature => "has a wrong signature",
        ErrorKind::InvalidAlgorithm => {
            "is signed by another algorithm than the backbone's key is for"
        }
        ErrorKind::InvalidIssuer => "is from another issuer",
        ErrorKind::InvalidAudience => "is for another audience",
        _ => "is not a JWT, has an unknown `alg`, or has a claim that is not a string",
    }
    .into()
}

/// Leaves out the secret.
impl fmt::Debug for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokens").field("family", &self.key.family()).finish_non_exhaustive()
    }
}
