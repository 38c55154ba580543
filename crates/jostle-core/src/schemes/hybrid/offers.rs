//! Offering records instead of sending them.
//!
//! Cells shift all the time, and the link that takes over an avatar cannot know what the last one
//! delivered. Nearly always it delivered everything, so the new owner lists its records by their
//! three-byte marks, and the receiver requests the few that it lacks.

use std::time::Duration;

use smallvec::SmallVec;

use super::messages::HybridMessage;
use crate::base::{Time, VisitId};
use crate::connectivity::Parts;
use crate::replication::{Entry, Known, Mark};
use crate::schemes::strategy::{Action, Actions};

/// A change this new may have fallen between the two owners, so its offer goes with the next tick.
const FRESH: Duration = Duration::from_millis(600);
/// Any other offer waits this long for a packet to ride on.
const UNHURRIED: Duration = Duration::from_millis(300);
/// A link that is owed avatars, but has been sent none for this long, is offered one. That waits
/// for the next keep-alive.
pub(super) const VOUCHING: Duration = Duration::from_millis(800);
/// So that an offer fits one fragment.
const MOST_MARKS: usize = 200;

#[derive(Debug, Default)]
pub(super) struct Offer {
    marks: SmallVec<[Mark; 32]>,
    fresh: bool,
}

impl Offer {
    pub(super) fn add(&mut self, now: Time, known: &Known) {
        self.marks.push(known.record.mark());
        self.fresh |= now - known.changed < FRESH;
    }

    pub(super) fn send(self, now: Time, to: VisitId, actions: &mut Actions) {
        let due = if self.fresh { now } else { now + UNHURRIED };
        for marks in self.marks.chunks(MOST_MARKS) {
            actions.send_lazily(to, &HybridMessage::Offer(marks.into()), due);
        }
    }
}

/// Requests the offered records that this peer does not hold, or no longer believes.
/// Returns whether it held them all.
pub(super) fn consider(
    parts: &Parts,
    to: VisitId,
    mut marks: Vec<Mark>,
    actions: &mut Actions,
) -> bool {
    marks.retain(|&mark| {
        let held = parts.view.find_mark(mark).filter(|&entry| !parts.view[entry].lapsed);
        held.map(|entry| actions.push(Action::Confirm(entry))).is_none()
    });
    let holds_all = marks.is_empty();
    if !holds_all {
        // Mostly the offered record is only a little finer than the one held.
        actions.send_lazily(to, &HybridMessage::Request(marks), parts.now + UNHURRIED / 2);
    }
    holds_all
}

/// Shows a link that it is still being served, in whatever packet goes next.
pub(super) fn vouch(parts: &Parts, to: VisitId, entry: Entry, actions: &mut Actions) {
    let offer = HybridMessage::Offer(vec![parts.view[entry].record.mark()]);
    actions.send_lazily(to, &offer, parts.now + 2 * VOUCHING);
}

/// Sends what was requested. A record that has been replaced since has gone by the usual rule.
pub(super) fn fulfil(parts: &Parts, to: VisitId, marks: &[Mark], actions: &mut Actions) {
    for entry in marks.iter().filter_map(|&mark| parts.view.find_mark(mark)) {
        actions.enqueue_lazily(to, parts.view[entry].record.id, parts.now + UNHURRIED / 2);
    }
}
