//! Asking after avatars whose records may be out of date.
//!
//! Senders cannot always tell that a receiver still believes an old record: the link that knew may
//! have handed the avatar over just as it turned away. So a prediction that walks into view
//! unannounced is checked, and so is one whose refresh is overdue, or that came from a backbone
//! which has since stopped sending.

use std::time::Duration;

use crate::base::{Time, VisitId};
use crate::connectivity::{MeshMessage, Parts};
use crate::replication::{Known, SURVEY};
use crate::schemes::strategy::{Action, Actions};

/// A record received this shortly before its avatar was shown needs no check.
const ANNOUNCED: Duration = Duration::from_millis(800);
/// A refresh may wait half a second at each hop, so only after this long is it overdue.
const OVERDUE: Duration = Duration::from_millis(1500);
/// A query is repeated at every so many surveys.
const SURVEYS_PER_QUERY: u128 = 3;
/// An avatar that nobody vouches for is hidden after this long.
const UNVOUCHED: Duration = Duration::from_millis(1700);

/// Since when an avatar in view has been in doubt.
fn doubt(known: &Known, interrupted: Time) -> Option<Time> {
    let shown = known.shown.filter(|_| !known.linked)?;
    Some(match known.is_streamed() {
        true if known.heard < interrupted => interrupted,
        false if known.heard + ANNOUNCED < shown && !known.is_speaker() => shown,
        _ => (known.dated + known.record.refresh()).max(known.heard) + OVERDUE,
    })
}

/// Asks the nearest link about each avatar in doubt. Call it after each survey.
pub(super) fn raise(parts: &Parts, actions: &mut Actions) {
    let in_doubt = parts
        .view
        .iter()
        .filter_map(|(entry, known)| Some((entry, doubt(known, parts.uplink.interrupted)?)));
    for (entry, since) in in_doubt.filter(|&(_, since)| since <= parts.now) {
        let (id, point, age) =
            (parts.view[entry].record.id, parts.view[entry].place.now, parts.now - since);
        let distance = |known: &Known| known.place.now.distance_squared(point);
        if age >= UNVOUCHED {
            actions.push(Action::Lapse(entry));
        } else if (age.as_millis() / SURVEY.as_millis()).is_multiple_of(SURVEYS_PER_QUERY)
            && let Some((_, nearest)) = parts
                .linked()
                .filter(|(_, known)| known.relays())
                .min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)))
        {
            actions.send_lazily(nearest.record.id, &MeshMessage::Query(id), parts.now + SURVEY);
        }
    }
}

/// Whether a record may be given to a link as the avatar's latest. Those who doubt one must not
/// reassure each other.
pub(super) fn can_vouch(now: Time, known: &Known) -> bool {
    known.record.is_ending() || known.linked || now < known.dated + known.record.refresh() + OVERDUE
}

/// Answers a link's query, if this peer has a record of the avatar that it believes.
pub(super) fn answer(parts: &Parts, to: VisitId, id: VisitId, actions: &mut Actions) {
    let is_sure = |known: &Known| !known.lapsed && can_vouch(parts.now, known);
    if parts.view.get(id).is_some_and(|known| is_sure(known) || known.record.is_ending()) {
        actions.enqueue_lazily(to, id, parts.now + SURVEY / 2);
    }
}
