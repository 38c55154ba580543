//! What a peer does most often. `cargo bench -p jostle-core`

use std::net::SocketAddr;

use divan::{Bencher, black_box};
use jostle_core::backbone::BackboneConfig;
use jostle_core::base::{Cell, Point, Pose, Stamp, TICK};
use jostle_core::connectivity::Connection;
use jostle_core::crypto::Standard;
use jostle_core::peer::{Command, PeerConfig};
use jostle_core::replication::{Decoder, Encoder, Motion, Record};
use jostle_core::wire::Address;
use jostle_core::{Backbone, Peer, Time, VisitId};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn main() {
    divan::main();
}

/// Among a peer's links, and among everyone in view in the plaza.
#[divan::bench(args = [24, 300])]
fn cell(bencher: Bencher, others: usize) {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let point = |_| Point::new(rng.random_range(-35.0..35.0), rng.random_range(-35.0..35.0));
    let others: Vec<Point> = (0..others).map(point).collect();
    bencher.bench(|| Cell::among(Point::default(), black_box(&others)).reach());
}

#[divan::bench]
fn write_and_read_an_update(bencher: Bencher) {
    let standing = Motion::standing(Stamp::default(), [61.2, 48.7, 0.0]);
    let mut record = Record::new(VisitId::from([7; 6]), standing);
    let (mut encoder, mut decoder) = (Encoder::default(), Decoder::default());
    let (mut packet, mut number) = (Vec::new(), 0);
    bencher.bench_local(|| {
        packet.clear();
        number += 1;
        record.motion.velocity_cm_s[0] ^= 130;
        encoder.write((number, &mut packet, usize::MAX), 0, black_box(&record), false);
        encoder.settle(number, true);
        decoder.read(number, &packet, 1)
    });
}

/// Both ends of a handshake, with a key made and a pass signed and checked.
#[divan::bench]
fn log_in() -> (Peer, Backbone) {
    let (mut peer, mut backbone) = strangers();
    converse(Time::default(), &mut peer, &mut backbone);
    assert_eq!(*peer.connection(), Connection::Connected);
    (peer, backbone)
}

/// A tick at both ends, and a pose that is sealed, sent and opened.
#[divan::bench]
fn report(bencher: Bencher) {
    let ((mut peer, mut backbone), mut now, mut x) = (log_in(), Time::default(), 1.0);
    bencher.bench_local(|| {
        (now, x) = (now + TICK, -x);
        peer.handle_command(now, Command::SetPose(Pose::at([x, 0.0, 0.0])))
            .expect("the pose is finite");
        peer.handle_timeout(now);
        backbone.handle_timeout(now);
        converse(now, &mut peer, &mut backbone);
    });
}

fn address(port: u16) -> SocketAddr {
    ([127, 0, 0, 1], port).into()
}

fn strangers() -> (Peer, Backbone) {
    let config = PeerConfig::new(&Standard, [1; 32], address(1));
    let peer =
        Peer::new(Time::default(), &config, Pose::at([0.0; 3])).expect("the defaults are valid");
    (peer, Backbone::new(BackboneConfig::development(&Standard, [2; 32])))
}

fn converse(now: Time, peer: &mut Peer, backbone: &mut Backbone) {
    while let Some(transmit) = peer.poll_transmit() {
        backbone.handle_datagram(now, Address::Udp(address(2)), &transmit.bytes);
        while let Some(transmit) = backbone.poll_transmit() {
            peer.handle_datagram(now, Address::Udp(address(1)), &transmit.bytes);
        }
    }
}
