//! The simulated internet: what it does to a datagram, in fair weather and under faults.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::Range;
use std::time::Duration;

use rand::Rng;
use serde::Serialize;

use crate::run::SettingsError;

/// No datagram arrives sooner, so that hosts can be run this far ahead independently.
const LEAST_LATENCY: Duration = Duration::from_millis(1);
/// With a longer delay one way, in milliseconds, no handshake would finish in time.
const MOST_LATENCY_MS: f64 = 1000.0;

/// A machine on the simulated network. Peers are numbered as they join.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Host(pub usize);

impl Host {
    /// The backbone's machine.
    pub const BACKBONE: Self = Self(0xff_fffe);
    const NETWORK: u32 = 10 << 24;

    /// Its address, which exists only in the simulation.
    pub fn address(self) -> SocketAddr {
        (Ipv4Addr::from_bits(Self::NETWORK + self.0 as u32), 40_000).into()
    }

    pub(super) fn at(address: SocketAddr) -> Option<Self> {
        let SocketAddr::V4(address) = address else { return None };
        address.ip().to_bits().checked_sub(Self::NETWORK).map(|number| Self(number as usize))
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
}

impl Default for Network {
    fn default() -> Self {
        Self { latency: (20.0, 80.0), jitter: 5.0, loss: 0.01 }
    }
}

impl Network {
    pub(super) fn check(&self) -> Result<(), SettingsError> {
        let (low, high) = self.latency;
        SettingsError::unless_within("--latency's low end", low, 0.0, MOST_LATENCY_MS)?;
        SettingsError::unless_within("--latency's high end", high, low, MOST_LATENCY_MS)?;
        SettingsError::unless_within("--jitter", self.jitter, 0.0, MOST_LATENCY_MS)?;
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
    /// The backbone dies, and then restarts with only its key.
    BackboneDown,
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
                FaultKind::Stall(_) | FaultKind::Uplink(..) | FaultKind::BackboneDown => {}
            }
        }
        if lost { [None; 2] } else { [Some(arrival), echo.map(|later| arrival + later)] }
    }

    /// The delay between two hosts, the same both ways and throughout the run.
    pub(super) fn latency(&self, a: Host, b: Host) -> Duration {
        let pair = (a.min(b).0 as u64) << 32 | a.max(b).0 as u64;
        let mut rng = <rand::rngs::SmallRng as rand::SeedableRng>::seed_from_u64(
            pair ^ self.seed.rotate_left(56),
        );
        let (low, high) = self.network.latency;
        millis(low + (high - low) * rng.random::<f64>()).max(LEAST_LATENCY)
    }
}

fn millis(milliseconds: f64) -> Duration {
    Duration::from_micros((milliseconds * 1000.0) as u64)
}
