//! Which peers to be linked with.
//!
//! Delaunay neighbours come first, at any distance: they keep the overlay in one piece, and
//! guarantee that every avatar has a link nearer to it than this peer is. Short cuts fill the rest.

use std::f64::consts::TAU;
use std::time::Duration;

use super::ring::{Ring, neighbours};
use super::{guards, hosts, short_cuts};
use crate::base::{IdMap, IdSet, Point, Time, VisitId};
use crate::connectivity::{Parts, PeerAddress};
use crate::replication::{Entry, Known, View};
use crate::schemes::strategy::{Action, Actions, Room};
use crate::transport::{Ended, Ending, IDLE_TIMEOUT, Slot};

/// How long an invitation has to turn into a link.
const INVITE_TIMEOUT: Duration = Duration::from_millis(700);
/// After this many invitations in vain, the peer makes do without that neighbour for a while.
const MOST_INVITES: u8 = 3;
/// How long failed invitations are remembered.
const SHUN: Duration = Duration::from_millis(2500);
/// A new link is kept at least this long, since the other end may not yet have said that it needs it.
const TRIAL: Duration = Duration::from_millis(1500);
/// A link that has cost a data channel is kept this many times as long.
const CHANNEL_LOYALTY: u32 = 8;
/// A link that has brought a forwarded datagram this lately is carrying another link.
const CARRYING: Duration = Duration::from_millis(1200);
/// A short cut to an avatar that stands still may be silent this long. If that has crashed, its
/// neighbours find out sooner.
const STILL_IDLE_TIMEOUT: Duration = Duration::from_millis(1500);
/// The upload that one link is reckoned to take, in bytes a second.
const LINK_RATE: f64 = 600.0;
/// Beyond this pressure, a peer links only to the neighbours that it cannot do without.
const THRIFT: f64 = 0.2;
/// A peer is in the thick of a crowd if its horizon is within this share of the view distance.
const THICK: f64 = 0.5;
/// The share of its links that a peer gives up when it sends all that it may.
const SHEDDING: f64 = 0.5;

/// The invitations sent to one avatar that is not yet linked.
#[derive(Debug, Clone, Copy)]
struct Courting {
    invites: u8,
    last: Time,
}

impl Courting {
    fn is_pending(&self, now: Time) -> bool {
        now - self.last < INVITE_TIMEOUT
    }

    fn has_failed(&self, now: Time) -> bool {
        self.invites >= MOST_INVITES && !self.is_pending(now)
    }
}

#[derive(Debug, Default)]
pub(super) struct Overlay {
    /// The Delaunay neighbours among everyone known; or, for a leaf, its hosts.
    ring: Ring,
    /// Those that take the place of neighbours that cannot be linked.
    stand_ins: Ring,
    /// Those that keep the peer covered, where its neighbours pass too quickly for that.
    guards: Ring,
    /// Twice the cell's reach: nobody farther away can be a neighbour.
    horizon: f64,
    /// Links that take this peer for a neighbour.
    needed_by: IdSet,
    /// Links that let a newcomer in, and that have yet to open.
    newcomers: IdSet,
    courting: IdMap<Courting>,
}

impl Overlay {
    pub(super) fn is_neighbour(&self, id: VisitId) -> bool {
        let mut chosen = self.ring.iter().chain(&self.stand_ins).chain(&self.guards);
        chosen.any(|&(neighbour, _)| neighbour == id)
    }

    /// Whether either end of the link to `id` takes the other for a neighbour.
    pub(super) fn is_needed(&self, id: VisitId) -> bool {
        self.is_neighbour(id) || self.needed_by.contains(&id)
    }

    pub(super) fn set_needed_by(&mut self, id: VisitId, needed: bool) {
        match needed {
            true => self.needed_by.insert(id),
            false => self.needed_by.swap_remove(&id),
        };
    }

    /// Whether an avatar is near enough to change who the neighbours are.
    pub(super) fn may_border(&self, view: &View, entry: Entry) -> bool {
        view[entry].place.now.distance(view.centre.now) <= self.horizon
    }

    /// The neighbours next to `id`, which stands at `point`, on either hand, if its link is needed.
    ///
    /// Two neighbours who are next to each other share a triangle with this peer, so they should
    /// be linked too. Keeping each told of the other is all that repairs the triangulation.
    pub(super) fn flanks(&self, centre: Point, id: VisitId, point: Point) -> [Option<VisitId>; 2] {
        let count = self.ring.len();
        let position = self.ring.iter().position(|&(neighbour, _)| neighbour == id);
        let [before, after] = match position {
            Some(at) => [at + count - 1, at + 1],
            None if count > 0 && self.is_needed(id) => {
                let turn =
                    |at: usize| (point - centre).angle_to(self.ring[at].1 - centre).rem_euclid(TAU);
                let next = (0..count).min_by(|&a, &b| turn(a).total_cmp(&turn(b))).unwrap_or(0);
                [next + count - 1, next]
            }
            None => return [None; 2],
        };
        [before, after].map(|at| Some(self.ring[at % count].0))
    }

    /// Finds the neighbours, and invites those that are not linked.
    pub(super) fn plan(&mut self, parts: &Parts, actions: &mut Actions) {
        let now = parts.now;
        self.newcomers.retain(|&id| parts.links.find(id).is_some());
        self.courting.retain(|_, courting| now - courting.last < SHUN);
        let failed =
            |id: VisitId| self.courting.get(&id).is_some_and(|courting| courting.has_failed(now));
        self.stand_ins.clear();
        if parts.own.membership.leaf {
            self.needed_by.clear();
            (self.ring, self.horizon) =
                (hosts::choose(parts, |id| !failed(id)), parts.view.range.view);
        } else {
            let (ring, reach) = neighbours(parts, self.horizon, |_| true);
            if ring.iter().any(|&(id, _)| failed(id)) {
                self.stand_ins =
                    neighbours(parts, f64::INFINITY, |known| !failed(known.record.id)).0;
            }
            (self.ring, self.horizon) = (ring, 2.0 * reach);
        }

        let mut wanted: Ring = self.ring.iter().chain(&self.stand_ins).copied().collect();
        wanted.retain(|&mut (id, _)| parts.links.find(id).is_none());
        let are_dear = parts.reach.is_browser() || parts.links.budget.pressure() > THRIFT;
        if are_dear && !parts.own.membership.leaf && !wanted.is_empty() {
            short_cuts::pass_over(parts, &mut wanted);
        }
        let is_thick = self.horizon <= THICK * parts.view.range.view;
        self.guards = match is_thick && !parts.own.membership.leaf {
            true => guards::choose(parts, &self.guards, |id| !failed(id)),
            false => Ring::new(),
        };
        for (id, _) in wanted.into_iter().chain(self.guards.clone()) {
            self.invite(parts, id, true, actions);
        }
    }

    /// Looks over the links that are not needed.
    pub(super) fn tend_other_links(&mut self, parts: &Parts, actions: &mut Actions) {
        self.drop_distant_links(parts, actions);
        self.tend_short_cuts(parts, actions);
        for (_, known) in parts.linked() {
            let is_idle = !self.is_needed(known.record.id) && !known.record.motion.is_moving();
            actions.push(Action::SetIdleTimeout(
                known.record.id,
                if is_idle { STILL_IDLE_TIMEOUT } else { IDLE_TIMEOUT },
            ));
        }
    }

    fn invite(&mut self, parts: &Parts, id: VisitId, needed: bool, actions: &mut Actions) {
        if parts.links.find(id).is_some() {
            return;
        }
        let courting =
            self.courting.entry(id).or_insert(Courting { invites: 0, last: Time::LONG_AGO });
        if courting.invites < MOST_INVITES && !courting.is_pending(parts.now) {
            *courting = Courting { invites: courting.invites + 1, last: parts.now };
            actions.push(Action::Invite { id, needed });
        }
    }

    /// Dials a seeker whose walk has come to this peer.
    pub(super) fn greet(
        &mut self,
        parts: &Parts,
        peer_address: &PeerAddress,
        arriving: bool,
        actions: &mut Actions,
    ) {
        match self.room_for_link(parts, true) {
            Room::Full => return,
            Room::Free => {}
            Room::InPlaceOf(spare) => actions.push(Action::Close(spare)),
        }
        actions.push(Action::Dial(peer_address.clone().into()));
        if arriving {
            self.expect_newcomer(peer_address.visit());
        }
    }

    pub(super) fn expect_newcomer(&mut self, id: VisitId) {
        self.newcomers.insert(id);
    }

    /// Returns whether the link is to a newcomer, who knows nobody yet.
    pub(super) fn link_opened(&mut self, id: VisitId) -> bool {
        self.courting.swap_remove(&id);
        self.newcomers.swap_remove(&id)
    }

    pub(super) fn link_ended(&mut self, now: Time, Ended { peer, how, .. }: Ended) {
        self.needed_by.swap_remove(&peer);
        self.newcomers.swap_remove(&peer);
        // Whoever closed it had a reason, so it is not the next short cut to try.
        let invites = self.courting.get(&peer).map_or(0, |courting| courting.invites);
        let invites = invites.max(1) + u8::from(how == Ending::NeverOpened);
        self.courting.insert(peer, Courting { invites: invites.min(MOST_INVITES), last: now });
    }

    /// How many links the peer aims for. The rest of the cap is for those that others need.
    /// A peer under pressure aims for fewer, and so is relied on less.
    fn target(parts: &Parts) -> usize {
        if parts.own.membership.leaf {
            return 0;
        }
        let budget = &parts.links.budget;
        let affordable = (budget.rate() / LINK_RATE).min(parts.max_links as f64 * 5.0 / 8.0);
        (affordable * (1.0 - budget.pressure() * SHEDDING)) as usize
    }

    /// How many it holds before it turns down short cuts.
    fn comfort(parts: &Parts) -> usize {
        Self::target(parts) * 7 / 5
    }

    pub(super) fn room_for_link(&self, parts: &Parts, needed: bool) -> Room {
        if parts.links.count() < if needed { parts.max_links } else { Self::comfort(parts) } {
            return Room::Free;
        }
        let is_spare = |slot: Slot| self.is_spare(parts, slot, Duration::ZERO);
        let spare = needed.then(|| short_cuts::most_redundant(parts, is_spare)).flatten();
        spare.map_or(Room::Full, |(slot, _)| Room::InPlaceOf(parts.links[slot].peer()))
    }

    /// Whether the link in `slot` is at least `age` old, and neither end needs it.
    fn is_spare(&self, parts: &Parts, slot: Slot, age: Duration) -> bool {
        let link = &parts.links[slot];
        if link.path().is_channel() && !age.is_zero() {
            // One that carries another link's start would leave that to the backbone.
            let is_busy = parts.now - link.carried < CARRYING;
            if is_busy || parts.now - link.since() < CHANNEL_LOYALTY * age {
                return false;
            }
        }
        parts.now - parts.links[slot].since() >= age && !self.is_needed(parts.links[slot].peer())
    }

    fn drop_distant_links(&self, parts: &Parts, actions: &mut Actions) {
        let view = &parts.view;
        let useless = |known: &Known| !known.place.is_within(view.range.update, &view.centre);
        let distant = parts
            .linked()
            .filter(|&(slot, known)| useless(known) && self.is_spare(parts, slot, TRIAL));
        distant.for_each(|(_, known)| actions.push(Action::Close(known.record.id)));
    }

    /// Opens or closes at most one short cut.
    fn tend_short_cuts(&mut self, parts: &Parts, actions: &mut Actions) {
        let pending =
            self.courting.values().filter(|courting| courting.is_pending(parts.now)).count();
        let held = parts.links.count();
        if held + pending < Self::target(parts) {
            if let Some(id) = short_cuts::worst_served(parts, |id| !self.courting.contains_key(&id))
            {
                self.invite(parts, id, false, actions);
            }
        } else if held >= Self::target(parts)
            && let Some((slot, stretch)) =
                short_cuts::most_redundant(parts, |slot| self.is_spare(parts, slot, TRIAL))
            && (held > Self::comfort(parts) || stretch < short_cuts::REDUNDANT)
        {
            actions.push(Action::Close(parts.links[slot].peer()));
        }
    }
}
