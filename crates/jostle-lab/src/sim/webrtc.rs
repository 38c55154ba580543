//! A model of one machine's WebRTC: how long a data channel takes to open, and whether it can.
//!
//! The bytes of a channel are reckoned by the peer itself, as they are on a real network.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::Range;
use std::time::Duration;

use jostle_core::connectivity::{Candidate, ChannelNews, ChannelOrder, Description};
use jostle_core::wire::{Address, ChannelId};
use rand::Rng;

use super::Host;
use super::conditions::NetworkConditions;
use super::datagram::InFlight;
use super::router::{PORT, RouterKind};

/// Flights each way between the answer and an open channel: one for ICE, two each for DTLS and SCTP.
const ROUND_TRIPS: usize = 5;
/// What the two browsers add to those, in making the connection and its keys.
const PROCESSING: Duration = Duration::from_millis(300);
/// For as long as a connection lasts, a browser asks the STUN server for its address this often.
const STUN_INTERVAL: Duration = Duration::from_secs(10);
/// A page that has seen its router keep a port needs no STUN server for this long.
const PREDICTION: Duration = Duration::from_secs(120);
/// It has seen that by this long after it first asked.
const STUN_ANSWER: Duration = Duration::from_millis(200);
const ROUTERS: [RouterKind; 4] =
    [RouterKind::Open, RouterKind::PortRestricted, RouterKind::Symmetric, RouterKind::UdpBlocked];

/// One end of a channel. It travels as the fingerprint of a description.
#[derive(Debug, Clone, Copy)]
struct End {
    host: Host,
    id: ChannelId,
    router: RouterKind,
}

impl End {
    fn description(self) -> Description {
        let mut fingerprint = [0; 32];
        fingerprint[..4].copy_from_slice(&(self.host.0 as u32).to_le_bytes());
        fingerprint[4..8].copy_from_slice(&self.id.0.to_le_bytes());
        fingerprint[8] = self.router as u8;
        // As long as Chromium's.
        Description { ufrag: "u".repeat(4), password: "p".repeat(24), fingerprint }
    }

    fn of(description: &Description) -> Self {
        let [a, b, c, d, e, f, g, h, router, ..] = description.fingerprint;
        Self {
            host: Host(u32::from_le_bytes([a, b, c, d]) as usize),
            id: ChannelId(u32::from_le_bytes([e, f, g, h])),
            router: ROUTERS[usize::from(router) % ROUTERS.len()],
        }
    }

    /// Whether ICE finds a way between the two.
    fn reaches(self, other: Self) -> bool {
        use RouterKind::{Open, PortRestricted, UdpBlocked};
        match (self.router, other.router) {
            (UdpBlocked, _) | (_, UdpBlocked) => false,
            (Open, _) | (_, Open) | (PortRestricted, PortRestricted) => true,
            _ => false,
        }
    }

    /// A message for this end. An empty one opens the channel.
    fn message(self, arrival: Duration, bytes: Vec<u8>) -> InFlight {
        let address = Address::Channel(self.id);
        InFlight { arrival, from: address, to: self.host, at: address, bytes }
    }
}

#[derive(Debug)]
struct Channel {
    other: Option<End>,
    /// The address that it was made on, and does not outlive.
    ip: Ipv4Addr,
    next_stun: Duration,
}

#[derive(Debug)]
pub(super) struct WebRtc {
    host: Host,
    router: RouterKind,
    is_browser: bool,
    channels: BTreeMap<ChannelId, Channel>,
    /// When the browser can tell its public address without asking.
    predicts: Range<Duration>,
}

impl WebRtc {
    pub(super) fn new(host: Host, router: RouterKind, is_browser: bool) -> Self {
        Self { host, router, is_browser, channels: BTreeMap::new(), predicts: Range::default() }
    }

    /// Carries out an order, and returns what the peer is to be told at once.
    pub(super) fn obey(
        &mut self,
        (now, conditions): (Duration, &NetworkConditions),
        order: ChannelOrder,
        outbox: &mut Vec<InFlight>,
        rng: &mut impl Rng,
    ) -> Vec<(ChannelId, ChannelNews)> {
        match order {
            ChannelOrder::Call(id) => return self.begin(now, conditions, id, None),
            ChannelOrder::Answer(id, offer) => {
                return self.begin(now, conditions, id, Some(End::of(&offer)));
            }
            ChannelOrder::Connect(id, answer) => {
                let (own, other) = (self.end(id), End::of(&answer));
                self.channels.entry(id).and_modify(|channel| channel.other = Some(other));
                let mut flights = [(own, other), (other, own)].repeat(ROUND_TRIPS).into_iter();
                let opened = flights.try_fold(now + PROCESSING, |sent, (from, to)| {
                    conditions.stream_arrival(from.host, to.host, sent, rng)
                });
                if let Some(opened) = opened.filter(|_| own.reaches(other)) {
                    outbox.extend([own, other].map(|end| end.message(opened, Vec::new())));
                }
            }
            ChannelOrder::Try(..) => {}
            ChannelOrder::Close(id) => _ = self.channels.remove(&id),
        }
        Vec::new()
    }

    fn end(&self, id: ChannelId) -> End {
        End { host: self.host, id, router: self.router }
    }

    fn begin(
        &mut self,
        now: Duration,
        conditions: &NetworkConditions,
        id: ChannelId,
        other: Option<End>,
    ) -> Vec<(ChannelId, ChannelNews)> {
        let ip = conditions.public_ip(self.host, now);
        let next_stun = if self.predicts.contains(&now) { Duration::MAX } else { now };
        if now >= self.predicts.end && self.router != RouterKind::Symmetric {
            self.predicts = now + STUN_ANSWER..now + PREDICTION;
        }
        self.channels.insert(id, Channel { other, ip, next_stun });
        let public_port = match self.router {
            RouterKind::Open | RouterKind::PortRestricted => Some(PORT),
            RouterKind::Symmetric => Some(PORT + 1),
            RouterKind::UdpBlocked => None,
        };
        let public = public_port.map(|port| Candidate::Socket(SocketAddr::from((ip, port))));
        let candidates = [Candidate::Named([0; 16], PORT)].into_iter().chain(public);
        let found = candidates.filter(|_| self.is_browser).map(ChannelNews::Found);
        let described = ChannelNews::Described(self.end(id).description());
        found.chain([described]).map(|news| (id, news)).collect()
    }

    /// Whether a channel still works on a machine that now has the address `ip`.
    pub(super) fn has(&self, id: ChannelId, ip: Ipv4Addr) -> bool {
        self.channels.get(&id).is_some_and(|channel| channel.ip == ip)
    }

    /// A datagram that leaves on a channel at `now`, as it arrives, if it does.
    pub(super) fn carry(
        &self,
        (now, conditions): (Duration, &NetworkConditions),
        (id, bytes): (ChannelId, &[u8]),
        rng: &mut impl Rng,
    ) -> Option<InFlight> {
        let ip = conditions.public_ip(self.host, now);
        let other = self.channels.get(&id).filter(|channel| channel.ip == ip)?.other?;
        // SCTP drops duplicates.
        let [arrival, _] = conditions.arrivals(self.host, other.host, now, rng);
        Some(other.message(arrival?, bytes.into()))
    }

    /// How many STUN requests are due.
    pub(super) fn poll_stun(&mut self, now: Duration) -> usize {
        let asks = self.is_browser && self.router != RouterKind::UdpBlocked;
        let due = self.channels.values_mut().filter(|channel| asks && channel.next_stun <= now);
        due.fold(0, |count, channel| {
            channel.next_stun = now + STUN_INTERVAL;
            count + 1
        })
    }
}
