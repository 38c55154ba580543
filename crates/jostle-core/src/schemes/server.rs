//! Client/server: the baseline, with the same replication as every other scheme.

use std::time::Duration;

use super::strategy::{Action, Actions, Room, SchemeEvent, Strategy};
use crate::connectivity::{Connection, Parts};

/// After a new login, the backbone has this long to say again who is in view. It knows nothing of
/// what it said before, so it would never put the others right.
const RESTREAMING: Duration = Duration::from_secs(2);

/// A peer that has no links, and always reports.
pub(super) struct Client;

impl Strategy for Client {
    fn link_cap(&self, _asked: usize) -> usize {
        0
    }

    fn is_reporting(&self) -> bool {
        true
    }

    fn room_for_link(&self, _: &Parts, _needed: bool) -> Room {
        Room::Full
    }

    fn handle(&mut self, parts: &Parts, event: SchemeEvent, actions: &mut Actions) {
        let logged_in = parts.uplink.interrupted;
        if matches!(event, SchemeEvent::Surveyed)
            && *parts.uplink.connection() == Connection::Connected
            && parts.now - logged_in >= RESTREAMING
        {
            let left_over =
                parts.view.iter().filter(|(_, known)| !known.lapsed && known.heard < logged_in);
            left_over.for_each(|(entry, _)| actions.push(Action::Lapse(entry)));
        }
    }
}
