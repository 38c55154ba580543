//! The simulated internet: what it does to a datagram, in fair weather and under faults.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::ops::Range;
use std::time::Duration;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde::Serialize;

use super::router::{Nat, PORT, RouterKind};
use crate::run::SettingsError;

/// No datagram arrives sooner, so that hosts can be run this far ahead independently.
const LEAST_LATENCY: Duration = Duration::from_millis(1);
/// With a longer delay one way, in milliseconds, no handshake would finish in time.
const MOST_LATENCY_MS: f64 = 1000.0;
/// What TCP waits, beyond a round trip, before it resends.
const TCP_TIMEOUT: Duration = Duration::from_millis(200);

/// A machine on the simulated network. Peers are numbered as they join.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Host(pub usize);

impl Host {
    /// The backbone's machine.
    pub const BACKBONE: Self = Self(0xff_fffe);
    /// The most nodes of a federation.
    pub const MAX_NODES: usize = 16;
    /// Public addresses come from a block that the real internet reserves.
    const NETWORK: u32 = 240 << 24;

    /// The machine of the backbone's `n`th node, of which [`BACKBONE`](Self::BACKBONE) is the first.
    pub fn node(n: usize) -> Self {
        Self(Self::BACKBONE.0 - n % Self::MAX_NODES)
    }

    pub(super) fn is_node(self) -> bool {
        self.0 > Self::BACKBONE.0 - Self::MAX_NODES
    }

    /// Its address until it is [renumbered](FaultKind::Renumbered).
    pub fn address(self) -> SocketAddr {
        (self.ip(0), PORT).into()
    }

    fn ip(self, renumberings: u32) -> Ipv4Addr {
        Ipv4Addr::from_bits(Self::NETWORK + ((renumberings % 8) << 24) + self.0 as u32)
    }

    /// The host that has, or has had, this address.
    pub(super) fn at(address: IpAddr) -> Option<Self> {
        let IpAddr::V4(address) = address else { return None };
        address.to_bits().checked_sub(Self::NETWORK).map(|number| Self(number as usize & 0xff_ffff))
    }
}

/// The network in fair weather.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Network {
    /// The least and the most one-way delay, in milliseconds. Each pair of hosts draws one.
    pub latency: (f64, f64),
    /// Each datagram takes up to this much longer, in milliseconds.
    pub jitter: f64,
    /// The share of datagrams that are lost.
    pub loss: f64,
    /// Which routers the peers have.
    pub nat: Nat,
    /// The share of peers that reach nothing but the backbone, by WebSocket.
    pub udp_blocked: f64,
    /// The share of peers that run in a browser. If there are any, the others take data channels.
    pub browsers: f64,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            latency: (20.0, 80.0),
            jitter: 5.0,
            loss: 0.01,
            nat: Nat::Open,
            udp_blocked: 0.0,
            browsers: 0.0,
        }
    }
}

impl Network {
    pub(super) fn check(&self) -> Result<(), SettingsError> {
        let (low, high) = self.latency;
        SettingsError::unless_within("--latency's low end", low, 0.0, MOST_LATENCY_MS)?;
        SettingsError::unless_within("--latency's high end", high, low, MOST_LATENCY_MS)?;
        SettingsError::unless_within("--jitter", self.jitter, 0.0, MOST_LATENCY_MS)?;
        SettingsError::unless_within("--udp-blocked", self.udp_blocked, 0.0, 1.0)?;
        SettingsError::unless_within("--browsers", self.browsers, 0.0, 1.0)?;
        SettingsError::unless_within("--loss", self.loss, 0.0, 1.0)
    }
}

/// Something that goes wrong for a while.
#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    /// When, since the start of the run.
    pub during: Range<Duration>,
    /// What.
    pub kind: FaultKind,
}

/// What can go wrong.
#[derive(Debug, Clone, PartialEq)]
pub enum FaultKind {
    /// This share of all datagrams is lost.
    Loss(f64),
    /// Every datagram is delayed by up to this much more, which reorders them.
    Reordering(Duration),
    /// This share of datagrams arrives twice, the second time up to two seconds late.
    Duplicates(f64),
    /// These hosts reach only each other. The backbone may be among them.
    Partition(BTreeSet<Host>),
    /// Nothing gets from the first host to the second.
    Blocked(Host, Host),
    /// This host's process does not run. Datagrams wait in its socket.
    Stall(Host),
    /// This host's uplink carries only so many kbit/s, and drops what would queue for long.
    Uplink(Host, f64),
    /// This host gets another public address as the fault begins, and keeps it.
    Renumbered(Host),
    /// The backbone dies, and then restarts with only its key.
    BackboneDown,
    /// The same for this one node.
    NodeDown(Host),
    /// Nothing gets from one node to another.
    BusDown,
}

/// The network and its faults, for one seed.
pub(super) struct Weather {
    pub(super) network: Network,
    pub(super) seed: u64,
    pub(super) faults: Vec<Fault>,
}

impl Weather {
    /// The least time that any datagram takes.
    pub(super) fn least_delay(&self) -> Duration {
        millis(self.network.latency.0).max(LEAST_LATENCY)
    }

    pub(super) fn faults_at(&self, now: Duration) -> impl Iterator<Item = &FaultKind> {
        self.faults.iter().filter(move |fault| fault.during.contains(&now)).map(|fault| &fault.kind)
    }

    /// When a host that would run at `now` really does.
    pub(super) fn awake(&self, host: Host, now: Duration) -> Duration {
        let stalls = self.faults.iter().filter(|fault| fault.kind == FaultKind::Stall(host));
        match stalls.map(|fault| &fault.during).find(|during| during.contains(&now)) {
            Some(during) => self.awake(host, during.end),
            None => now,
        }
    }

    /// When a datagram that leaves at `now` arrives: never, once, or twice.
    pub(super) fn arrivals(
        &self,
        from: Host,
        to: Host,
        now: Duration,
        rng: &mut impl Rng,
    ) -> [Option<Duration>; 2] {
        let mut lost = rng.random_bool(self.network.loss);
        let mut arrival =
            now + self.latency(from, to) + millis(self.network.jitter * rng.random::<f64>());
        let mut echo = None;
        for fault in self.faults_at(now) {
            match *fault {
                FaultKind::Loss(share) => lost |= rng.random_bool(share),
                FaultKind::Reordering(most) => arrival += most.mul_f64(rng.random()),
                FaultKind::Duplicates(share) => {
                    echo = rng.random_bool(share).then(|| millis(2000.0 * rng.random::<f64>()))
                }
                FaultKind::Partition(ref side) => {
                    lost |= side.contains(&from) != side.contains(&to)
                }
                FaultKind::Blocked(sender, receiver) => lost |= (sender, receiver) == (from, to),
                FaultKind::Stall(_)
                | FaultKind::Uplink(..)
                | FaultKind::Renumbered(_)
                | FaultKind::BackboneDown
                | FaultKind::NodeDown(_)
                | FaultKind::BusDown => {}
            }
        }
        if lost { [None; 2] } else { [Some(arrival), echo.map(|later| arrival + later)] }
    }

    /// When a message that enters a TCP stream at `now` would arrive, were nothing ahead of it.
    /// One that is lost again and again is given up on, with its connection.
    pub(super) fn stream_arrival(
        &self,
        from: Host,
        to: Host,
        now: Duration,
        rng: &mut impl Rng,
    ) -> Option<Duration> {
        let timeout = 2 * self.latency(from, to) + TCP_TIMEOUT;
        [0, 1, 3, 7]
            .into_iter()
            .find_map(|waits| self.arrivals(from, to, now + timeout * waits, rng)[0])
    }

    /// The delay between two hosts, the same both ways and throughout the run.
    pub(super) fn latency(&self, a: Host, b: Host) -> Duration {
        let (low, high) = self.network.latency;
        millis(low + (high - low) * self.fate(a, b).random::<f64>()).max(LEAST_LATENCY)
    }

    /// The router that a peer has.
    pub(super) fn router(&self, host: Host) -> RouterKind {
        let mut fate = self.fate(host, host);
        let nat = self.network.nat.router(fate.random());
        if fate.random_bool(self.network.udp_blocked) { RouterKind::UdpBlocked } else { nat }
    }

    /// Whether a peer runs in a browser.
    pub(super) fn is_browser(&self, host: Host) -> bool {
        // The first two draws chose its router.
        let [_, _, luck]: [f64; 3] = self.fate(host, host).random();
        luck < self.network.browsers
    }

    /// The address by which the world knows a host.
    pub(super) fn public_ip(&self, host: Host, now: Duration) -> Ipv4Addr {
        let renumbered =
            |fault: &&Fault| fault.kind == FaultKind::Renumbered(host) && fault.during.start <= now;
        host.ip(self.faults.iter().filter(renumbered).count() as u32)
    }

    /// What this run draws for a pair of hosts, whenever it is asked.
    fn fate(&self, a: Host, b: Host) -> SmallRng {
        let pair = (a.min(b).0 as u64) << 32 | a.max(b).0 as u64;
        SmallRng::seed_from_u64(pair ^ self.seed.rotate_left(56))
    }
}

fn millis(milliseconds: f64) -> Duration {
    Duration::from_micros((milliseconds * 1000.0) as u64)
}
