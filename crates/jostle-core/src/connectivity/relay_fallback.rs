//! Links whose direct path does not work: finding them another, and trying again.

use std::mem;
use std::time::Duration;

use super::dialling::PUNCHING;
use super::messages::{Cargo, MeshMessage};
use super::parts::Parts;
use super::peer_address::PeerAddress;
use super::routing::relays;
use crate::base::{AT_ONCE, IdMap, IdSet, Time, VisitId};
use crate::transport::{Attempt, Path, Slot};
use crate::wire::Address;

/// The first wait between two searches for a better path. It doubles each time.
const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// The other end is not told this peer's addresses again sooner than this.
const FRESH: Duration = Duration::from_millis(700);
/// How many links, of those nearest the other end, are asked whether they reach it.
const RELAYS_TRIED: usize = 2;

#[derive(Debug)]
struct Search {
    next: Time,
    wait: Duration,
    /// When the other end was last told this peer's addresses.
    told: Time,
    /// The link's path when it was last looked at.
    path: Path,
    /// How many relays it has been given untried.
    swaps: usize,
}

#[derive(Debug, Default)]
pub(crate) struct RelayFallback {
    /// The searches for better paths, one for each forwarded link.
    searches: IdMap<Search>,
    /// The links being dialled for which the backbone has carried a request to punch.
    reminded: IdSet,
}

impl RelayFallback {
    /// Call it every tick. Unless the scheme `takes_detours`, a link is only helped to become direct.
    pub(crate) fn tend(&mut self, parts: &mut Parts, takes_detours: bool) {
        self.remind(parts);
        let open = parts.links.peers().filter(|(_, link)| link.is_open());
        let troubled =
            open.filter(|(_, link)| link.path().address().is_none() || link.needs_help().is_some());
        let troubled: Vec<Slot> = troubled.map(|(slot, _)| slot).collect();
        self.searches
            .retain(|&id, _| parts.links.find(id).is_some_and(|slot| troubled.contains(&slot)));
        for slot in troubled {
            match parts.links[slot].needs_help() {
                Some(calls) if takes_detours => call_for_help(parts, slot, calls),
                Some(_) => {}
                None => self.search(parts, slot, takes_detours),
            }
        }
    }

    /// A request to punch can go astray in the crowd, most of all on its way to a leaf. It is far
    /// cheaper for the backbone to carry a second one than the link.
    fn remind(&mut self, parts: &mut Parts) {
        self.reminded
            .retain(|&id| parts.links.find(id).is_some_and(|slot| parts.links[slot].is_dialing()));
        let overdue = parts.links.peers().filter(|(_, link)| {
            link.is_dialing()
                && link.path().address().is_some()
                && link.is_trying(Path::BACKBONE)
                && parts.now - link.since() >= PUNCHING
        });
        let overdue: Vec<VisitId> = overdue.map(|(_, link)| link.peer()).collect();
        for id in overdue.into_iter().filter(|&id| self.reminded.insert(id)) {
            parts.route_by_backbone(id, &Cargo::Punch(parts.peer_address()));
        }
    }

    fn search(&mut self, parts: &mut Parts, slot: Slot, takes_detours: bool) {
        let (now, id, path) = (parts.now, parts.links[slot].peer(), parts.links[slot].path());
        let search = self.searches.entry(id).or_insert(Search {
            next: now,
            wait: FIRST_WAIT,
            told: Time::LONG_AGO,
            path,
            swaps: 0,
        });
        if let Path::Via(lost) = mem::replace(&mut search.path, path)
            && lost != VisitId::BACKBONE
            && path == Path::BACKBONE
        {
            search.replace_relay(parts, slot, lost);
        }
        if now < search.next || parts.reach.is_hidden() {
            return;
        }
        (search.next, search.wait) = (now + search.wait, LONGEST_WAIT.min(2 * search.wait));
        search.tell(parts, slot);
        if search.path == Path::BACKBONE && takes_detours {
            search.next = search.next.min(now + 4 * FIRST_WAIT);
            try_relays(parts, slot, relays(parts, id));
        }
    }

    /// The other end of a link is trying a direct path. Trying it too is what punches the hole.
    pub(crate) fn reached_for(
        &mut self,
        parts: &mut Parts,
        slot: Slot,
        peer_address: &PeerAddress,
    ) {
        if parts.links[slot].path().address().is_none() {
            for socket in parts.reach.choose(parts.now, &parts.links, peer_address) {
                parts.links.try_path(
                    parts.now,
                    slot,
                    Attempt::on(Path::Direct(Address::Udp(socket))),
                );
            }
        }
        if let Some(search) =
            self.searches.get_mut(&parts.links[slot].peer()).filter(|_| !parts.reach.is_hidden())
        {
            search.tell(parts, slot);
        }
    }

    /// This peer's address has changed, so what failed before may work now, and what worked may not.
    pub(crate) fn start_afresh(&mut self, parts: &mut Parts) {
        self.searches.clear();
        for slot in parts.links.peers().map(|(slot, _)| slot).collect::<Vec<Slot>>() {
            parts.links.at(slot).probe(parts.now);
        }
    }
}

impl Search {
    /// The link has fallen back on the backbone. Among browsers any relay hands datagrams on, so the
    /// next is taken untried.
    fn replace_relay(&mut self, parts: &mut Parts, slot: Slot, lost: VisitId) {
        let mut others = relays(parts, parts.links[slot].peer());
        others.retain(|&relay| relay != lost);
        match others.first() {
            Some(&relay) if parts.reach.is_browser() && self.swaps < RELAYS_TRIED => {
                (self.path, self.swaps) = (Path::Via(relay), self.swaps + 1);
                parts.links.at(slot).take_relay(relay);
            }
            _ => try_relays(parts, slot, others),
        }
    }

    fn tell(&mut self, parts: &mut Parts, slot: Slot) {
        if parts.now - self.told >= FRESH {
            self.told = parts.now;
            let frame = MeshMessage::Reach(parts.peer_address());
            parts.links.at(slot).send(&frame, AT_ONCE);
        }
    }
}

fn try_relays(parts: &mut Parts, slot: Slot, relays: Vec<VisitId>) {
    for relay in relays.into_iter().take(RELAYS_TRIED) {
        parts.links.try_path(
            parts.now,
            slot,
            Attempt { sends: 1, ..Attempt::on(Path::Via(relay)) },
        );
    }
}

/// Calls through the backbone and through a neighbour in turn.
fn call_for_help(parts: &mut Parts, slot: Slot, calls: u8) {
    let link = &parts.links[slot];
    let neighbour =
        || relays(parts, link.peer()).into_iter().map(Path::Via).find(|&via| via != link.path());
    let has_backbone =
        link.path() != Path::BACKBONE && parts.links.direct(VisitId::BACKBONE).is_some();
    let detour =
        if calls.is_multiple_of(2) && has_backbone { Some(Path::BACKBONE) } else { neighbour() };
    parts.links.call_for_help(parts.now, slot, detour);
}
