//! One stay in a region, from the first datagram to the logout, with no socket or clock.
//!
//! The caller passes in each datagram, calls [`Session::tick`] many times a second, and after
//! either sends whatever [`Session::poll_transmit`] gives.

mod circuit;
mod scene;

use std::time::{Duration, Instant};

use self::circuit::Circuit;
pub use self::scene::Sighting;
use self::scene::{Fix, Scene};
use crate::motion::Motion;
use crate::pilot::Order;
use crate::wire::{Agent, Kind, Notice, Request};

/// Several pings go unanswered in this time, and an overloaded region stalls for less.
const DEAD_AFTER: Duration = Duration::from_secs(15);
/// A region that talks, but has not let the avatar in by now, never will.
const LONGEST_ENTRY: Duration = Duration::from_secs(60);
/// A region may hang up before its reply to a logout is out. This leaves time for several resends.
const LONGEST_LOGOUT: Duration = Duration::from_secs(3);
/// A region takes a viewer that does not report its camera for one that has hung.
const CAMERA_EVERY: Duration = Duration::from_millis(200);

/// How a stay ended.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum Ending {
    #[error("logged out")]
    LoggedOut,
    #[error("kicked by the region: {0}")]
    Kicked(String),
    #[error("the region closed the connection")]
    Closed,
    #[error("the region has sent nothing over UDP for {} s", DEAD_AFTER.as_secs())]
    Silent,
    #[error("the region did not let the avatar in within {} s", LONGEST_ENTRY.as_secs())]
    KeptOut,
}

#[derive(Debug, Clone, PartialEq)]
enum Phase {
    /// Until the region acknowledges the circuit's code.
    Opening,
    /// Until it has greeted the client and placed its avatar.
    Entering,
    Inside,
    /// Until it confirms the logout that was asked for then.
    Leaving(Instant),
    Over(Ending),
}

/// The client's side of a circuit to one region, and what it knows of the avatars there.
pub struct Session {
    circuit: Circuit,
    scene: Scene,
    phase: Phase,
    region: Option<String>,
    view: f32,
    started: Instant,
    camera_due: Instant,
    wants_out: bool,
}

impl Session {
    /// Opens the circuit that a login has prepared, for a client that sees `view` metres.
    pub fn open(now: Instant, agent: Agent, view: f64) -> Self {
        let mut circuit = Circuit::new(now, agent);
        circuit.send(now, &Request::UseCircuitCode);
        Self {
            circuit,
            scene: Scene::new(agent.id),
            phase: Phase::Opening,
            region: None,
            view: view as f32,
            started: now,
            camera_due: now,
            wants_out: false,
        }
    }

    /// Takes a datagram from the region. One that cannot be read is dropped.
    pub fn handle_datagram(&mut self, now: Instant, datagram: &[u8]) {
        if self.ending().is_none() {
            if let Some((sequence, notice)) = self.circuit.receive(now, datagram) {
                self.handle_notice(now, sequence, notice);
            }
            self.advance(now);
        }
    }

    /// Acknowledges, resends, pings, and gives up on a region that does not answer.
    pub fn tick(&mut self, now: Instant) {
        match self.phase {
            Phase::Over(_) => return,
            Phase::Leaving(asked) if now >= asked + LONGEST_LOGOUT => {
                return self.end(now, Ending::LoggedOut);
            }
            _ if self.circuit.silence(now) >= DEAD_AFTER => return self.end(now, Ending::Silent),
            Phase::Opening | Phase::Entering if now >= self.started + LONGEST_ENTRY => {
                return self.end(now, Ending::KeptOut);
            }
            _ => self.circuit.tick(now),
        }
        if let Some(camera) = self.own(now).filter(|_| now >= self.camera_due) {
            self.circuit.send(now, &Request::AgentUpdate { camera, far: self.view });
            self.camera_due = now + CAMERA_EVERY;
        }
    }

    /// The next datagram to send.
    pub fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        self.circuit.poll_transmit()
    }

    /// Whether the avatar is in the region, and its moves are reported back.
    pub fn can_steer(&self) -> bool {
        self.phase == Phase::Inside && self.scene.follows_own()
    }

    /// Asks the region to move the avatar.
    pub fn steer(&mut self, now: Instant, order: Order) {
        let request = match order {
            Order::Walk(to) => Request::Autopilot(to),
            Order::Teleport(to) => Request::TeleportLocationRequest(to),
        };
        self.circuit.send(now, &request);
    }

    /// Logs out. An avatar that is on its way in gets there first, or it would be left standing.
    pub fn leave(&mut self, now: Instant) {
        self.wants_out = true;
        self.advance(now);
    }

    /// The region's name, once it has given it.
    pub fn region(&self) -> Option<&str> {
        self.region.as_deref()
    }

    /// Where the client's own avatar is by now, for as long as it is in the region.
    pub fn own(&self, now: Instant) -> Option<Motion> {
        self.scene.own(now).filter(|_| self.phase == Phase::Inside)
    }

    /// Every other avatar that the region has described, at any distance.
    pub fn others(&self, now: Instant) -> impl Iterator<Item = Sighting<'_>> {
        self.scene.others(now)
    }

    /// How the stay ended, once it has.
    pub fn ending(&self) -> Option<&Ending> {
        if let Phase::Over(ending) = &self.phase { Some(ending) } else { None }
    }

    fn handle_notice(&mut self, now: Instant, sequence: u32, notice: Notice) {
        let fix = |motion| Fix { sequence, received: now, motion };
        match notice {
            Notice::RegionHandshake(name) => {
                self.region = Some(name);
                self.circuit.send(now, &Request::RegionHandshakeReply);
                self.circuit.send(now, &Request::AgentThrottle);
            }
            Notice::AgentMovementComplete(position) | Notice::TeleportLocal(position) => {
                self.scene.place_own(fix(Motion::at_rest(position)));
            }
            Notice::ObjectUpdate(avatars) => {
                for avatar in avatars {
                    let fix = fix(avatar.motion);
                    self.scene.describe(avatar, fix);
                }
            }
            Notice::ImprovedTerseObjectUpdate(moves) => {
                moves.into_iter().for_each(|(id, motion)| self.scene.place(id, fix(motion)));
            }
            Notice::KillObject(ids) => {
                ids.into_iter().for_each(|id| self.scene.remove(id, sequence))
            }
            Notice::LogoutReply | Notice::Closed => match self.phase {
                Phase::Leaving(_) => self.end(now, Ending::LoggedOut),
                _ => self.end(now, Ending::Closed),
            },
            Notice::KickUser(reason) => self.end(now, Ending::Kicked(reason)),
            Notice::PacketAck(_) | Notice::StartPingCheck(_) | Notice::Skipped(_) => {}
        }
    }

    fn advance(&mut self, now: Instant) {
        if self.phase == Phase::Opening && !self.circuit.awaits(Kind::USE_CIRCUIT_CODE) {
            self.circuit.send(now, &Request::CompleteAgentMovement);
            self.phase = Phase::Entering;
        }
        if self.phase == Phase::Entering && self.region.is_some() && self.scene.own(now).is_some() {
            self.phase = Phase::Inside;
        }
        if self.phase == Phase::Inside && self.wants_out {
            self.circuit.send(now, &Request::LogoutRequest);
            self.phase = Phase::Leaving(now);
        }
    }

    fn end(&mut self, now: Instant, ending: Ending) {
        self.circuit.flush_acks(now);
        self.phase = Phase::Over(ending);
    }
}
