//! What one node costs: `cargo bench -p jostle-core --bench backbone -- PEERS REPORTS_A_SECOND`.
//!
//! Real peers, with the real cryptography, hand their datagrams straight to one node of a
//! federation. Only the time inside the node is counted, so system calls are left out. Its memory is
//! what is freed when it is dropped.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use jostle_core::backbone::{BackboneConfig, FederationConfig};
use jostle_core::base::{Pose, TICK};
use jostle_core::crypto::Standard;
use jostle_core::peer::{Command, PeerConfig};
use jostle_core::transport::Limits;
use jostle_core::wire::Address;
use jostle_core::{Backbone, Peer, Scheme, Time};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<std::alloc::System> = &INSTRUMENTED_SYSTEM;

const MEASURED_S: u32 = 5;
const TICKS_PER_SECOND: u32 = 20;

struct Rig {
    now: Time,
    node: Backbone,
    peers: Vec<Peer>,
    /// Spent inside the node.
    busy: Duration,
}

fn address(n: usize) -> SocketAddr {
    (Ipv4Addr::from_bits((127 << 24) + n as u32), 7400).into()
}

/// Out of each other's view, so that everyone reports.
fn pose(n: usize, step: u32) -> Pose {
    let position =
        [(n % 316) as f64 * 50.0 + f64::from(step % 2) / 2.0, (n / 316) as f64 * 50.0, 0.0];
    Pose { velocity: Some([0.0; 3]), ..Pose::at(position) }
}

impl Rig {
    fn time(&mut self, work: impl FnOnce(&mut Backbone)) {
        let started = Instant::now();
        work(&mut self.node);
        while self.node.poll_command().is_some() || self.node.poll_event().is_some() {}
        self.busy += started.elapsed();
    }

    fn tick(&mut self) {
        self.now = self.now + TICK;
        let now = self.now;
        self.peers.iter_mut().for_each(|peer| peer.handle_timeout(now));
        self.time(|node| node.handle_timeout(now));
        for _round_trip in 0..2 {
            let mut sent = Vec::new();
            for (n, peer) in self.peers.iter_mut().enumerate() {
                let transmits = std::iter::from_fn(|| peer.poll_transmit());
                sent.extend(
                    transmits
                        .filter(|it| it.to.socket() == address(0))
                        .map(|it| (Address::Udp(address(n + 1)), it.bytes)),
                );
            }
            self.time(|node| {
                sent.iter().for_each(|(from, bytes)| node.handle_datagram(now, *from, bytes))
            });
            while let Some(transmit) = self.node.poll_transmit() {
                let SocketAddr::V4(to) = transmit.to.socket() else { continue };
                let peer = &mut self.peers[(to.ip().to_bits() & 0xff_ffff) as usize - 1];
                peer.handle_datagram(now, Address::Udp(address(0)), &transmit.bytes);
            }
        }
    }
}

fn main() {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse::<usize>().ok());
    let (peers, rate) =
        (numbers.next().unwrap_or(10_000), numbers.next().unwrap_or(10).clamp(1, 20));
    let node = Backbone::new(BackboneConfig {
        limits: Limits { handshakes: u32::MAX, trust_loopback: true, ..Limits::BACKBONE },
        federation: Some(FederationConfig { node: address(0).into(), settings: Vec::new() }),
        ..BackboneConfig::development(&Standard, [0; 32])
    });
    let mut rig = Rig { now: Time::default(), node, peers: Vec::new(), busy: Duration::ZERO };
    for n in 0..peers {
        let mut seed = [0; 32];
        seed[..8].copy_from_slice(&(n as u64).to_le_bytes());
        // In this scheme peers that are out of view do not link, which would only cost the rig time.
        let config =
            PeerConfig { scheme: Scheme::Tracker, ..PeerConfig::new(&Standard, seed, address(0)) };
        rig.peers.push(Peer::new(rig.now, &config, pose(n, 0)).expect("the defaults are valid"));
        if (n + 1) % peers.div_ceil(20) == 0 {
            rig.tick();
        }
    }
    println!("a login takes {:.0} µs", rig.busy.as_secs_f64() * 1e6 / peers as f64);
    (0..TICKS_PER_SECOND).for_each(|_| rig.tick());

    let (before, period, mut reports) = (rig.node.traffic(), TICKS_PER_SECOND as usize / rate, 0);
    rig.busy = Duration::ZERO;
    for tick in 0..(MEASURED_S * TICKS_PER_SECOND) as usize {
        for (n, peer) in rig.peers.iter_mut().enumerate().skip(tick % period).step_by(period) {
            peer.handle_command(rig.now, Command::SetPose(pose(n, 1 + (tick / period) as u32)))
                .expect("the pose is finite");
            reports += 1;
        }
        rig.tick();
    }
    let (visits, traffic, busy) =
        (rig.node.census().visits, rig.node.traffic() - before, rig.busy.as_secs_f64());
    let freed = ALLOCATOR.stats().bytes_deallocated;
    drop(rig.node);
    let memory = ALLOCATOR.stats().bytes_deallocated - freed;
    let seconds = f64::from(MEASURED_S);
    println!("{visits} visits in {:.0} MB", memory as f64 / 1e6);
    println!(
        "{:.0} reports a second take {:.0}% of a core",
        f64::from(reports) / seconds,
        100.0 * busy / seconds
    );
    println!(
        "{:.0} bytes a second for each peer",
        (traffic.sent() + traffic.received()) as f64 / seconds / peers as f64
    );
}
