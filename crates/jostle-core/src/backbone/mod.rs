//! The server's side of the protocol.
//!
//! The backbone keeps nothing that peers cannot tell it again, so a restart needs only its key and
//! its bans. This file takes packets apart; `login` lets peers in, and each `space` serves its own.

mod config;
mod entry;
mod event;
mod federation;
mod ground;
mod guests;
mod login;
mod member;
mod operator;
mod post;
mod relaying;
mod sanctions;
mod space;
mod spaces;
mod tracking;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha20Rng;

pub use self::config::{BackboneConfig, DEFAULT_CAPACITY, Door, OpenDoor, Terms};
use self::event::Events;
pub use self::event::{Event, Parting};
use self::federation::Bus;
pub use self::federation::{Command, FederationConfig, Mismatch};
pub use self::operator::{Census, LongAnnouncement, Presence};
use self::post::Post;
use self::sanctions::Sanctions;
pub use self::sanctions::{Ban, BanError, MAX_BANS, MAX_REASON};
use self::spaces::Spaces;
use crate::link::{Arrival, Budget, Ending, Links, Path, Slot, Transmit};
use crate::time::Periodic;
use crate::traffic::Traffic;
use crate::trust::Identity;
use crate::wire::{Address, Frame, Piece, stun};
use crate::{TICK, Time};

/// A request for entry peers counts as this many messages, since it sets three walks going.
const ENTER_WEIGHT: usize = 40;

/// The backbone, as a state machine with no I/O. It is driven as a [`Peer`](crate::Peer) is, but
/// its clock must count from the Unix epoch.
pub struct Backbone {
    config: BackboneConfig,
    identity: Identity,
    post: Post,
    spaces: Spaces,
    sanctions: Sanctions,
    events: Events,
    draining: bool,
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
            config.limits,
        );
        let bus = config
            .federation
            .as_ref()
            .map(|federation| Bus::new(federation, &identity, rng.random()));
        let (spaces, sanctions, events, draining) = Default::default();
        Self {
            config,
            identity,
            post: Post { links, bus },
            spaces,
            sanctions,
            events,
            draining,
            rng,
            tick: Periodic::new(TICK),
        }
    }

    /// Takes in a datagram. One that is junk, forged or replayed is counted and dropped.
    pub fn handle_datagram(&mut self, now: Time, from: Address, bytes: &[u8]) {
        self.post.links.traffic.count_received(bytes.len() + from.overhead());
        // Like a pong, the answer is hardly longer than the question, so anyone may have it.
        if let Some(answer) = from.udp().and_then(|socket| stun::answer(bytes, socket)) {
            return self.post.links.send_unlinked(now, from, answer);
        }
        match self.post.links.receive(now, Path::Direct(from), bytes) {
            Arrival::Knock(knock) if !self.draining => {
                if let Err(cause) = self.knocked(now, from, *knock) {
                    self.post.links.traffic.count_dropped(cause);
                }
            }
            Arrival::Packet { slot, opened, moved, pieces } => {
                if opened {
                    self.confirmed(now, slot);
                }
                if moved {
                    self.moved(slot);
                }
                self.unpack(now, slot, pieces);
            }
            _ => {}
        }
        self.settle(now);
    }

    /// When [`handle_timeout`](Self::handle_timeout) is next due.
    pub fn poll_timeout(&self) -> Time {
        self.tick.next()
    }

    /// Does the work of a tick, if one is due.
    pub fn handle_timeout(&mut self, now: Time) {
        if self.tick.fires(now) {
            self.post.links.expire(now);
            self.settle(now);
            self.call_roll(now);
            self.spaces.tick(now, &mut self.post, &mut self.rng);
            self.post.links.flush_all(now, &self.spaces);
            self.post.bus.iter_mut().for_each(|bus| bus.flush(now, self.draining));
        }
    }

    /// The next datagram to send.
    pub fn poll_transmit(&mut self) -> Option<Transmit> {
        self.post.links.poll_transmit()
    }

    /// The next thing that the operator should know.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop()
    }

    /// What it has sent, received and dropped.
    pub fn traffic(&self) -> Traffic {
        self.post.links.traffic
    }

    fn unpack(&mut self, now: Time, slot: Slot, pieces: Vec<Piece>) {
        let from = self.post.links[slot].peer();
        for piece in pieces {
            let Some(space) = self.spaces.of_mut(from) else { return };
            let frame = match piece {
                Piece::Record(record) if record.id == from => {
                    space.report(now, &mut self.post, record);
                    continue;
                }
                Piece::Frame(frame) if self.post.links.allows(now, slot, weight(&frame)) => *frame,
                _ => continue,
            };
            match frame {
                Frame::Close => return self.post.links.closed_by_peer(now, slot),
                Frame::Account { serial, account } => {
                    self.events.push(Event::Account { visit: from, serial, account })
                }
                frame => space.handle_frame(now, &mut self.post, slot, frame),
            }
        }
    }

    /// Ends the visits whose links have ended, and sends whatever cannot wait for a tick.
    fn settle(&mut self, now: Time) {
        while let Some(ended) = self.post.links.poll_ended() {
            if self.post.links.find(ended.peer).is_none() {
                let parting =
                    if ended.how == Ending::Closed { Parting::Closed } else { Parting::TimedOut };
                self.log_out(now, ended.peer, parting);
            }
        }
        self.post.links.flush(now, &self.spaces);
    }
}

/// How many messages a frame counts as. Forwarded bytes have a limit of their own.
fn weight(frame: &Frame) -> usize {
    match frame {
        Frame::Close | Frame::Forward { .. } => 0,
        Frame::Enter(_) => ENTER_WEIGHT,
        _ => 1,
    }
}
