//! One simulated machine: a process, its clock and its network card.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::time::Duration;

use jostle_core::peer::ChannelNews;
use jostle_core::wire::{Address, stun};
use jostle_core::{Backbone, Peer, Time, Transmit};
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;

use super::network::{FaultKind, Host, Weather};
use super::router::{PORT, Router};
use super::webrtc::WebRtc;

/// Clocks run fast or slow by up to this share: a poor crystal.
const MOST_DRIFT: f64 = 100e-6;
/// The backbone's clock when a run starts: some day in 2027.
const UNIX_START: Duration = Duration::from_secs(1_800_000_000);
/// A slow uplink drops a datagram that would wait longer than this.
const UPLINK_QUEUE: Duration = Duration::from_millis(100);
/// The round trips before a WebSocket carries anything: TCP, TLS and the upgrade.
const STREAM_SETUP: u32 = 3;

/// A datagram on its way.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct InFlight {
    pub(super) arrival: Duration,
    pub(super) from: Address,
    pub(super) to: Host,
    /// The address that it was sent to.
    pub(super) at: Address,
    pub(super) bytes: Vec<u8>,
}

/// A machine's idea of the time.
#[derive(Debug, Clone, Copy)]
pub(super) struct Clock {
    origin: i64,
    drift: f64,
}

impl Clock {
    pub(super) const BACKBONE: Self = Self { origin: UNIX_START.as_micros() as i64, drift: 0.0 };

    /// A clock that agrees with no other.
    pub(super) fn random(rng: &mut impl Rng) -> Self {
        Self {
            origin: rng.random_range(0..1 << 40),
            drift: rng.random_range(-MOST_DRIFT..MOST_DRIFT),
        }
    }

    pub(super) fn read(self, now: Duration) -> Time {
        let micros = now.as_micros() as i64;
        Time::from_micros(self.origin + micros + (micros as f64 * self.drift) as i64)
    }

    /// An instant at which the clock has just passed `time`.
    fn when(self, time: Time) -> Duration {
        let micros = time.as_micros().saturating_sub(self.origin) as f64 / (1.0 + self.drift);
        Duration::from_micros(micros as u64 + 3)
    }
}

/// The state machine that a machine runs.
pub(super) enum Process {
    Peer(Box<Peer>),
    Backbone(Box<Backbone>),
}

/// What was seen of a peer from outside, for holding it to its caps.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Peaks {
    /// The most links that it held after any call.
    pub links: usize,
    /// The most bytes that it sent in any span of one second, on its own clock.
    pub bytes_in_a_second: usize,
}

pub(super) struct Machine {
    pub(super) host: Host,
    pub(super) process: Process,
    pub(super) clock: Clock,
    pub(super) inbox: BinaryHeap<Reverse<InFlight>>,
    pub(super) outbox: Vec<InFlight>,
    pub(super) peaks: Peaks,
    /// The bytes that it has sent to the backbone or, if it is the backbone, to anyone.
    pub(super) backbone_bytes: u64,
    /// How many of those the world has counted.
    pub(super) accounted: u64,
    /// What it sent in the last second, and the sum of that.
    recent: (VecDeque<(Time, usize)>, usize),
    uplink_free: Duration,
    router: Router,
    /// Whether its process has a UDP socket. A browser's has none.
    has_udp: bool,
    webrtc: WebRtc,
    /// For each WebSocket, when it opened and when its latest message arrives.
    streams: FxHashMap<Host, (Duration, Duration)>,
    next_timeout: Duration,
    rng: ChaCha8Rng,
}

impl Machine {
    pub(super) fn new(
        host: Host,
        process: Process,
        clock: Clock,
        (router, has_udp): (Router, bool),
        rng: ChaCha8Rng,
    ) -> Self {
        Self {
            host,
            process,
            clock,
            inbox: BinaryHeap::new(),
            outbox: Vec::new(),
            peaks: Peaks::default(),
            backbone_bytes: 0,
            accounted: 0,
            recent: (VecDeque::new(), 0),
            uplink_free: Duration::ZERO,
            webrtc: WebRtc::new(host, router.kind(), !has_udp),
            router,
            has_udp,
            streams: FxHashMap::default(),
            next_timeout: Duration::ZERO,
            rng,
        }
    }

    pub(super) fn peer(&self) -> Option<&Peer> {
        match &self.process {
            Process::Peer(peer) => Some(peer),
            Process::Backbone(_) => None,
        }
    }

    /// Handles every datagram and timer from `start` until just before `end`.
    pub(super) fn run(&mut self, start: Duration, end: Duration, weather: &Weather) {
        let mut now = start;
        loop {
            let arrival = self.inbox.peek().map_or(Duration::MAX, |Reverse(next)| next.arrival);
            now = weather.awake(self.host, now.max(arrival.min(self.next_timeout)));
            if now >= end {
                return;
            }
            let time = self.clock.read(now);
            let datagram = (arrival <= self.next_timeout).then(|| self.inbox.pop()).flatten();
            let public = weather.public_ip(self.host, now);
            let gets_in = |InFlight { from, at, .. }: &InFlight| match (*from, *at) {
                (Address::Udp(from), Address::Udp(at)) => {
                    self.has_udp && at.ip() == public && self.router.lets_in(now, from, at.port())
                }
                (_, Address::Channel(id)) => self.webrtc.has(id, public),
                _ => at.ip() == public,
            };
            match (&mut self.process, datagram) {
                (_, Some(Reverse(datagram))) if !gets_in(&datagram) => continue,
                (Process::Peer(peer), Some(Reverse(datagram))) => match datagram.from {
                    Address::Channel(id) if datagram.bytes.is_empty() => {
                        peer.handle_channel(time, id, ChannelNews::Opened)
                    }
                    from => peer.handle_datagram(time, from, &datagram.bytes),
                },
                (Process::Peer(peer), None) => {
                    if self.has_udp {
                        peer.set_local_addresses(&[self.router.inside(public)]);
                    }
                    peer.handle_timeout(time);
                    let node = Address::Udp(peer.node());
                    for _ in 0..self.webrtc.poll_stun(now) {
                        self.emit(
                            now,
                            Transmit { to: node, bytes: stun::request([0; 12]) },
                            weather,
                        );
                    }
                }
                (Process::Backbone(backbone), Some(Reverse(datagram))) => {
                    backbone.handle_datagram(time, datagram.from, &datagram.bytes)
                }
                (Process::Backbone(backbone), None) => backbone.handle_timeout(time),
            }
            self.collect(now, weather);
        }
    }

    /// Takes what the process has ready after a call.
    pub(super) fn collect(&mut self, now: Duration, weather: &Weather) {
        while let Process::Peer(peer) = &mut self.process
            && let Some(order) = peer.poll_channel()
        {
            for (id, news) in
                self.webrtc.obey((now, weather), order, &mut self.outbox, &mut self.rng)
            {
                peer.handle_channel(self.clock.read(now), id, news);
            }
        }
        while let Some(transmit) = match &mut self.process {
            Process::Peer(peer) => peer.poll_transmit(),
            Process::Backbone(backbone) => backbone.poll_transmit(),
        } {
            self.weigh(self.clock.read(now), transmit.wire_size());
            self.emit(now, transmit, weather);
        }
        self.next_timeout = self.clock.when(match &self.process {
            Process::Peer(peer) => peer.poll_timeout(),
            Process::Backbone(backbone) => backbone.poll_timeout(),
        });
        self.peaks.links = self.peaks.links.max(self.peer().map_or(0, Peer::link_count));
    }

    fn emit(&mut self, now: Duration, transmit: Transmit, weather: &Weather) {
        let size = transmit.wire_size();
        if let Address::Channel(id) = transmit.to {
            let message = self.departure(now, size, weather).and_then(|departure| {
                self.webrtc.carry((departure, weather), (id, &transmit.bytes), &mut self.rng)
            });
            return self.outbox.extend(message);
        }
        let Some(to) = Host::at(transmit.to.ip()) else { return };
        if self.host.is_node() || to.is_node() {
            self.backbone_bytes += size as u64;
        }
        let Some(departure) = self.departure(now, size, weather) else { return };
        let ip = weather.public_ip(self.host, now);
        let (from, [first, second]) = match transmit.to {
            Address::Udp(socket) => {
                let Some(port) = self.router.lets_out(now, socket) else { return };
                (
                    Address::Udp((ip, port).into()),
                    weather.arrivals(self.host, to, departure, &mut self.rng),
                )
            }
            _ => (Address::Stream((ip, PORT).into()), [self.stream(to, departure, weather), None]),
        };
        let Some(arrival) = first else { return };
        let datagram = InFlight { arrival, from, to, at: transmit.to, bytes: transmit.bytes };
        self.outbox.extend(second.map(|arrival| InFlight { arrival, ..datagram.clone() }));
        self.outbox.push(datagram);
    }

    /// When a WebSocket's message arrives: after it has opened, and after those sent before.
    fn stream(&mut self, to: Host, now: Duration, weather: &Weather) -> Option<Duration> {
        let round_trips = if self.host.is_node() { 0 } else { STREAM_SETUP };
        let opened = now + 2 * round_trips * weather.latency(self.host, to);
        let (opened, latest) = self.streams.entry(to).or_insert((opened, opened));
        let arrival = weather.stream_arrival(self.host, to, now.max(*opened), &mut self.rng)?;
        *latest = arrival.max(*latest + Duration::from_micros(1));
        Some(*latest)
    }

    /// When a datagram gets through the uplink, unless its queue is full.
    fn departure(&mut self, now: Duration, size: usize, weather: &Weather) -> Option<Duration> {
        let slow = weather.faults_at(now).find_map(|fault| match *fault {
            FaultKind::Uplink(host, kbps) if host == self.host => Some(kbps),
            _ => None,
        });
        let Some(kbps) = slow else { return Some(now) };
        (self.uplink_free <= now + UPLINK_QUEUE).then(|| {
            self.uplink_free =
                self.uplink_free.max(now) + Duration::from_secs_f64(size as f64 * 8e-3 / kbps);
            self.uplink_free
        })
    }

    fn weigh(&mut self, now: Time, size: usize) {
        let (recent, sum) = &mut self.recent;
        while let Some((_, size)) =
            recent.pop_front_if(|&mut (sent, _)| now - sent >= Duration::from_secs(1))
        {
            *sum -= size;
        }
        recent.push_back((now, size));
        *sum += size;
        self.peaks.bytes_in_a_second = self.peaks.bytes_in_a_second.max(*sum);
    }
}
