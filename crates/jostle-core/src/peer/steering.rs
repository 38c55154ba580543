//! A peer and its scheme: telling it what happens, and doing as it says.

use super::Peer;
use crate::base::VisitId;
use crate::connectivity::{DialReason, Parts};
use crate::replication::Provenance;
use crate::schemes::{Action, Room, SchemeEvent};

impl Peer {
    pub(super) fn tell_scheme(&mut self, event: SchemeEvent) {
        self.tell_scheme_from(self.id(), event);
    }

    /// The same for an event that the link to `from` has brought.
    pub(super) fn tell_scheme_from(&mut self, from: VisitId, event: SchemeEvent) {
        let mut actions = std::mem::take(&mut self.actions);
        self.strategy.handle(&self.parts, event, &mut actions);
        actions.drain().for_each(|action| _ = self.perform(action, from));
        self.actions = actions;
    }

    /// Whether to take one more link. Closes another for it, if the scheme says so.
    pub(super) fn make_room(&mut self, needed: bool) -> bool {
        let room = self.strategy.room_for_link(&self.parts, needed);
        if let Room::InPlaceOf(spare) = room {
            self.perform(Action::Close(spare), self.id());
        }
        room != Room::Full && self.parts.links.count() < self.parts.max_links
    }

    fn perform(&mut self, action: Action, from: VisitId) -> Option<()> {
        let Parts { now, links, view, uplink, own, .. } = &mut self.parts;
        match action {
            Action::Send { to, payload, purpose, due, urgency } => {
                links.to(to)?.queue(payload, purpose, due, urgency)
            }
            Action::Notify { to, about, earliest } => {
                links.to(to)?.feed.sender.notify(about, earliest)
            }
            Action::Enqueue { to, about, due, urgency } => {
                links.to(to)?.feed.sender.enqueue(about, due, urgency)
            }
            Action::Invite { id, needed } => self.parts.invite(id, needed),
            Action::Dial(peer_address) => _ = self.parts.dial(&peer_address, DialReason::Neighbour),
            Action::Punch(peer_address) => self.parts.punch(&peer_address),
            Action::Close(id) => links.close(*now, links.find(id)?),
            Action::SetIdleTimeout(id, timeout) => links.set_idle_timeout(links.find(id)?, timeout),
            Action::Enter => uplink.enter(*now, links, own),
            Action::LearnHint(hint, route) => self.learn(*hint, Provenance { from, route }),
            Action::Lapse(entry) => view[entry].lapsed = true,
            Action::Confirm(entry) => view[entry].heard = *now,
            Action::SetMute(entry, mute) => view[entry].mute = mute,
        }
        Some(())
    }
}
