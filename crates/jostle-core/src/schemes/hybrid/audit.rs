//! Finding a link that is alive, but passes nothing on.
//!
//! A link that has nothing new to pass on says so, with an offer in its keep-alives. One that does
//! not is asked for an avatar in its cell. If it does not answer either, it is treated as a leaf, so
//! that the others take over its cell, until it passes something on again.

use std::time::Duration;

use crate::base::{IdMap, Time, VisitId};
use crate::connectivity::{MeshMessage, Parts};
use crate::replication::Known;
use crate::schemes::strategy::{Action, Actions};
use crate::transport::Slot;

/// A link that has passed nothing on for this long is asked.
const QUIET: Duration = Duration::from_millis(1900);
/// The time between two questions.
const REPEAT: Duration = Duration::from_millis(600);
/// After this many in vain, it is no longer relied on.
const MOST_QUESTIONS: u8 = 2;
/// It is given another chance this long after its link has ended.
const GRUDGE: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy)]
struct Standing {
    /// When it is next asked, or forgotten.
    next: Time,
    unanswered: u8,
}

#[derive(Debug, Default)]
pub(super) struct Audit(IdMap<Standing>);

impl Audit {
    /// The link to `via` has passed on someone else's record, or offered one that is held.
    pub(super) fn note_service(&mut self, now: Time, via: VisitId) {
        if let Some(standing) = self.0.get_mut(&via) {
            *standing = Standing { next: now + QUIET, unanswered: 0 };
        }
    }

    /// Asks the links that are due, and marks those that have failed. Call it after each survey.
    /// Returns whether that changes who can be relied on.
    pub(super) fn review(&mut self, parts: &Parts, actions: &mut Actions) -> bool {
        let (now, mut has_changed) = (parts.now, false);
        let fresh = Standing { next: now + QUIET, unanswered: 0 };
        for (_, known) in parts.linked().filter(|(_, known)| !known.record.is_leaf()) {
            self.0.entry(known.record.id).or_insert(fresh);
        }
        self.0.retain(|&id, standing| {
            let Some(entry) = parts.view.find(id) else { return false };
            let slot = parts.links.find(id).filter(|_| !parts.view[entry].record.is_leaf());
            if let Some(slot) = slot.filter(|_| now >= standing.next) {
                *standing = match subject(parts, slot) {
                    Some(subject) => {
                        actions.send_lazily(id, &MeshMessage::Query(subject), now);
                        Standing {
                            next: now + REPEAT,
                            unanswered: standing.unanswered.saturating_add(1),
                        }
                    }
                    None if standing.unanswered > MOST_QUESTIONS => {
                        Standing { next: now + QUIET, ..*standing }
                    }
                    None => fresh,
                };
            }
            let mute = standing.unanswered > MOST_QUESTIONS && now - standing.next < GRUDGE;
            if parts.view[entry].mute != mute {
                actions.push(Action::SetMute(entry, mute));
                has_changed = true;
            }
            mute || slot.is_some()
        });
        has_changed
    }
}

/// An avatar in view that is not linked, and that stands nearer to this link than to any other.
fn subject(parts: &Parts, slot: Slot) -> Option<VisitId> {
    let link = Some(&parts.links[slot]).filter(|link| link.is_live())?;
    let (site, view) = (parts.view.get(link.peer())?.place.now, &parts.view);
    let rivals =
        parts.linked().filter(|(_, known)| known.relays()).map(|(_, known)| known.place.now);
    let rivals: Vec<_> = [view.centre.now].into_iter().chain(rivals).collect();
    let is_owed = |known: &&Known| {
        let (point, way) = (known.place.now, known.place.now.distance_squared(site));
        known.shown.is_some()
            && !known.linked
            && known.route != VisitId::BACKBONE
            && rivals.iter().all(|rival| way <= rival.distance_squared(point))
    };
    view.iter().map(|(_, known)| known).find(is_owed).map(|known| known.record.id)
}
