//! All of one endpoint's links: finding them, and ending them.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::ops::Index;
use std::time::Duration;

use rand_chacha::ChaCha20Rng;
use rustc_hash::FxHashMap;
use slab::Slab;

use super::budget::Budget;
use super::feed::Feed;
use super::limits::{Allowance, HandshakeLimiter, Limits};
use super::link::{Ending, Link, Slot, State};
use super::long_init::UnfinishedInits;
use super::message::LinkMessage;
use super::noise::SeenInits;
use crate::base::{AT_ONCE, Time, Traffic, VisitId};
use crate::crypto::{Identity, PublicKey};
use crate::wire::Transmit;

/// How long a closed link goes on resending its last words.
const LINGER: Duration = Duration::from_millis(1500);

/// A link that is no more.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ended {
    pub(crate) slot: Slot,
    pub(crate) peer: VisitId,
    pub(crate) how: Ending,
}

/// An endpoint's links, and the datagrams that they have ready.
pub(crate) struct LinkTable<F> {
    pub(super) identity: Identity,
    pub(super) rng: ChaCha20Rng,
    pub(super) slots: Slab<Link<F>>,
    /// Every link but those that are closing.
    pub(super) by_peer: FxHashMap<VisitId, Slot>,
    /// The most slots, those of closing links included.
    capacity: usize,
    pub(super) seen: SeenInits,
    pub(super) unfinished: UnfinishedInits,
    pub(crate) limits: Limits,
    pub(super) handshake_limiter: HandshakeLimiter,
    pub(super) complaints: Allowance,
    /// Links that may have something due before the next tick.
    pub(super) touched: Vec<Slot>,
    pub(super) ready: VecDeque<Transmit>,
    ended: VecDeque<Ended>,
    pub(crate) budget: Budget,
    pub(crate) traffic: Traffic,
}

impl<F: Feed> LinkTable<F> {
    pub(crate) fn new(
        identity: Identity,
        rng: ChaCha20Rng,
        capacity: usize,
        budget: Budget,
        limits: Limits,
    ) -> Self {
        Self {
            identity,
            rng,
            slots: Slab::new(),
            by_peer: FxHashMap::default(),
            capacity,
            unfinished: UnfinishedInits::default(),
            seen: SeenInits::new(4 * capacity),
            limits,
            handshake_limiter: HandshakeLimiter::default(),
            complaints: Allowance::default(),
            touched: Vec::new(),
            ready: VecDeque::new(),
            ended: VecDeque::new(),
            budget,
            traffic: Traffic::default(),
        }
    }

    pub(crate) fn key(&self) -> PublicKey {
        self.identity.key()
    }

    /// The link to `peer`, open or opening.
    pub(crate) fn find(&self, peer: VisitId) -> Option<Slot> {
        self.by_peer.get(&peer).copied()
    }

    /// The link in `slot`, to send on.
    pub(crate) fn at(&mut self, slot: Slot) -> &mut Link<F> {
        self.touched.push(slot);
        &mut self.slots[slot]
    }

    /// The link to `peer`, open or opening, to send on.
    pub(crate) fn to(&mut self, peer: VisitId) -> Option<&mut Link<F>> {
        self.find(peer).map(|slot| self.at(slot))
    }

    /// Sets how long an open link may be silent before it is probed.
    pub(crate) fn set_idle_timeout(&mut self, slot: Slot, idle_timeout: Duration) {
        if let Some(session) = self.slots[slot].state.session() {
            session.liveness.set_idle_timeout(idle_timeout);
        }
    }

    /// The links to peers, open or opening; not the one to the backbone.
    pub(crate) fn peers(&self) -> impl Iterator<Item = (Slot, &Link<F>)> {
        let held = |link: &Link<F>| !matches!(link.state, State::Closing(..) | State::Gone);
        self.slots.iter().filter(move |(_, link)| held(link) && link.peer != VisitId::BACKBONE)
    }

    /// Whether an open link goes straight to `ip`.
    pub(crate) fn has_heard_from(&self, ip: IpAddr) -> bool {
        let goes_there = |link: &Link<F>| link.path.address().is_some_and(|to| to.ip() == ip);
        self.slots.iter().any(|(_, link)| link.is_open() && goes_there(link))
    }

    /// How many links [`Self::peers`] yields.
    pub(crate) fn count(&self) -> usize {
        self.by_peer.len() - usize::from(self.by_peer.contains_key(&VisitId::BACKBONE))
    }

    /// Whether every link has gone, and has had its last word.
    pub(crate) fn is_quiet(&self) -> bool {
        self.slots.is_empty() && self.ready.is_empty()
    }

    pub(crate) fn has_room(&self) -> bool {
        self.slots.len() < self.capacity
    }

    /// Ends a link, and tells the other end so. What it has queued still goes.
    pub(crate) fn close(&mut self, now: Time, slot: Slot) {
        if self[slot].is_open() {
            self.at(slot).send(&LinkMessage::Close, AT_ONCE);
        }
        self.linger(slot, now + LINGER);
    }

    /// Ends a link that the other end has closed, once that is acknowledged.
    pub(crate) fn closed_by_peer(&mut self, now: Time, slot: Slot) {
        if let Some(session) = self.at(slot).state.session() {
            session.received.hurry();
        }
        self.linger(slot, now);
    }

    fn linger(&mut self, slot: Slot, until: Time) {
        let link = &mut self.slots[slot];
        match std::mem::replace(&mut link.state, State::Gone) {
            State::Open(session) => {
                link.state = State::Closing(session, until);
                self.report_end(slot, Ending::Closed);
            }
            closing @ State::Closing(..) => link.state = closing,
            _ => self.remove(slot, Ending::NeverOpened),
        }
    }

    /// Ends a link without a word to the other end.
    pub(crate) fn remove(&mut self, slot: Slot, how: Ending) {
        self.report_end(slot, how);
        self.slots[slot].state = State::Gone;
        if self.ended.iter().rev().all(|ended| ended.slot != slot) {
            self.slots.remove(slot);
        }
    }

    /// Ends every link without a word.
    pub(crate) fn remove_all(&mut self) {
        let slots: Vec<Slot> = self.slots.iter().map(|(slot, _)| slot).collect();
        slots.into_iter().for_each(|slot| self.remove(slot, Ending::Closed));
    }

    /// Drops a link that the caller is about to replace, or has no more use for, and reports nothing.
    pub(crate) fn abandon(&mut self, slot: Slot) -> Link<F> {
        let link = self.slots.remove(slot);
        self.by_peer.remove(&link.peer);
        link
    }

    /// Closes every link.
    pub(crate) fn close_all(&mut self, now: Time) {
        let slots: Vec<Slot> = self.slots.iter().map(|(slot, _)| slot).collect();
        slots.into_iter().for_each(|slot| self.close(now, slot));
    }

    fn report_end(&mut self, slot: Slot, how: Ending) {
        let peer = self[slot].peer;
        if self.find(peer) == Some(slot) {
            self.by_peer.remove(&peer);
            self.ended.push_back(Ended { slot, peer, how });
        }
    }

    /// Finds lost packets and dead links. Call it every tick.
    pub(crate) fn expire(&mut self, now: Time) {
        let verdicts =
            self.slots.iter_mut().filter_map(|(slot, link)| Some((slot, link.expire(now)?)));
        for (slot, how) in verdicts.collect::<Vec<_>>() {
            self.remove(slot, how);
        }
    }

    /// The next link that has ended, for whatever reason. Until now its slot has stayed valid, so
    /// that whoever still holds it comes to no harm.
    pub(crate) fn poll_ended(&mut self) -> Option<Ended> {
        let ended = self.ended.pop_front()?;
        if matches!(self[ended.slot].state, State::Gone) {
            self.slots.remove(ended.slot);
        }
        Some(ended)
    }
}

impl<F> Index<Slot> for LinkTable<F> {
    type Output = Link<F>;

    fn index(&self, slot: Slot) -> &Link<F> {
        &self.slots[slot]
    }
}
