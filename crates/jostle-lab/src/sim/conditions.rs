//! What the simulated internet does to a datagram, given its settings, its seed and its faults.

use std::net::Ipv4Addr;
use std::time::Duration;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::{Fault, FaultKind, Host, Network, RouterKind};

/// No datagram arrives sooner, so that hosts can be run this far ahead independently.
const LEAST_LATENCY: Duration = Duration::from_millis(1);
/// What TCP waits, beyond a round trip, before it resends.
const TCP_TIMEOUT: Duration = Duration::from_millis(200);
/// A home line receives this many times as fast as it sends.
const DOWNLINK_FACTOR: f64 = 10.0;

/// What each of a host's draws decides. The first two choose its router.
enum Draw {
    Browser = 2,
    Line,
    Phone,
    Liar,
}

/// The network and its faults, for one seed.
pub(super) struct NetworkConditions {
    pub(super) network: Network,
    pub(super) seed: u64,
    pub(super) faults: Vec<Fault>,
}

impl NetworkConditions {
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
                | FaultKind::UdpBlocked(_)
                | FaultKind::Uplink(..)
                | FaultKind::Downlink(..)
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
        millis(low + (high - low) * self.pair_rng(a, b).random::<f64>()).max(LEAST_LATENCY)
    }

    /// The router that a peer has.
    pub(super) fn router(&self, host: Host) -> RouterKind {
        let mut rng = self.pair_rng(host, host);
        let nat = self.network.nat.router(rng.random());
        if rng.random_bool(self.network.udp_blocked) { RouterKind::UdpBlocked } else { nat }
    }

    /// Whether a peer runs in a browser.
    pub(super) fn is_browser(&self, host: Host) -> bool {
        self.draw(host, Draw::Browser) < self.network.browsers
    }

    /// The kbit/s that a host's own line sends. The backbone's has no limit.
    pub(super) fn line_kbps(&self, host: Host) -> f64 {
        let draw = self.draw(host, Draw::Line);
        if host.is_node() { f64::INFINITY } else { self.network.uplink.kbps(draw) }
    }

    pub(super) fn is_phone(&self, host: Host) -> bool {
        self.draw(host, Draw::Phone) < self.network.phones
    }

    pub(super) fn is_liar(&self, host: Host) -> bool {
        self.draw(host, Draw::Liar) < self.network.liars
    }

    fn draw(&self, host: Host, draw: Draw) -> f64 {
        self.pair_rng(host, host).random::<[f64; 6]>()[draw as usize]
    }

    /// The kbit/s that a host with this `line_kbps` can send at `now`.
    pub(super) fn uplink_kbps(&self, host: Host, line_kbps: f64, now: Duration) -> f64 {
        self.faults_at(now).fold(line_kbps, |least, fault| match *fault {
            FaultKind::Uplink(slow, kbps) if slow == host => least.min(kbps),
            _ => least,
        })
    }

    /// The kbit/s that it can receive.
    pub(super) fn downlink_kbps(&self, host: Host, line_kbps: f64, now: Duration) -> f64 {
        self.faults_at(now).fold(DOWNLINK_FACTOR * line_kbps, |least, fault| match *fault {
            FaultKind::Downlink(slow, kbps) if slow == host => least.min(kbps),
            _ => least,
        })
    }

    /// The address by which the world knows a host.
    pub(super) fn public_ip(&self, host: Host, now: Duration) -> Ipv4Addr {
        let renumbered =
            |fault: &&Fault| fault.kind == FaultKind::Renumbered(host) && fault.during.start <= now;
        host.ip(self.faults.iter().filter(renumbered).count() as u32)
    }

    /// What this run draws for a pair of hosts, whenever it is asked.
    fn pair_rng(&self, a: Host, b: Host) -> SmallRng {
        let pair = (a.min(b).0 as u64) << 32 | a.max(b).0 as u64;
        SmallRng::seed_from_u64(pair ^ self.seed.rotate_left(56))
    }
}

fn millis(milliseconds: f64) -> Duration {
    Duration::from_micros((milliseconds * 1000.0) as u64)
}
