//! A small region on a bad network: it loses a fifth of all datagrams, and repeats as many.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{SocketAddr, UdpSocket};

use jostle_core::base::Point;
use jostle_opensim::Uuid;
use jostle_opensim::wire::{Kind, Notice, Packet};

use crate::says::{self, AVATAR, BOX, Message};

pub const NAME: &str = "Rock & Pool";
pub const CORNER: [f64; 2] = [256_000.0, 512_000.0];
pub const FRAME_S: f64 = 0.05;
const PACE: f64 = 3.15;
const RESEND_FRAMES: u32 = 3;
/// Someone who is not ours stands here, and a pillar there.
const STRANGER: (&str, [f64; 2]) = ("=Stranger <b>", [105.0, 105.0]);
const PILLAR: Point = Point::new(103.0, 100.0);

/// One login, from then on. Its index is its circuit code and its local id.
#[derive(Debug, Default)]
pub struct Guest {
    pub name: String,
    pub id: Uuid,
    pub position: Point,
    pub is_inside: bool,
    pub has_logged_out: bool,
    pub has_seed: bool,
    pub teleports: usize,
    /// What its event queue holds.
    pub event: Option<&'static str>,
    /// Whether it is told of the others, which waits for its seed.
    is_informed: bool,
    velocity: Point,
    destination: Option<Point>,
    address: Option<SocketAddr>,
    sequence: u32,
    unacked: BTreeMap<u32, Packet>,
    received: BTreeSet<u32>,
}

pub struct Region {
    pub socket: UdpSocket,
    pub guests: Vec<Guest>,
    pub is_dead: bool,
    /// How many of the clients' datagrams were resends.
    pub resends_heard: usize,
    frames: u32,
    dice: u64,
}

impl Region {
    pub fn new(socket: UdpSocket) -> Self {
        Self { socket, guests: Vec::new(), is_dead: false, resends_heard: 0, frames: 0, dice: 1 }
    }

    pub fn expect(&mut self, name: &str, id: Uuid, position: Point) -> usize {
        self.guests.push(Guest { name: name.into(), id, position, ..Guest::default() });
        self.guests.len() - 1
    }

    pub fn kick(&mut self, guest: usize, reason: &str) {
        self.send(guest, says::kick(reason));
        self.remove(guest);
    }

    pub fn receive(&mut self, from: SocketAddr, datagram: &[u8]) {
        let packet = Packet::decode(datagram).unwrap();
        let is_first_knock = packet.kind == Kind::USE_CIRCUIT_CODE && !packet.resent;
        if self.is_dead || is_first_knock || self.roll() {
            return;
        }
        if packet.kind == Kind::USE_CIRCUIT_CODE {
            self.guests[usize::from(packet.body[0])].address = Some(from);
        }
        let Some(guest) = self.guests.iter().rposition(|g| g.address == Some(from)) else { return };
        self.resends_heard += usize::from(packet.resent);
        if packet.reliable {
            let carrier = says::reliable(0, (Kind::Low(9999), b"unheard of".into()));
            self.transmit(
                guest,
                &Packet { reliable: false, acks: vec![packet.sequence], ..carrier },
            );
        }
        if self.guests[guest].received.insert(packet.sequence) {
            self.obey(guest, &packet);
        }
    }

    pub fn frame(&mut self) {
        self.frames += 1;
        for guest in 0..self.guests.len() {
            self.inform(guest);
            self.walk(guest);
            if self.frames.is_multiple_of(RESEND_FRAMES) {
                for packet in self.guests[guest].unacked.clone().into_values() {
                    self.transmit(guest, &Packet { resent: true, ..packet });
                }
            }
        }
    }

    fn obey(&mut self, index: usize, packet: &Packet) {
        let (guest, body) = (&mut self.guests[index], &packet.body);
        let float = |at: usize| f32::from_le_bytes(body[at..at + 4].try_into().unwrap()).into();
        match packet.kind {
            Kind::PACKET_ACK => {
                let Ok(Notice::PacketAck(acks)) = Notice::decode(packet) else { panic!() };
                guest.unacked.retain(|sequence, _| !acks.contains(sequence));
            }
            Kind::START_PING_CHECK => self.send(index, (Kind::COMPLETE_PING_CHECK, vec![body[0]])),
            Kind::COMPLETE_AGENT_MOVEMENT => {
                guest.is_inside = true;
                let at = pair(guest.position);
                self.send(index, says::handshake(NAME));
                self.send(index, says::arrival(at));
                self.broadcast(self.description(index));
            }
            Kind::GENERIC_MESSAGE => {
                // Each parameter starts with its length and ends with a zero.
                let texts = body[76..].split(|&byte| byte == 0);
                let mut numbers =
                    texts.map(|text| str::from_utf8(&text[1..]).unwrap().parse::<f64>());
                let [x, y] = CORNER.map(|corner| numbers.next().unwrap().unwrap() - corner);
                guest.destination = Some(Point::new(x, y));
            }
            Kind::TELEPORT_LOCATION_REQUEST => {
                guest.position = Point::new(float(40), float(44));
                guest.teleports += 1;
                self.report(index);
            }
            Kind::LOGOUT_REQUEST => {
                guest.has_logged_out = true;
                self.send(index, says::farewell());
                self.remove(index);
            }
            _ => {}
        }
    }

    fn inform(&mut self, index: usize) {
        let guest = &mut self.guests[index];
        if guest.is_inside && guest.has_seed && !guest.is_informed {
            guest.is_informed = true;
            self.send(index, says::object(AVATAR, (1000, Uuid::max()), STRANGER.0, STRANGER.1, 0));
            self.send(index, says::object(BOX, (1001, Uuid::nil()), "", pair(PILLAR), 0));
            self.send(index, (Kind::OBJECT_UPDATE, b"cut short".into()));
            for other in 0..self.guests.len() {
                if self.guests[other].is_inside {
                    self.send(index, self.description(other));
                    self.send(index, self.motion(other));
                }
            }
        }
    }

    fn walk(&mut self, index: usize) {
        let guest = &mut self.guests[index];
        guest.position = guest.position + guest.velocity * FRAME_S;
        guest.destination.take_if(|to| to.distance(guest.position) < PACE * FRAME_S);
        let way = guest.destination.filter(|_| guest.is_inside).map(|to| to - guest.position);
        let velocity = way.map(|way| way * (PACE / way.length()));
        let is_free =
            |velocity: &Point| (guest.position + *velocity * FRAME_S).distance(PILLAR) > 0.5;
        let velocity = velocity.filter(is_free).unwrap_or_default();
        if std::mem::replace(&mut guest.velocity, velocity).distance(velocity) > 0.01 {
            self.report(index);
        }
    }

    fn description(&self, index: usize) -> Message {
        let guest = &self.guests[index];
        says::object(AVATAR, (index as u32, guest.id), &guest.name, pair(guest.position), 0)
    }

    fn motion(&self, index: usize) -> Message {
        says::moved(
            index as u32,
            pair(self.guests[index].position),
            pair(self.guests[index].velocity),
        )
    }

    fn report(&mut self, index: usize) {
        if self.guests[index].is_inside {
            self.broadcast(self.motion(index));
        }
    }

    fn remove(&mut self, index: usize) {
        self.guests[index].is_inside = false;
        self.broadcast(says::gone(index as u32));
    }

    fn broadcast(&mut self, message: Message) {
        for guest in 0..self.guests.len() {
            if self.guests[guest].is_inside && self.guests[guest].is_informed {
                self.send(guest, message.clone());
            }
        }
    }

    fn send(&mut self, index: usize, message: Message) {
        let guest = &mut self.guests[index];
        guest.sequence += 1;
        let packet = says::reliable(guest.sequence, message);
        guest.unacked.insert(packet.sequence, packet.clone());
        self.transmit(index, &packet);
    }

    fn transmit(&mut self, guest: usize, packet: &Packet) {
        let copies = if self.is_dead || self.roll() { 0 } else { 1 + u32::from(self.roll()) };
        for _ in 0..copies {
            let _ = self.socket.send_to(&packet.encode(), self.guests[guest].address.unwrap());
        }
    }

    /// True every fifth time, on average.
    fn roll(&mut self) -> bool {
        self.dice = self.dice.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.dice >> 33).is_multiple_of(5)
    }
}

fn pair(point: Point) -> [f64; 2] {
    [point.x, point.y]
}
