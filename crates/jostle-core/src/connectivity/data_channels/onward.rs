//! Forwarding over several links, for a link that is waiting for its channel.
//!
//! Its relay often lacks a direct link to the other end: that has another carrier, or its link is as new.
//! Refusing would leave it to the backbone, so the relay hands its datagrams on through the crowd.

use crate::base::VisitId;
use crate::connectivity::parts::Parts;
use crate::connectivity::routing::nearer_link;
use crate::transport::{Path, Slot};

/// How many more links than the usual two a datagram may cross.
const MOST_HOPS: u8 = 5;

/// Passes on a datagram that came over the link in `from`, and that may cross `hops` more links if
/// it has been handed on before.
pub(crate) fn hand_on(
    parts: &mut Parts,
    from: Slot,
    (to, hops): (VisitId, Option<u8>),
    datagram: Vec<u8>,
) {
    let is_stuck = parts.links.direct(to).is_none();
    let may_wander =
        hops.is_some() || parts.links[from].path().is_channel() || parts.own.record().is_carrier();
    let left = hops.unwrap_or(MOST_HOPS).min(MOST_HOPS).checked_sub(1);
    let next = left.filter(|_| is_stuck && may_wander).and_then(|_| next_relay(parts, from, to));
    match next.zip(left) {
        Some((next, hops)) => parts.links.hand_on(parts.now, (from, next), (to, hops), datagram),
        // Whoever handed it on is not its sender, and has no use for a refusal.
        None if is_stuck && hops.is_some() => {}
        None => parts.links.forward(parts.now, from, to, datagram),
    }
}

/// The relay of this peer's own link to `to`; else the link that its records come over; else the
/// nearest to it.
fn next_relay(parts: &Parts, from: Slot, to: VisitId) -> Option<Slot> {
    let (links, known) = (&parts.links, parts.view.get(to)?);
    let usable =
        |id: VisitId| id != VisitId::BACKBONE && links.direct(id).is_some_and(|slot| slot != from);
    let relay = links.find(to).and_then(|slot| match links[slot].path() {
        Path::Via(relay) if links[slot].is_open() => Some(relay),
        _ => None,
    });
    let next = relay
        .into_iter()
        .chain(known.sources.iter().copied())
        .chain([known.route])
        .find(|&id| usable(id));
    links.direct(next.or_else(|| nearer_link(links, &parts.view, known.place.now, usable))?)
}
