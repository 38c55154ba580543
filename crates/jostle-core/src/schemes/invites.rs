//! Asking for links to avatars that the peer has only heard of.

use std::time::Duration;

use super::strategy::{Action, Actions};
use crate::base::{IdMap, Time, VisitId};
use crate::connectivity::Parts;

/// How long an invitation has to turn into a link, before it is sent again.
const INVITE_TIMEOUT: Duration = Duration::from_millis(700);

/// The invitations that are under way.
#[derive(Debug, Default)]
pub(super) struct PendingInvites {
    invited: IdMap<Time>,
}

impl PendingInvites {
    /// Invites each of `wanted` that is neither linked nor just invited.
    pub(super) fn invite(
        &mut self,
        parts: &Parts,
        wanted: impl IntoIterator<Item = VisitId>,
        actions: &mut Actions,
    ) {
        self.invited.retain(|_, &mut sent| parts.now - sent < INVITE_TIMEOUT);
        for id in wanted {
            if parts.links.find(id).is_none() && !self.invited.contains_key(&id) {
                self.invited.insert(id, parts.now);
                actions.push(Action::Invite(id));
            }
        }
    }
}
