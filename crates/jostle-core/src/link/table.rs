//! All of one endpoint's links: finding them, receiving on them, and ending them.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::ops::Index;
use std::time::Duration;

use rand_chacha::ChaCha20Rng;
use rustc_hash::FxHashMap;
use slab::Slab;

use super::handshake::{Knock, SeenInits};
use super::{AT_ONCE, Budget, Link, Slot, State, Transmit};
use crate::traffic::{Dropped, Traffic};
use crate::trust::{Identity, PublicKey};
use crate::wire::{self, Complaint, Datagram, Frame, Piece, Urgency, ip_overhead};
use crate::{Time, VisitId};

/// How long a closed link goes on resending its last words.
const LINGER: Duration = Duration::from_millis(1500);

/// What a datagram turned out to be.
pub(crate) enum Arrival {
    /// Nothing for the caller to act on.
    Nothing,
    /// Someone wants a link: [`Links::accept`] or [`Links::decline`] it.
    Knock(Box<Knock>),
    /// A link that this end dialled is open, and the other end answered with `payload`.
    Answer { slot: Slot, payload: Vec<u8>, dialled: Time },
    /// A link that this end is dialling could not be read at the other.
    Complaint(Slot, Complaint),
    /// A packet. If it is the `first` on a link that the other end dialled, that link is now open.
    Packet { slot: Slot, first: bool, pieces: Vec<Piece> },
}

/// A link that is no more.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ended {
    pub(crate) slot: Slot,
    pub(crate) peer: VisitId,
    pub(crate) how: Ending,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    /// It was turned down, or its handshake never finished.
    NeverOpened,
    /// One end closed it.
    Closed,
    /// The other end has given it up, and dialled afresh.
    Replaced,
    /// Nothing has come over it since then.
    Silent(Time),
}

/// An endpoint's links, and the datagrams that they have ready.
pub(crate) struct Links {
    pub(super) identity: Identity,
    pub(super) rng: ChaCha20Rng,
    pub(super) slots: Slab<Link>,
    /// Every link but those that are closing.
    pub(super) by_peer: FxHashMap<VisitId, Slot>,
    /// The most slots, those of closing links included.
    capacity: usize,
    pub(super) seen: SeenInits,
    /// Links that may have something due before the next tick.
    pub(super) touched: Vec<Slot>,
    pub(super) ready: VecDeque<Transmit>,
    ended: VecDeque<Ended>,
    pub(crate) budget: Budget,
    pub(crate) traffic: Traffic,
}

impl Links {
    pub(crate) fn new(
        identity: Identity,
        rng: ChaCha20Rng,
        capacity: usize,
        budget: Budget,
    ) -> Self {
        Self {
            identity,
            rng,
            slots: Slab::new(),
            by_peer: FxHashMap::default(),
            capacity,
            seen: SeenInits::new(4 * capacity),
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
    pub(crate) fn at(&mut self, slot: Slot) -> &mut Link {
        self.touched.push(slot);
        &mut self.slots[slot]
    }

    /// The link to `peer`, open or opening, to send on.
    pub(crate) fn to(&mut self, peer: VisitId) -> Option<&mut Link> {
        self.find(peer).map(|slot| self.at(slot))
    }

    /// The links to peers, open or opening; not the one to the backbone.
    pub(crate) fn peers(&self) -> impl Iterator<Item = (Slot, &Link)> {
        let held = |link: &Link| !matches!(link.state, State::Closing(..) | State::Gone);
        self.slots.iter().filter(move |(_, link)| held(link) && link.peer != VisitId::BACKBONE)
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

    /// Takes in a datagram. One that is junk, forged or replayed is counted, and comes to nothing.
    pub(crate) fn receive(&mut self, now: Time, from: SocketAddr, bytes: &[u8]) -> Arrival {
        self.traffic.count_received(bytes.len() + ip_overhead(from));
        let arrival = match Datagram::parse(bytes).filter(|_| bytes.len() <= wire::MAX_DATAGRAM) {
            Some(Datagram::Data { urgency, slot, number, .. }) => {
                self.receive_packet(now, from, slot as Slot, (number, urgency), bytes)
            }
            Some(Datagram::Init { version, sender, noise }) => {
                self.receive_init(now, from, (version, sender), noise)
            }
            Some(Datagram::Reply { slot, sender, noise }) => {
                self.receive_reply(now, from, slot as Slot, sender, noise)
            }
            Some(Datagram::Complaint { slot, complaint }) => match self.slots.get(slot as Slot) {
                Some(link) if link.is_dialing() && link.address == from => {
                    Ok(Arrival::Complaint(slot as Slot, complaint))
                }
                _ => Err(Dropped::Stray),
            },
            Some(Datagram::Punch) => Ok(Arrival::Nothing),
            None => Err(Dropped::Junk),
        };
        arrival.unwrap_or_else(|cause| {
            self.traffic.count_dropped(cause);
            Arrival::Nothing
        })
    }

    fn receive_packet(
        &mut self,
        now: Time,
        from: SocketAddr,
        slot: Slot,
        header: (u16, Urgency),
        bytes: &[u8],
    ) -> Result<Arrival, Dropped> {
        let link = self.slots.get_mut(slot).ok_or(Dropped::Stray)?;
        let session = link.state.session().ok_or(Dropped::Stray)?;
        let packet = session.open(now, bytes, header, &mut link.outbox, &mut self.budget)?;
        if packet.is_newest {
            link.address = from;
        }
        self.touched.push(slot);
        if matches!(link.state, State::Closing(..)) {
            return Ok(Arrival::Nothing);
        }
        let first = link.confirm(now);
        let whole = |piece: Piece| match piece {
            Piece::Frame(frame) if matches!(*frame, Frame::Fragment { .. }) => {
                link.assembler.add(*frame).map(|frame| Piece::Frame(frame.into()))
            }
            whole => Some(whole),
        };
        let pieces = wire::pieces(&packet.pieces).filter_map(whole).collect();
        Ok(Arrival::Packet { slot, first, pieces })
    }

    /// Ends a link, and tells the other end so. What it is already owed still goes.
    pub(crate) fn close(&mut self, now: Time, slot: Slot) {
        if self[slot].is_open() {
            self.at(slot).send(&Frame::Close, AT_ONCE);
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
    pub(crate) fn abandon(&mut self, slot: Slot) -> Link {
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

impl Index<Slot> for Links {
    type Output = Link;

    fn index(&self, slot: Slot) -> &Link {
        &self.slots[slot]
    }
}
