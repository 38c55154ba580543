//! Checking the tokens that a game's login service signs.

mod claims;
mod keyring;
mod keys;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use jostle_core::connectivity::Refusal;
use jostle_core::crypto::User;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{DecodingKey, Validation};
use serde_json::Value;

use self::claims::ClaimNames;
use self::keyring::{Keyring, Source};
use self::keys::Key;
use super::StartError;

/// A shorter secret could be guessed from any one token.
const LEAST_SECRET: usize = 32;
/// How far the login service's clock may be from the backbone's, in seconds.
const LEEWAY_S: u64 = 5;

/// How to know a token from the game's login service. Unless other claims are named, that is a JWT
/// with `sub`, `exp` and `space`, and perhaps `name` and `role`.
///
/// A claim's name may lead into objects, as `realm_access.roles` does.
///
/// ```no_run
/// let tokens = jostle::Tokens::with_jwks_url("https://login.example/.well-known/jwks.json")?
///     .issuer("https://login.example/")
///     .audience("world")
///     .roles_claim("permissions")
///     .open_spaces(["lobby", "breakout-*"]);
/// # Ok::<(), jostle::StartError>(())
/// ```
#[derive(Clone)]
pub struct Tokens {
    keyring: Arc<Keyring>,
    issuer: Option<String>,
    audience: Option<String>,
    claims: ClaimNames,
}

impl Tokens {
    /// For tokens signed by HS256, HS384 or HS512, with a secret of at least 32 bytes.
    pub fn with_secret(secret: impl AsRef<[u8]>) -> Result<Self, StartError> {
        let (secret, length) = (secret.as_ref(), secret.as_ref().len());
        let key = DecodingKey::from_secret(secret).ok().filter(|_| length >= LEAST_SECRET);
        let complaint =
            || format!("the token secret has {length} bytes; it needs at least {LEAST_SECRET}");
        let key = key.ok_or_else(|| StartError::Setting(complaint()))?;
        Ok(Self::new(Keyring::fixed(vec![Key { id: None, key }])))
    }

    /// For tokens signed by the holder of an RSA, ECDSA or Ed25519 key, whose public half this is.
    /// It may be several, one after another.
    pub fn with_public_key_pem(pem: impl AsRef<[u8]>) -> Result<Self, StartError> {
        let keys =
            keys::from_pem(&String::from_utf8_lossy(pem.as_ref())).map_err(StartError::Setting)?;
        Ok(Self::new(Keyring::fixed(keys)))
    }

    /// The same from files, which are read again when they change.
    pub fn with_public_key_files(
        files: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Result<Self, StartError> {
        Keyring::follow(Source::PemFiles(files.into_iter().map(Into::into).collect()))
            .map(Self::new)
    }

    /// For tokens signed by a key of the JWKS in this file, which is read again when it changes.
    pub fn with_jwks_file(file: impl Into<PathBuf>) -> Result<Self, StartError> {
        Keyring::follow(Source::JwksFile(file.into())).map(Self::new)
    }

    /// The same from a provider. It is fetched now, every five minutes, and when a token names an
    /// unknown key. While the provider is down, the keys last fetched serve.
    pub fn with_jwks_url(url: &str) -> Result<Self, StartError> {
        Keyring::follow(Source::url(url)?).map(Self::new)
    }

    fn new(keyring: Arc<Keyring>) -> Self {
        // A program that has chosen its own provider keeps it.
        let _ = jsonwebtoken::crypto::rust_crypto::DEFAULT_PROVIDER.install_default();
        Self { keyring, issuer: None, audience: None, claims: ClaimNames::default() }
    }

    /// Requires this `iss`.
    #[must_use]
    pub fn issuer(mut self, issuer: &str) -> Self {
        self.issuer = Some(issuer.into());
        self
    }

    /// Requires this `aud`. Without it, a token that names any audience is refused.
    #[must_use]
    pub fn audience(mut self, audience: &str) -> Self {
        self.audience = Some(audience.into());
        self
    }

    /// The claim that holds the user's id; `sub` unless set.
    #[must_use]
    pub fn id_claim(mut self, claim: &str) -> Self {
        self.claims.id = claim.into();
        self
    }

    /// The claim that holds the name to show; `name` unless set.
    #[must_use]
    pub fn name_claim(mut self, claim: &str) -> Self {
        self.claims.name = claim.into();
        self
    }

    /// The claim that holds a role, or a list of them; `role` unless set.
    #[must_use]
    pub fn roles_claim(mut self, claim: &str) -> Self {
        self.claims.roles = claim.into();
        self
    }

    /// The claim that holds the space which the token opens, or a list of them, in which `*` stands
    /// for any text. Unless set it is `space`, and names are taken as they are.
    #[must_use]
    pub fn spaces_claim(mut self, claim: &str) -> Self {
        self.claims.spaces = Some(claim.into());
        self
    }

    /// The spaces that every valid token opens. In their names, `*` stands for any text.
    #[must_use]
    pub fn open_spaces(mut self, spaces: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.claims.open_spaces = spaces.into_iter().map(Into::into).collect();
        self
    }

    /// Whom `token` lets into `space`.
    pub(super) fn check(&self, space: &str, token: Option<&str>) -> Result<User, Refusal> {
        let refuse = |fault: &str| Refusal::new(Refusal::TOKEN, format!("the token {fault}"));
        let token = token.ok_or_else(|| refuse("is missing"))?.trim();
        let header =
            jsonwebtoken::decode_header(token).map_err(|error| refuse(&fault(error.kind())))?;
        let keys = self.keyring.keys();
        let named = keys.iter().filter(|key| key.may_be(header.kid.as_ref()));
        let mut refusal = None;
        for Key { key, .. } in named {
            match jsonwebtoken::decode::<Value>(token, key, &self.validation(key))
                .map_err(|error| error.into_kind())
            {
                Ok(decoded) => {
                    return self
                        .claims
                        .user(&decoded.claims, space)
                        .map_err(|fault| refuse(&fault));
                }
                Err(ErrorKind::InvalidAlgorithm) if refusal.is_some() => {}
                Err(
                    error @ (ErrorKind::InvalidAlgorithm
                    | ErrorKind::InvalidSignature
                    | ErrorKind::InvalidEcdsaKey),
                ) => refusal = Some(refuse(&fault(&error))),
                Err(error) => return Err(refuse(&fault(&error))),
            }
        }
        Err(match refusal {
            Some(refusal) => refusal,
            None if self.keyring.may_yet_get(header.kid.as_deref().unwrap_or_default()) => {
                Refusal::new(Refusal::UNDECIDED, "")
            }
            None => refuse("has a `kid` that is none of the backbone's keys"),
        })
    }

    /// Whom `token` names, if one of the keys has signed it, whatever else is wrong with it.
    pub(super) fn claimant(&self, token: &str) -> Option<String> {
        let kid = jsonwebtoken::decode_header(token.trim()).ok()?.kid;
        self.keyring.keys().iter().filter(|key| key.may_be(kid.as_ref())).find_map(
            |Key { key, .. }| {
                let mut lenient = Validation::new_for_family(key.family());
                (lenient.validate_exp, lenient.validate_aud) = (false, false);
                lenient.required_spec_claims.clear();
                self.claims
                    .id(&jsonwebtoken::decode::<Value>(token.trim(), key, &lenient).ok()?.claims)
                    .ok()
            },
        )
    }

    fn validation(&self, key: &DecodingKey) -> Validation {
        let mut validation = Validation::new_for_family(key.family());
        (validation.leeway, validation.validate_nbf) = (LEEWAY_S, true);
        if let Some(issuer) = &self.issuer {
            validation.set_issuer(&[issuer]);
            validation.required_spec_claims.insert("iss".into());
        }
        if let Some(audience) = &self.audience {
            validation.set_audience(&[audience]);
            validation.required_spec_claims.insert("aud".into());
        }
        validation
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
        _ => "is not a JWT, or has an unknown `alg`",
    }
    .into()
}

/// Leaves out the keys.
impl fmt::Debug for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokens").field("claims", &self.claims).finish_non_exhaustive()
    }
}
