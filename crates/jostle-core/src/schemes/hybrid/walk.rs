//! The greedy walk that takes a seeker to whoever stands nearest it.

use super::overlay::Overlay;
use crate::base::{AT_ONCE, VisitId};
use crate::connectivity::{MeshMessage, Parts, Seek, nearer_link};
use crate::replication::{Known, Status};
use crate::schemes::strategy::{Action, Actions};

/// A walk ends after this many links; the backbone starts another.
const MOST_HOPS: u8 = 96;

/// Starts walks for the own avatar, which has teleported: one from the backbone's entry peers, and
/// one from its own links, in case the backbone is down.
pub(super) fn set_out(parts: &Parts, actions: &mut Actions) {
    actions.push(Action::Enter);
    let here = parts.view.centre.now;
    let nearest = parts.linked().filter(|(_, known)| known.relays()).min_by(|a, b| {
        a.1.place.now.distance_squared(here).total_cmp(&b.1.place.now.distance_squared(here))
    });
    if let Some((_, nearest)) = nearest {
        let hint = parts.own.record().clone().with_status(Status::Hint);
        let seek = Seek {
            peer_address: parts.peer_address(),
            hint,
            hops: 1,
            arriving: true,
            dialling: false,
        };
        actions.send(nearest.record.id, &MeshMessage::Seek(seek), AT_ONCE);
    }
}

/// Passes a seeker to a nearer link, or links to it if there is none. An entry peer is linked
/// to it as well, so that it need not wait for the walk to see something.
pub(super) fn step(parts: &Parts, overlay: &mut Overlay, seek: Seek, actions: &mut Actions) {
    let (seeker, arriving) = (seek.peer_address.visit(), seek.arriving);
    let linked = parts.links.find(seeker).is_some();
    if seek.hint.id != seeker || seeker == parts.own.id() || linked && !arriving {
        return;
    }
    // A leaf need not be linked to whoever is nearest. That its records get here is proof enough.
    let is_heard = |known: &Known| {
        known.is_current()
            && known.record.status() == Status::Present
            && known.route != VisitId::BACKBONE
    };
    if seek.hint.is_leaf() && !arriving && parts.view.get(seeker).is_some_and(is_heard) {
        return;
    }
    let hint = seek.hint.clone().with_status(Status::Hint);
    let place = parts.view.place_of(&hint, parts.uplink.clock.date(hint.stamp(), parts.now));
    let next = nearer_link(&parts.links, &parts.view, place.now, |id| id != seeker);
    let greets =
        arriving && seek.hops == 0 && place.is_within(parts.view.range.view, &parts.view.centre);
    if seek.dialling {
        actions.push(Action::Punch(seek.peer_address.clone().into()));
    } else if !linked && (greets || next.is_none()) {
        overlay.greet(parts, &seek.peer_address, arriving, actions);
    }
    if seek.hops < MOST_HOPS
        && let Some(next) = next
    {
        let due = if arriving { AT_ONCE } else { parts.now };
        actions.send(
            next,
            &MeshMessage::Seek(Seek { hops: seek.hops + 1, dialling: false, ..seek }),
            due,
        );
    }
    if arriving || next.is_none() {
        actions.push(Action::LearnHint(hint.into(), next.unwrap_or(VisitId::BACKBONE)));
    }
}
