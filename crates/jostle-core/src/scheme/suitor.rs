//! Asking for links to avatars that the peer has only heard of.

use std::time::Duration;

use crate::id::IdMap;
use crate::peer::Parts;
use crate::{Time, VisitId};

/// How long an invitation has to turn into a link, before it is sent again.
const INVITE_TIMEOUT: Duration = Duration::from_millis(700);

/// The invitations that are under way.
#[derive(Debug, Default)]
pub(super) struct Suitor {
    invited: IdMap<Time>,
}

impl Suitor {
    /// Invites each of `wanted` that is neither linked nor just invited.
    pub(super) fn court(&mut self, parts: &mut Parts, wanted: impl IntoIterator<Item = VisitId>) {
        self.invited.retain(|_, &mut sent| parts.now - sent < INVITE_TIMEOUT);
        for id in wanted {
            if parts.links.find(id).is_none() && !self.invited.contains_key(&id) {
                self.invited.insert(id, parts.now);
                parts.invite(id, true);
            }
        }
    }
}
