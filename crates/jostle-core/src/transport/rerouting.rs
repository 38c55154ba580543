//! Moving an open link to another path: a better one, or any that still works.

use std::time::Duration;

use rand::Rng;

use super::feed::Feed;
use super::link::{Link, Slot, State};
use super::message::LinkMessage;
use super::path::{Attempt, Path};
use super::table::LinkTable;
use crate::base::{AT_ONCE, Time, VisitId};
use crate::wire::Urgency;

/// A path that the other end's packets have come by is challenged at most this often, so that it
/// is never sent more than it brought.
const CHALLENGE_INTERVAL: Duration = Duration::from_millis(100);
/// A path that has brought a packet this lately is not given up for another that is no better.
const STILL_WORKING: Duration = Duration::from_millis(200);

impl<F: Feed> Link<F> {
    /// Takes note of the path that the newest packet came `by`.
    pub(super) fn came_by(&mut self, now: Time, by: Path, urgency: Urgency, rng: &mut impl Rng) {
        let State::Open(session) = &self.state else { return };
        if by == self.path {
            self.path_heard = now;
        } else if !by.can_be_forged()
            && (urgency == Urgency::Distress || session.liveness.has_called_for_help())
        {
            // The old path may only have had bad luck.
            let old = self.path;
            self.set_path(by);
            if old.rank() > by.rank() {
                self.trials.start(now, Attempt::on(old), rng.random());
            }
        } else if now - self.challenged >= CHALLENGE_INTERVAL
            && by.address().is_some()
            && (by.rank() > self.path.rank() || now - self.path_heard > STILL_WORKING)
        {
            self.challenged = now;
            self.trials.start(now, Attempt { sends: 1, ..Attempt::on(by) }, rng.random());
        }
    }

    /// Handles a message about paths, or gives it back.
    pub(super) fn steer(&mut self, now: Time, message: LinkMessage) -> Option<LinkMessage> {
        match message {
            LinkMessage::Challenge(echo) => {
                self.outbox.queue_once(&LinkMessage::Response(echo), AT_ONCE)
            }
            LinkMessage::Response(echo) => {
                let path = self.trials.path_of(echo)?;
                if path.rank() >= self.path.rank() || now - self.path_heard > STILL_WORKING {
                    self.set_path(path);
                    self.path_heard = now;
                }
                let rank = self.path.rank();
                self.trials.end(|tried| tried == path || tried.rank() < rank);
            }
            other => return Some(other),
        }
        None
    }

    /// Goes through `relay` without a trial. It will say so if it cannot forward this link.
    pub(crate) fn take_relay(&mut self, relay: VisitId) {
        self.set_path(Path::Via(relay));
    }

    /// Stops using a relay that cannot forward this link, or a channel that has closed.
    pub(crate) fn lose_path(&mut self, lost: Path) {
        self.trials.end(|tried| tried == lost);
        if self.path == lost {
            self.set_path(Path::BACKBONE);
        }
    }
}

impl<F: Feed> LinkTable<F> {
    /// Tries another path for a link that is dialling or open. It is taken if it answers.
    pub(crate) fn try_path(&mut self, now: Time, slot: Slot, attempt: Attempt) {
        let echo = self.rng.random();
        let link = self.at(slot);
        if link.is_dialing() || link.is_open() && link.path != attempt.path {
            link.trials.start(now, attempt, echo);
        }
    }

    /// Asks the other end of a link that [needs help](Link::needs_help) to answer over `detour`.
    pub(crate) fn call_for_help(&mut self, now: Time, slot: Slot, detour: Option<Path>) {
        let State::Open(session) = &mut self.slots[slot].state else { return };
        session.liveness.called_for_help();
        if let Some(detour) = detour {
            let datagram = session.seal_aside(now, Urgency::Distress, &[]);
            self.emit(now, slot, detour, datagram);
        }
    }
}
