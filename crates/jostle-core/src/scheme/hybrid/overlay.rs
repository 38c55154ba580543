//! Which peers to be linked with.
//!
//! Delaunay neighbours come first, at any distance: they keep the overlay in one piece, and
//! guarantee that every avatar has a link nearer to it than this peer is. Short cuts fill the rest.

use std::f64::consts::TAU;
use std::time::Duration;

use smallvec::SmallVec;

use super::{guards, hosts, short_cuts};
use crate::geometry::{Cell, Point};
use crate::id::{IdMap, IdSet};
use crate::link::{Ended, Ending, PATIENCE, Slot};
use crate::peer::{Entry, Errand, Known, Parts, View};
use crate::wire::Card;
use crate::{Time, VisitId};

/// How long an invitation has to turn into a link.
const INVITE_TIMEOUT: Duration = Duration::from_millis(700);
/// After this many invitations in vain, the peer makes do without that neighbour for a while.
const MOST_INVITES: u8 = 3;
/// How long failed invitations are remembered.
const SHUN: Duration = Duration::from_millis(2500);
/// A record from beyond the view is sent only to name a neighbour, and is trusted for this long.
const RUMOUR_LIFETIME: Duration = Duration::from_millis(2500);
/// A new link is kept at least this long, since the other end may not yet have said that it needs it.
const TRIAL: Duration = Duration::from_millis(1500);
/// A link that has cost a data channel is kept this many times as long.
const CHANNEL_LOYALTY: u32 = 8;
/// A link that has brought a forwarded datagram this lately is carrying another link.
const CARRYING: Duration = Duration::from_millis(1200);
/// A short cut to an avatar that stands still may be silent this long. If that has crashed, its
/// neighbours find out sooner.
const IDLE_PATIENCE: Duration = Duration::from_millis(1500);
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

pub(super) type Ring = SmallVec<[(VisitId, Point); 10]>;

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
    pub(super) fn plan(&mut self, parts: &mut Parts) {
        let now = parts.now;
        self.courting.retain(|_, courting| now - courting.last < SHUN);
        let failed =
            |id: VisitId| self.courting.get(&id).is_some_and(|courting| courting.has_failed(now));
        self.stand_ins.clear();
        if parts.own.leaf {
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
        if are_dear && !parts.own.leaf && !wanted.is_empty() {
            short_cuts::pass_over(parts, &mut wanted);
        }
        let is_thick = self.horizon <= THICK * parts.view.range.view;
        self.guards = match is_thick && !parts.own.leaf {
            true => guards::choose(parts, &self.guards, |id| !failed(id)),
            false => Ring::new(),
        };
        for (id, _) in wanted.into_iter().chain(self.guards.clone()) {
            self.court(parts, id, true);
        }
    }

    /// Looks over the links that are not needed.
    pub(super) fn tend_other_links(&mut self, parts: &mut Parts) {
        self.drop_distant_links(parts);
        self.tend_short_cuts(parts);
        let patience = |(slot, known): (Slot, &Known)| {
            let is_idle = !self.is_needed(known.record.id) && !known.record.is_moving();
            (slot, if is_idle { IDLE_PATIENCE } else { PATIENCE })
        };
        for (slot, patience) in parts.linked().map(patience).collect::<Vec<_>>() {
            parts.links.set_patience(slot, patience);
        }
    }

    fn court(&mut self, parts: &mut Parts, id: VisitId, needed: bool) {
        if parts.links.find(id).is_some() {
            return;
        }
        let courting =
            self.courting.entry(id).or_insert(Courting { invites: 0, last: Time::LONG_AGO });
        if courting.invites < MOST_INVITES && !courting.is_pending(parts.now) {
            *courting = Courting { invites: courting.invites + 1, last: parts.now };
            parts.invite(id, needed);
        }
    }

    /// Dials a seeker whose walk has come to this peer.
    pub(super) fn greet(&mut self, parts: &mut Parts, card: &Card, arriving: bool) {
        if self.make_room(parts, true) && parts.dial(card, Errand::Neighbour).is_some() && arriving
        {
            self.expect_newcomer(card.visit());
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
        if parts.own.leaf {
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

    pub(super) fn make_room(&mut self, parts: &mut Parts, needed: bool) -> bool {
        if needed
            && parts.links.count() >= parts.max_links
            && let Some((slot, _)) =
                short_cuts::most_redundant(parts, |slot| self.is_spare(parts, slot, Duration::ZERO))
        {
            parts.links.close(parts.now, slot);
        }
        parts.links.count() < if needed { parts.max_links } else { Self::comfort(parts) }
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

    fn drop_distant_links(&self, parts: &mut Parts) {
        let view = &parts.view;
        let useless = |known: &Known| !known.place.is_within(view.range.update, &view.centre);
        let distant = parts
            .linked()
            .filter(|&(slot, known)| useless(known) && self.is_spare(parts, slot, TRIAL));
        for slot in distant.map(|(slot, _)| slot).collect::<Vec<Slot>>() {
            parts.links.close(parts.now, slot);
        }
    }

    /// Opens or closes at most one short cut.
    fn tend_short_cuts(&mut self, parts: &mut Parts) {
        let pending =
            self.courting.values().filter(|courting| courting.is_pending(parts.now)).count();
        let held = parts.links.count();
        if held + pending < Self::target(parts) {
            if let Some(id) = short_cuts::worst_served(parts, |id| !self.courting.contains_key(&id))
            {
                self.court(parts, id, false);
            }
        } else if held >= Self::target(parts)
            && let Some((slot, stretch)) =
                short_cuts::most_redundant(parts, |slot| self.is_spare(parts, slot, TRIAL))
            && (held > Self::comfort(parts) || stretch < short_cuts::REDUNDANT)
        {
            parts.links.close(parts.now, slot);
        }
    }
}

/// The Delaunay neighbours among the `eligible` avatars, and the cell's reach.
///
/// Looks first only a little beyond the last `horizon`, which nearly always settles it.
pub(super) fn neighbours(
    parts: &Parts,
    horizon: f64,
    eligible: impl Fn(&Known) -> bool,
) -> (Ring, f64) {
    let searched = 1.5 * horizon;
    let believed = |known: &&Known| {
        let record = &known.record;
        let fresh = !known.lapsed || parts.now - known.heard < RUMOUR_LIFETIME;
        let near = known.place.now.distance_squared(parts.view.centre.now) <= searched * searched;
        near && fresh
            && !record.is_ending()
            && known.relays()
            && !parts.moderation.bars(record.id)
            && eligible(known)
    };
    let candidates = parts.view.iter().map(|(_, known)| known).filter(believed);
    let (ids, points): (Vec<VisitId>, Vec<Point>) =
        candidates.map(|known| (known.record.id, known.place.now)).unzip();
    let cell = Cell::among(parts.view.centre.now, &points);
    if 2.0 * cell.reach() > searched {
        return neighbours(parts, f64::INFINITY, eligible);
    }
    (cell.neighbours().map(|index| (ids[index], points[index])).collect(), cell.reach())
}
