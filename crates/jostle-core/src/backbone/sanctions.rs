//! Who has been kicked or banned, and the revocations that tell peers so.

use std::collections::VecDeque;
use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::base::{Time, VisitId};
use crate::connectivity::Refusal;
use crate::crypto::{Claims, Identity, MAX_USER_TEXT, Party, Revocation, Revoked};

/// The most bans in force.
pub const MAX_BANS: usize = 100_000;
/// A newcomer is sent this many of the latest revocations of bans, and asks about the rest.
const REVOCATIONS_TOLD: usize = 256;
/// The most users whose last visit is remembered, and the most replaced visits.
const MAX_REMEMBERED: usize = 500_000;
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);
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
    revocations: FxHashMap<Party, (Revoked, Revocation)>,
    /// The parties of the latest that are not of replaced visits, newest first.
    latest: VecDeque<Party>,
    /// Each user's last visit, and when its pass expires.
    visits: FxHashMap<String, (VisitId, Time)>,
    /// When what has expired was last dropped.
    swept: Time,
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
            is_replaced: false,
        };
        let held = self.revocations.get(&ban.party);
        if now >= revoked.expiry || held.is_some_and(|(held, _)| held.issued >= ban.issued) {
            return Ok(None);
        }
        self.latest.truncate(REVOCATIONS_TOLD - 1);
        self.latest.push_front(ban.party.clone());
        Ok(Some(self.revoke(now, revoked, backbone)))
    }

    /// Notes that `user` is now on `visit`. Returns the one before if its pass still holds, with a revocation.
    pub(super) fn succeed(
        &mut self,
        now: Time,
        user: &str,
        (visit, expiry): (VisitId, Time),
        backbone: &Identity,
    ) -> Option<(VisitId, Revocation)> {
        self.sweep(now);
        let before = match self.visits.len() < MAX_REMEMBERED {
            true => self.visits.insert(user.into(), (visit, expiry)),
            false => self.visits.remove(user),
        };
        let (earlier, expiry) =
            before.filter(|&(earlier, expiry)| earlier != visit && now < expiry)?;
        let revoked =
            Revoked { party: Party::Visit(earlier), issued: now, expiry, is_replaced: true };
        Some((earlier, self.revoke(now, revoked, backbone)))
    }

    fn revoke(&mut self, now: Time, revoked: Revoked, backbone: &Identity) -> Revocation {
        self.sweep(now);
        let revocation = Revocation::issue(backbone, &revoked);
        // However many visits are replaced, there is room left for every ban.
        if self.revocations.len() < MAX_REMEMBERED + if revoked.is_replaced { 0 } else { MAX_BANS }
        {
            self.revocations.insert(revoked.party.clone(), (revoked, revocation.clone()));
        }
        revocation
    }

    fn sweep(&mut self, now: Time) {
        if now - self.swept >= SWEEP_INTERVAL {
            self.revocations.retain(|_, (revoked, _)| now < revoked.expiry);
            self.visits.retain(|_, &mut (_, expiry)| now < expiry);
            self.swept = now;
        }
    }

    pub(super) fn revocation_of(&self, now: Time, party: &Party) -> Option<&Revocation> {
        self.revocations
            .get(party)
            .filter(|(revoked, _)| now < revoked.expiry)
            .map(|(_, revocation)| revocation)
    }

    /// Whether there may be revocations besides those that a newcomer is told.
    pub(super) fn has_untold(&self) -> bool {
        self.revocations.len()
            > self.latest.iter().filter(|party| self.revocations.contains_key(party)).count()
    }

    /// Lets a party log in again. Its old passes stay void.
    pub(super) fn lift(&mut self, party: &Party) -> Option<Ban> {
        self.bans.remove(party)
    }

    pub(super) fn bans(&self, now: Time) -> impl Iterator<Item = &Ban> {
        self.bans.values().filter(move |ban| now < ban.until)
    }

    /// The revocations that a newcomer is told.
    pub(super) fn revocations(&self, now: Time) -> impl Iterator<Item = &Revocation> {
        self.latest.iter().filter_map(move |party| self.revocation_of(now, party))
    }

    /// Fails if the holder of a pass with these claims is not to be let in.
    pub(super) fn check(&self, now: Time, claims: &Claims) -> Result<(), Refusal> {
        Party::all_of(claims).try_for_each(|party| {
            if let Some(ban) = self.bans.get(&party).filter(|ban| now < ban.until) {
                return Err(ban.refusal());
            }
            match self.revocations.get(&party).filter(|(revoked, _)| now < revoked.expiry) {
                Some((revoked, _)) if revoked.is_replaced => Err(replaced()),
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

pub(super) fn replaced() -> Refusal {
    Refusal::new(Refusal::REPLACED, "the same user has logged in again")
}
