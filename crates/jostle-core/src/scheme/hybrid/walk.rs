//! The greedy walk that takes a seeker to whoever stands nearest it.

use super::overlay::Overlay;
use crate::VisitId;
use crate::link::AT_ONCE;
use crate::peer::{Known, Parts, nearer_link};
use crate::wire::{Frame, Record, Seek, Status};

/// A walk ends after this many links; the backbone starts another.
const MOST_HOPS: u8 = 96;

/// Starts walks for the own avatar, which has teleported: one from the backbone's entry peers, and
/// one from its own links, in case the backbone is down.
pub(super) fn set_out(parts: &mut Parts) {
    parts.uplink.enter(parts.now, &mut parts.links, &parts.own);
    let here = parts.view.centre.now;
    let nearest = parts.linked().filter(|(_, known)| known.relays()).min_by(|a, b| {
        a.1.place.now.distance_squared(here).total_cmp(&b.1.place.now.distance_squared(here))
    });
    if let Some((slot, _)) = nearest {
        let hint = Record { status: Status::Hint, ..parts.own.record().clone() };
        let seek = Seek { card: parts.card(), hint, hops: 1, arriving: true, dialling: false };
        parts.links.at(slot).send(&Frame::Seek(seek), AT_ONCE);
    }
}

/// Passes a seeker to a nearer link, or links to it if there is none. An entry peer is linked
/// to it as well, so that it need not wait for the walk to see something.
///
/// Returns the seeker's hint if this peer should know of it, and the link that leads to it.
pub(super) fn step(
    parts: &mut Parts,
    overlay: &mut Overlay,
    seek: Seek,
) -> Option<(Record, VisitId)> {
    let (seeker, arriving) = (seek.card.visit(), seek.arriving);
    let linked = parts.links.find(seeker).is_some();
    if seek.hint.id != seeker || seeker == parts.own.id() || linked && !arriving {
        return None;
    }
    // A leaf need not be linked to whoever is nearest. That its records get here is proof enough.
    let is_heard = |known: &Known| {
        known.is_current()
            && known.record.status == Status::Present
            && known.via != VisitId::BACKBONE
    };
    if seek.hint.leaf && !arriving && parts.view.get(seeker).is_some_and(is_heard) {
        return None;
    }
    let hint = Record { status: Status::Hint, ..seek.hint.clone() };
    let place = parts.view.place_of(&hint, parts.uplink.clock.date(hint.stamp, parts.now));
    let next = nearer_link(&parts.links, &parts.view, place.now, |id| id != seeker);
    let greets =
        arriving && seek.hops == 0 && place.is_within(parts.view.range.view, &parts.view.centre);
    if seek.dialling {
        parts.punch(&seek.card);
    } else if !linked && (greets || next.is_none()) {
        overlay.greet(parts, &seek.card, arriving);
    }
    if seek.hops < MOST_HOPS
        && let Some(link) = next.and_then(|next| parts.links.to(next))
    {
        let due = if arriving { AT_ONCE } else { parts.now };
        link.send(&Frame::Seek(Seek { hops: seek.hops + 1, dialling: false, ..seek }), due);
    }
    (arriving || next.is_none()).then_some((hint, next.unwrap_or(VisitId::BACKBONE)))
}
