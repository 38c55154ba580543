//! The backbone's signed word that passes which it gave no longer hold.

use serde::{Deserialize, Serialize};

use super::identity::Identity;
use super::pass::{Claims, PassVerifier};
use super::suite::Signature;
use crate::base::{Time, VisitId, codec};

/// Someone who can be kicked, banned or blocked.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Party {
    /// The user with this id, on every visit.
    User(String),
    /// One visit. That is all there is to name where the backbone asks for no token.
    Visit(VisitId),
}

impl Party {
    /// The names of the holder of a pass.
    pub(crate) fn all_of(claims: &Claims) -> impl Iterator<Item = Self> + use<> {
        let user = claims.user.as_ref().map(|user| Self::User(user.id.clone()));
        user.into_iter().chain([Self::Visit(claims.visit())])
    }
}

/// What a revocation says. Later versions may append fields.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Revoked {
    pub(crate) party: Party,
    /// Its passes from up to this time are void, however many it has gathered.
    pub(crate) issued: Time,
    /// By this time they have all expired anyway.
    pub(crate) expiry: Time,
    /// Whether its user has only logged in again, and done nothing wrong.
    pub(crate) is_replaced: bool,
}

/// Voids one party's passes in every space. It proves itself, so any peer may pass it on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revocation {
    terms: Vec<u8>,
    signature: Signature,
}

impl Revocation {
    pub(crate) fn issue(backbone: &Identity, revoked: &Revoked) -> Self {
        let terms = codec::encode(revoked);
        Self { signature: backbone.sign(&signed_text(&terms)), terms }
    }

    /// What it claims to say.
    pub(crate) fn unchecked(&self) -> Option<Revoked> {
        codec::decode(&self.terms)
    }

    pub(crate) fn is_genuine(&self, verifier: &PassVerifier) -> bool {
        verifier.suite().verify(verifier.backbone(), &signed_text(&self.terms), &self.signature)
    }
}

fn signed_text(terms: &[u8]) -> Vec<u8> {
    codec::encode(&("jostle revocation", terms))
}
