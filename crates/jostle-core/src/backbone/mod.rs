//! The server's side of the protocol.
//!
//! The backbone keeps nothing that peers cannot tell it again, so a restart needs only its key.

mod config;
mod entry;
mod ground;
mod member;
mod space;
mod tracking;

use std::net::SocketAddr;

use rand::SeedableRng;
use rand_chacha::ChaCha20Rng;
use rustc_hash::FxHashMap;
use slab::Slab;

pub use self::config::{BackboneConfig, Door, OpenDoor, Terms};
use self::space::Space;
use crate::link::{Arrival, Budget, Ending, Knock, Links, Records, Slot, Transmit};
use crate::peer::MAX_SPACE_NAME;
use crate::time::Periodic;
use crate::traffic::{Dropped, Traffic};
use crate::trust::{Claims, Gate, Identity, Pass};
use crate::wire::{Frame, Hello, Piece, Record, Refusal, Status, Welcome, codec};
use crate::{TICK, Time, VisitId};

/// How many spaces and visits a backbone has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Census {
    /// Spaces with someone in them.
    pub spaces: usize,
    /// Visits in all of them.
    pub visits: usize,
    /// Visits that are reporting.
    pub reporting: usize,
}

/// Every space, and which one each visit is in.
#[derive(Default)]
struct Spaces {
    all: Slab<Space>,
    by_name: FxHashMap<String, usize>,
    by_visit: FxHashMap<VisitId, usize>,
}

impl Spaces {
    fn of(&mut self, visit: VisitId) -> Option<&mut Space> {
        self.all.get_mut(*self.by_visit.get(&visit)?)
    }
}

impl Records for Spaces {
    fn latest(&self, id: VisitId) -> Option<&Record> {
        self.all.get(*self.by_visit.get(&id)?)?.latest(id)
    }
}

/// The backbone, as a state machine with no I/O. It is driven as a [`Peer`](crate::Peer) is, but
/// its clock must count from the Unix epoch.
pub struct Backbone {
    config: BackboneConfig,
    identity: Identity,
    links: Links,
    spaces: Spaces,
    rng: ChaCha20Rng,
    tick: Periodic,
}

impl Backbone {
    /// A backbone that knows nobody yet.
    pub fn new(config: BackboneConfig) -> Self {
        let mut rng = ChaCha20Rng::from_seed(config.seed);
        let identity = Identity::new(config.suite, config.secret);
        // Twice the capacity leaves slots for links that are closing.
        let slots = config.capacity.saturating_mul(2).min(1 << 24);
        let links = Links::new(
            identity.clone(),
            ChaCha20Rng::from_rng(&mut rng),
            slots,
            Budget::unlimited(),
        );
        Self { config, identity, links, spaces: Spaces::default(), rng, tick: Periodic::new(TICK) }
    }

    /// Takes in a datagram. One that is junk, forged or replayed is counted and dropped.
    pub fn handle_datagram(&mut self, now: Time, from: SocketAddr, bytes: &[u8]) {
        match self.links.receive(now, from, bytes) {
            Arrival::Knock(knock) => {
                if let Err(cause) = self.knocked(now, *knock) {
                    self.links.traffic.count_dropped(cause);
                }
            }
            Arrival::Packet { slot, pieces, .. } => self.unpack(now, slot, pieces),
            Arrival::Nothing | Arrival::Answer { .. } | Arrival::Complaint(..) => {}
        }
        self.settle_ended_links(now);
        self.links.flush(now, &self.spaces);
    }

    /// When [`handle_timeout`](Self::handle_timeout) is next due.
    pub fn poll_timeout(&self) -> Time {
        self.tick.next()
    }

    /// Does the work of a tick, if one is due.
    pub fn handle_timeout(&mut self, now: Time) {
        if !self.tick.fires(now) {
            return;
        }
        self.links.expire(now);
        self.settle_ended_links(now);
        let Spaces { all, by_name, by_visit } = &mut self.spaces;
        all.retain(|index, space| {
            space.tick(now, &mut self.links, &mut self.rng);
            for visit in space.forget_endings(now) {
                if by_visit.get(&visit) == Some(&index) {
                    by_visit.remove(&visit);
                }
            }
            !(space.is_deserted() && by_name.remove(space.gate.space()).is_some())
        });
        self.links.flush_all(now, &self.spaces);
    }

    /// The next datagram to send.
    pub fn poll_transmit(&mut self) -> Option<Transmit> {
        self.links.poll_transmit()
    }

    /// What it has sent, received and dropped.
    pub fn traffic(&self) -> Traffic {
        self.links.traffic
    }

    /// How many spaces and visits it has.
    pub fn census(&self) -> Census {
        let spaces = self.spaces.all.iter().map(|(_, space)| space);
        Census {
            spaces: spaces.clone().filter(|space| !space.members.is_empty()).count(),
            visits: self.links.count(),
            reporting: spaces.map(|space| space.reporters.len()).sum(),
        }
    }

    fn knocked(&mut self, now: Time, knock: Knock) -> Result<(), Dropped> {
        let hello: Hello = codec::decode(&knock.payload).ok_or(Dropped::Junk)?;
        let id = VisitId::of(&hello.key);
        if !knock.is_from(self.config.suite, &hello.key) || hello.space.len() > MAX_SPACE_NAME {
            return Err(Dropped::Forged);
        }
        if let Some(space) = self.spaces.of(id) {
            match space.members.get(&id) {
                _ if space.gate.space() != hello.space => return Err(Dropped::Forged),
                Some(member) if member.key != hello.key => return Err(Dropped::Forged),
                Some(member) if member.serial >= hello.serial => return Err(Dropped::Replayed),
                _ => {}
            }
        }
        match self.terms_for(now, id, &hello) {
            Ok(terms) => self.admit(now, knock, hello, terms),
            Err(refusal) => self.links.decline(now, knock, &Err::<Welcome, _>(refusal)),
        }
        Ok(())
    }

    fn terms_for(&self, now: Time, id: VisitId, hello: &Hello) -> Result<Terms, Refusal> {
        let terms = self.config.door.admit(&hello.space, hello.token.as_deref(), now)?;
        let space = self.spaces.by_name.get(&hello.space).map(|&index| &self.spaces.all[index]);
        let is_new = self.links.find(id).is_none();
        match space {
            Some(space) if space.scheme != hello.scheme => {
                let reason =
                    format!("the space runs the scheme {}, not {}", space.scheme, hello.scheme);
                Err(Refusal::new(Refusal::SPACE, reason))
            }
            _ if is_new && space.map_or(0, |space| space.members.len()) >= terms.capacity => {
                Err(Refusal::new(Refusal::FULL, "the space is full"))
            }
            _ if is_new && self.links.count() >= self.config.capacity => {
                Err(Refusal::new(Refusal::FULL, "the backbone is full"))
            }
            _ => Ok(terms),
        }
    }

    fn admit(&mut self, now: Time, knock: Knock, hello: Hello, terms: Terms) {
        let claims =
            Claims { key: hello.key, expiry: now + self.config.pass_lifetime, user: terms.user };
        let welcome = Welcome {
            pass: Pass::issue(&self.identity, &hello.space, &claims),
            now,
            view_distance_m: terms.view_distance_m as f32,
            observed: knock.from,
        };
        if self.links.accept(now, knock, claims.visit(), &Ok::<_, Refusal>(welcome)).is_none() {
            return;
        }
        let Spaces { all, by_name, by_visit } = &mut self.spaces;
        let index = *by_name.entry(hello.space.clone()).or_insert_with(|| {
            let gate = Gate::new(self.config.suite, self.identity.key(), &hello.space);
            all.insert(Space::new(hello.scheme, terms.view_distance_m, gate))
        });
        by_visit.insert(claims.visit(), index);
        all[index].log_in(now, &mut self.links, hello);
    }

    fn unpack(&mut self, now: Time, slot: Slot, pieces: Vec<Piece>) {
        let from = self.links[slot].peer();
        let Some(space) = self.spaces.of(from) else { return };
        for piece in pieces {
            match piece {
                Piece::Record(record) if record.id == from => {
                    space.report(now, &mut self.links, record)
                }
                Piece::Record(_) => {}
                Piece::Frame(frame) if *frame == Frame::Close => {
                    return self.links.closed_by_peer(now, slot);
                }
                Piece::Frame(frame) => space.handle_frame(now, &mut self.links, from, *frame),
            }
        }
    }

    fn settle_ended_links(&mut self, now: Time) {
        while let Some(ended) = self.links.poll_ended() {
            let replaced = self.links.find(ended.peer).is_some();
            if let Some(space) = self.spaces.of(ended.peer).filter(|_| !replaced) {
                let status = if ended.how == Ending::Closed { Status::Left } else { Status::Lost };
                space.log_out(now, &mut self.links, ended.peer, status);
            }
        }
    }
}
