//! Getting newcomers into the overlay, and keeping it in one piece.
//!
//! The backbone knows where only the rim of a crowd is. So it names a few entry peers, from
//! different sides, and each of those starts a greedy walk towards the newcomer.

use std::f64::consts::TAU;
use std::time::Duration;

use rand::Rng;
use rand_chacha::ChaCha20Rng;
use smallvec::SmallVec;

use super::federation::{Note, SpaceNote, Topic};
use super::outlets::Outlets;
use super::space::Space;
use super::spatial_index::SpatialIndex;
use crate::base::{AT_ONCE, Point, Time, VisitId};
use crate::connectivity::{MeshMessage, PeerAddress, Seek};
use crate::replication::Place;
use crate::transport::IDLE_TIMEOUT;
use crate::wire::Urgency;

/// One walk can be lost, or meet a peer that has just crashed.
const ENTRY_PEERS: usize = 3;
/// How many of the nearest reporting peers, and of the nearest covered ones, are considered.
const CANDIDATES: usize = 6;
/// How fast a covered peer is reckoned to stray from where it last reported, and how far at most.
const STRAYING_M_S: f64 = 0.5;
const MOST_STRAYED: f64 = 0.4;
/// How often each reporting peer is sought from somewhere else. Every overlay has a rim, and so
/// reporting peers; a walk that ends anywhere but at its seeker has found another overlay.
const CHECK_INTERVAL: Duration = Duration::from_secs(4);
/// Those walks start between one and this many view distances away, evenly by the logarithm.
const FARTHEST_CHECK: f64 = 16.0;
/// In a federation, this share of those walks also starts at every other node; and no more than
/// this many in a round, since it takes only one to join two overlays.
const CHECKS_ABROAD: f64 = 0.05;
const MOST_CHECKS_ABROAD: f64 = 2.0;
/// The search for candidates gives up after so many leaves.
const MOST_SEARCHED: usize = 64;

/// A peer at which a newcomer's walk may start.
#[derive(Debug, Clone, Copy)]
pub(super) struct Candidate {
    id: VisitId,
    /// From the newcomer to it.
    offset: Point,
    /// How far away it probably is.
    cost: f64,
    reporting: bool,
    /// Whether the newcomer is given its address, and dials it without waiting to be dialled.
    dialled: bool,
}

pub(super) type Entries = SmallVec<[Candidate; ENTRY_PEERS]>;

impl Space {
    /// Starts walks towards a member that has teleported, or lost its links.
    pub(super) fn find_entry_peers(&self, now: Time, outlets: &mut Outlets, id: VisitId) {
        if let Some(place) = self.members.get(&id).and_then(|member| member.place(now)) {
            self.start_walks(outlets, id, &self.entry_peers(now, id, place.now));
        }
    }

    /// The entry peers for a login at `point`. Dialling those in view saves it half a round trip.
    pub(super) fn entries_for_login(&self, now: Time, id: VisitId, point: Point) -> Entries {
        let mut entries = self.entry_peers(now, id, point);
        for entry in entries.iter_mut().filter(|_| self.service.tends_overlay) {
            entry.dialled = entry.offset.length() <= self.range.view;
        }
        entries
    }

    /// The addresses of the entry peers that the newcomer dials.
    pub(super) fn peer_addresses(&self, entries: &Entries) -> Vec<PeerAddress> {
        let dialled = entries.iter().filter(|entry| entry.dialled);
        dialled.filter_map(|entry| Some(self.members.get(&entry.id)?.peer_address())).collect()
    }

    pub(super) fn start_walks(
        &self,
        outlets: &mut Outlets,
        id: VisitId,
        entries: &Entries,
    ) -> Option<()> {
        let seek = self.seek(outlets, id, true)?;
        if self.service.entry {
            // Any walk gets there, so the nodes that are far away help only if this one cannot.
            let near = Topic::Tile(self.key, self.tiles.tile(Place::of(&seek.hint, 0.0).now));
            let topic = if entries.is_empty() { Topic::Space(self.key) } else { near };
            self.ask_other_nodes(outlets, topic, &seek);
        }
        for entry in entries {
            if let Some(link) = outlets.links.to(entry.id) {
                link.send(
                    &MeshMessage::Seek(Seek { dialling: entry.dialled, ..seek.clone() }),
                    AT_ONCE,
                );
            }
        }
        Some(())
    }

    /// Sends the end of a leaf's visit to the peers around it. It may have had no link left to tell.
    pub(super) fn announce_ending(
        &self,
        now: Time,
        outlets: &mut Outlets,
        id: VisitId,
        point: Point,
    ) {
        for entry in self.entry_peers(now, id, point) {
            outlets
                .links
                .to(entry.id)
                .into_iter()
                .for_each(|link| link.feed.sender.enqueue(id, AT_ONCE, Urgency::Prompt));
        }
    }

    fn ask_other_nodes(&self, outlets: &mut Outlets, topic: Topic, seek: &Seek) {
        if let Some(bus) = &mut outlets.bus {
            bus.tell_at_once(topic, &Note::Space(self.key, SpaceNote::Seek(seek.clone())));
        }
    }

    /// Starts walks towards another node's member: from the likeliest peer, and if it has just
    /// arrived also from those that are in its view.
    pub(super) fn start_walks_to_remote(&self, now: Time, outlets: &mut Outlets, seek: &Seek) {
        let entries = self.entry_peers(now, seek.hint.id, Place::of(&seek.hint, 0.0).now);
        let helps = |entry: &&Candidate| seek.arriving && entry.offset.length() <= self.range.view;
        for entry in entries.iter().take(1).chain(entries.iter().skip(1).filter(helps)) {
            outlets
                .links
                .to(entry.id)
                .into_iter()
                .for_each(|link| link.send(&MeshMessage::Seek(seek.clone()), AT_ONCE));
        }
    }

    /// The members of `index` that others can rely on, but for `except`, from `point` outwards.
    fn hosts(
        &self,
        index: &SpatialIndex,
        point: Point,
        except: VisitId,
    ) -> impl Iterator<Item = VisitId> {
        let is_host = |id: &VisitId| self.members.get(id).is_some_and(|member| !member.is_leaf());
        index.nearest(point).take(MOST_SEARCHED).filter(move |id| *id != except && is_host(id))
    }

    /// The likeliest near peers, one to a side, and among them one that is known to be alive.
    fn entry_peers(&self, now: Time, newcomer: VisitId, point: Point) -> Entries {
        let indexes = [&self.indexes.reporters, &self.indexes.covered]
            .into_iter()
            .filter(|_| self.service.entry);
        let others = indexes.flat_map(|index| self.hosts(index, point, newcomer).take(CANDIDATES));
        let mut candidates: Vec<Candidate> =
            others.filter_map(|id| self.candidate(now, id, point)).collect();
        let mut chosen = SmallVec::new();
        let mut has_reporter = false;
        while chosen.len() < ENTRY_PEERS {
            let must_report = chosen.len() == ENTRY_PEERS - 1 && !has_reporter;
            let rank =
                |candidate: &Candidate| (must_report && !candidate.reporting, candidate.cost);
            let best = (0..candidates.len()).reduce(|best, other| {
                if rank(&candidates[other]) < rank(&candidates[best]) { other } else { best }
            });
            let Some(best) = best.map(|best| candidates.swap_remove(best)) else { break };
            for other in candidates.iter_mut().filter(|other| other.offset.dot(best.offset) > 0.0) {
                other.cost *= 2.0;
            }
            has_reporter |= best.reporting;
            chosen.push(best);
        }
        chosen
    }

    fn candidate(&self, now: Time, id: VisitId, point: Point) -> Option<Candidate> {
        let member = self.members.get(&id)?;
        let offset = member.place(now)?.now - point;
        let silence =
            if member.reporting { 0.0 } else { now.seconds_since(member.report.as_ref()?.dated) };
        let strayed = (silence * STRAYING_M_S).min(MOST_STRAYED * self.range.view);
        Some(Candidate {
            id,
            offset,
            cost: offset.length() + strayed,
            reporting: member.reporting,
            dialled: false,
        })
    }

    /// Seeks a reporting member from some other one, if that is due.
    pub(super) fn check_overlay(
        &mut self,
        now: Time,
        outlets: &mut Outlets,
        id: VisitId,
        rng: &mut ChaCha20Rng,
    ) -> Option<()> {
        let is_wanted = self.service.tends_overlay && !self.is_just_uncovered(now, id);
        let member =
            self.members.get_mut(&id).filter(|member| is_wanted && now >= member.next_check)?;
        member.next_check = now + CHECK_INTERVAL;
        let (sine, cosine) = (TAU * rng.random::<f64>()).sin_cos();
        let distance = self.range.view * FARTHEST_CHECK.powf(rng.random());
        let elsewhere = member.place(now)?.now + Point::new(cosine, sine) * distance;
        let seek = self.seek(outlets, id, false)?;
        let start = self.hosts(&self.indexes.reporters, elsewhere, id).next();
        let abroad = CHECKS_ABROAD.min(MOST_CHECKS_ABROAD / self.members.len() as f64);
        if start.is_none() || rng.random_bool(abroad) {
            self.ask_other_nodes(outlets, Topic::Space(self.key), &seek);
        }
        outlets
            .links
            .to(start?)
            .map(|link| link.send_lazily(&MeshMessage::Seek(seek), now + IDLE_TIMEOUT))
    }
}
