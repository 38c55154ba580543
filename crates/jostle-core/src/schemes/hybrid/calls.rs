//! Who learns a peer's address: those that it calls, and those whose calls it chooses to answer.
//!
//! A call carries no address. The answer is the callee's, sealed for the caller, who then dials.

use std::time::Duration;

use crate::base::{IdMap, Time, VisitId};
use crate::connectivity::{DialReason, Parts, PeerAddress};
use crate::crypto::PublicKey;
use crate::schemes::strategy::{Action, Actions};

/// A call that is not answered in this long has been turned down.
const RINGING: Duration = Duration::from_millis(1000);
/// A link has this long to become direct. A data channel takes seven round trips.
pub(super) const CONNECTING: Duration = Duration::from_millis(4000);
/// A caller that has been answered dials within this long.
const DIALLING: Duration = Duration::from_millis(1500);
/// One that ends sooner than this was given up, rather than unable to open.
const FAIR_TRY: Duration = Duration::from_millis(2000);
/// How long an avatar is left alone after it has turned a call down, and after it proved unreachable.
const AFTER_REFUSAL: Duration = Duration::from_secs(2);
const AFTER_FAILURE: Duration = Duration::from_secs(60);
/// The pause in all calls doubles from this with each failure in a row, so many times.
const FIRST_PAUSE: Duration = Duration::from_millis(125);
const MOST_DOUBLINGS: u32 = 7;
/// The most calls under way, and the most answered.
const MOST_CALLS: usize = 12;
const MOST_ANSWERED: usize = 128;
/// A page that opens more channels than this at once finishes none of them in time.
const MOST_CHANNELS_OPENING: usize = 12;
const MOST_AVOIDED: usize = 1024;

struct Call {
    made: Time,
    is_answered: bool,
    /// When its link was last seen opening.
    tried: Time,
}

#[derive(Default)]
pub(super) struct Calls {
    made: IdMap<Call>,
    /// Those whose calls were answered, and when.
    answered: IdMap<Time>,
    /// Those not to call, and until when.
    avoided: IdMap<Time>,
    failures: u32,
    paused_until: Option<Time>,
}

impl Calls {
    pub(super) fn is_expected(&self, id: VisitId) -> bool {
        self.made.contains_key(&id) || self.answered.contains_key(&id)
    }

    pub(super) fn is_avoided(&self, id: VisitId) -> bool {
        self.avoided.contains_key(&id)
    }

    pub(super) fn avoid(&mut self, id: VisitId, until: Time) {
        if self.avoided.len() >= MOST_AVOIDED {
            self.avoided.shift_remove_index(0);
        }
        let held = self.avoided.entry(id).or_insert(until);
        *held = until.max(*held);
    }

    pub(super) fn forgive(&mut self, id: VisitId) {
        self.avoided.shift_remove(&id);
    }

    /// Asks for a link to `id`, as a `near` one or as to a carrier. Returns whether there is one, or
    /// one is on its way.
    pub(super) fn call(
        &mut self,
        parts: &Parts,
        id: VisitId,
        near: bool,
        actions: &mut Actions,
    ) -> bool {
        if parts.links.find(id).is_some() || self.is_expected(id) {
            return true;
        }
        // Behind a symmetric NAT, most calls are expected to fail.
        let is_promising = parts.own.membership.symmetric
            && parts.view.get(id).is_some_and(|known| !known.record.membership.behind_nat);
        let may_call = !self.is_avoided(id)
            && (self.paused_until.is_none_or(|until| parts.now >= until) || is_promising)
            && self.made.len() < MOST_CALLS >> self.failures.min(3)
            && parts.links.count() + self.made.len() < parts.max_links;
        if may_call {
            self.made.insert(id, Call { made: parts.now, is_answered: false, tried: parts.now });
            actions.push(Action::Call { to: id, near });
        }
        may_call
    }

    pub(super) fn answer(&mut self, parts: &Parts, caller: PublicKey, actions: &mut Actions) {
        let opening = self.answered.keys().filter(|&&id| parts.links.direct(id).is_none());
        let most = if parts.reach.is_browser() { MOST_CHANNELS_OPENING } else { MOST_ANSWERED };
        if opening.count() < most
            && self.answered.len() < MOST_ANSWERED
            && parts.links.count() < parts.max_links
        {
            self.answered.insert(caller.visit(), parts.now);
            actions.push(Action::GiveAddress(caller));
        }
    }

    /// Takes the answer to a call, or the address from which a caller is now dialling.
    pub(super) fn take_address(
        &mut self,
        parts: &Parts,
        address: Box<PeerAddress>,
        actions: &mut Actions,
    ) {
        let id = address.visit();
        let is_answer = self
            .made
            .get_mut(&id)
            .is_some_and(|call| !std::mem::replace(&mut call.is_answered, true));
        if is_answer && parts.links.find(id).is_none() {
            actions.push(Action::Dial(address, DialReason::Direct));
        } else if self.is_expected(id) {
            actions.push(Action::Punch(address));
        }
    }

    /// Settles the calls that have got through, or have had their time.
    pub(super) fn review(&mut self, parts: &Parts) {
        let now = parts.now;
        self.avoided.retain(|_, until| now < *until);
        self.answered.retain(|&id, answered| {
            now - *answered < if parts.links.find(id).is_some() { CONNECTING } else { DIALLING }
        });
        let is_through = |id: VisitId| parts.links.direct(id).is_some();
        let settled = self.made.extract_if(.., |&id, call| {
            let is_opening = parts.links.find(id).is_some();
            if is_opening {
                call.tried = now;
            }
            is_through(id) || now - call.made >= if is_opening { CONNECTING } else { RINGING }
        });
        for (id, call) in settled.collect::<Vec<_>>() {
            if is_through(id) {
                (self.failures, self.paused_until) = (0, None);
            } else if call.tried - call.made >= FAIR_TRY {
                self.avoid(id, now + AFTER_FAILURE);
                self.failures = MOST_DOUBLINGS.min(self.failures + 1);
                self.paused_until = Some(now + FIRST_PAUSE * (1 << self.failures));
            } else {
                self.avoid(id, now + AFTER_REFUSAL);
            }
        }
    }

    /// Whether its latest attempt at a link came to nothing.
    pub(super) fn is_failing(&self) -> bool {
        self.failures > 0
    }
}
