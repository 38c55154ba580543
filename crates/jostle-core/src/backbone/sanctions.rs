//! Who has been kicked or banned, and the revocations that tell peers so.

use std::time::Duration;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::base::Time;
use crate::connectivity::Refusal;
use crate::crypto::{Claims, Identity, MAX_REVOCATIONS, MAX_USER_TEXT, Party, Revocation, Revoked};

/// The most bans in force.
pub const MAX_BANS: usize = 100_000;
/// The longest reason for a ban, in bytes: a refusal must be no larger than the login that it answers.
pub const MAX_REASON: usize = 120;

/// Voids a party's passes, and keeps it from getting new ones for a while. A kick is a ban that
/// ends when it begins.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ban {
    /// Who.
    pub party: Party,
    /// When it was decided. Enforcing it again after a restart keeps this time.
    pub issued: Time,
    /// When the party may log in again; perhaps [`Time::NEVER`].
    pub until: Time,
    /// What the party is told.
    pub reason: String,
}

/// Why a ban was not taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum BanError {
    #[error("the reason has {0} bytes; the limit is {MAX_REASON}")]
    LongReason(usize),
    #[error("the user's id has {0} bytes; the limit is {MAX_USER_TEXT}")]
    LongUser(usize),
    #[error("there are {MAX_BANS} bans already; lift some")]
    TooMany,
}

impl Ban {
    pub(super) fn refusal(&self) -> Refusal {
        let what = if self.until > self.issued { "banned" } else { "kicked" };
        let separator = if self.reason.is_empty() { "" } else { ": " };
        Refusal::new(Refusal::EXPELLED, format!("{what}{separator}{}", self.reason))
    }
}

#[derive(Debug, Default)]
pub(super) struct Sanctions {
    bans: FxHashMap<Party, Ban>,
    /// Oldest first.
    revocations: IndexMap<Party, (Revoked, Revocation), rustc_hash::FxBuildHasher>,
}

impl Sanctions {
    /// Takes a ban, and returns its revocation if that is news and passes from before may still hold.
    pub(super) fn impose(
        &mut self,
        now: Time,
        ban: &Ban,
        pass_lifetime: Duration,
        backbone: &Identity,
    ) -> Result<Option<Revocation>, BanError> {
        if self.bans.len() >= MAX_BANS {
            self.bans.retain(|_, ban| now < ban.until);
        }
        match &ban.party {
            _ if ban.reason.len() > MAX_REASON => {
                return Err(BanError::LongReason(ban.reason.len()));
            }
            Party::User(id) if id.len() > MAX_USER_TEXT => {
                return Err(BanError::LongUser(id.len()));
            }
            _ if now >= ban.until => {}
            _ if self.bans.len() >= MAX_BANS => return Err(BanError::TooMany),
            party => _ = self.bans.insert(party.clone(), ban.clone()),
        }
        let revoked = Revoked {
            party: ban.party.clone(),
            issued: ban.issued,
            expiry: ban.issued + pass_lifetime,
        };
        let held = self.revocations.get(&ban.party);
        if now >= revoked.expiry || held.is_some_and(|(held, _)| held.issued >= ban.issued) {
            return Ok(None);
        }
        self.revocations.retain(|party, (held, _)| now < held.expiry && *party != ban.party);
        if self.revocations.len() >= MAX_REVOCATIONS {
            self.revocations.shift_remove_index(0);
        }
        let revocation = Revocation::issue(backbone, &revoked);
        self.revocations.insert(ban.party.clone(), (revoked, revocation.clone()));
        Ok(Some(revocation))
    }

    /// Lets a party log in again. Its old passes stay void.
    pub(super) fn lift(&mut self, party: &Party) -> Option<Ban> {
        self.bans.remove(party)
    }

    pub(super) fn bans(&self, now: Time) -> impl Iterator<Item = &Ban> {
        self.bans.values().filter(move |ban| now < ban.until)
    }

    /// The revocations in force, newest first.
    pub(super) fn revocations(&self, now: Time) -> impl Iterator<Item = &Revocation> {
        let standing =
            self.revocations.values().rev().filter(move |(revoked, _)| now < revoked.expiry);
        standing.map(|(_, revocation)| revocation)
    }

    /// Fails if the holder of a pass with these claims is not to be let in.
    pub(super) fn check(&self, now: Time, claims: &Claims) -> Result<(), Refusal> {
        Party::all_of(claims).try_for_each(|party| {
            if let Some(ban) = self.bans.get(&party).filter(|ban| now < ban.until) {
                return Err(ban.refusal());
            }
            match self.revocations.get(&party) {
                Some((revoked, _))
                    if claims.issued <= revoked.issued || matches!(party, Party::Visit(_)) =>
                {
                    Err(Refusal::new(Refusal::EXPELLED, "kicked"))
                }
                _ => Ok(()),
            }
        })
    }
}
