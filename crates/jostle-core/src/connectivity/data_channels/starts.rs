//! Who forwards a link until its channel opens.
//!
//! Signalling takes a few kilobytes, and in the papers' schemes a forwarded link carries its poses
//! too. So the backbone is asked only where no peer can help.

use std::time::Duration;

use crate::base::VisitId;
use crate::connectivity::greeting::DialReason;
use crate::connectivity::parts::Parts;
use crate::connectivity::routing::relays;
use crate::transport::{Attempt, Path};

/// When each of the links that may reach the other end is first asked to.
const RELAY_TURNS: [Duration; 3] =
    [Duration::ZERO, Duration::from_millis(400), Duration::from_millis(800)];
/// A neighbour whose own channel to the other end is still opening has this long to finish.
const RELAYS_FIRST: Duration = Duration::from_millis(1600);
/// A newcomer sees nearly everything through this many links, and adds more once those are direct.
const MOST_BY_BACKBONE: usize = 3;
/// A link that is still forwarded at this age may stay so, and no longer counts towards those.
const STARTING: Duration = Duration::from_secs(3);

/// The paths on which to dial `id`.
pub(crate) fn forwarded_starts(parts: &Parts, id: VisitId, reason: DialReason) -> Vec<Attempt> {
    let first = parts.relay_to(id);
    if reason != DialReason::Neighbour {
        let after = first.map_or(Duration::ZERO, |_| RELAY_TURNS[2]);
        let by_relay = first.map(|relay| Attempt::on(Path::Via(relay)));
        return by_relay.into_iter().chain([Attempt::on(Path::BACKBONE).after(after)]).collect();
    }
    let others = relays(parts, id).into_iter().filter(|&relay| Some(relay) != first);

    let turns = first.into_iter().chain(others).zip(RELAY_TURNS);
    let mut attempts: Vec<Attempt> =
        turns.map(|(relay, after)| Attempt { path: Path::Via(relay), after, sends: 3 }).collect();

    let has_leaf =
        parts.own.membership.leaf || parts.view.get(id).is_some_and(|known| known.record.is_leaf());
    let starting = parts
        .links
        .peers()
        .filter(|(_, link)| link.path() == Path::BACKBONE && parts.now - link.since() < STARTING);
    if parts.own.membership.leaf || starting.count() < MOST_BY_BACKBONE {
        let after = match attempts.len() {
            0 => Duration::ZERO,
            _ if has_leaf => RELAY_TURNS[1],
            _ => RELAYS_FIRST,
        };
        attempts.push(Attempt::on(Path::BACKBONE).after(after));
    }
    attempts
}
