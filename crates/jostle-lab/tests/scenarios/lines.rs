//! Lines that are slower than what is sent over them.

use std::ops::Range;
use std::time::Duration;

use jostle_core::backbone::BackboneConfig;
use jostle_lab::models::Players;
use jostle_lab::run::{Outcome, Script, Settings};
use jostle_lab::sim::{
    Fault, FaultKind, Host, Network, NullSuite, QueueStats, RouterKind, Simulation, Uplink, World,
};

use crate::stage::Stage;

const QUEUE: Duration = Duration::from_millis(200);

/// Runs a dozen players who all see each other, and gives the first one's uplink and downlink.
fn play(network: Network, faults: Vec<Fault>) -> (Outcome, [QueueStats; 2]) {
    let trace = Players { avatars: 12, side: 10.0, duration: 15.0, churn: false, seed: 1 }.trace();
    let settings = Settings { scheme: "server".parse().unwrap(), ..Settings::default() };
    let script = Script::new(&trace, &settings, 1).unwrap();
    let mut queues = Default::default();
    let outcome =
        Simulation { network, faults, ..Simulation::default() }.watch(&script, None, |world| {
            queues = [world.uplink_queue(Host(0)), world.downlink_queue(Host(0))]
                .map(|queue| queue.unwrap().clone());
        });
    (outcome.unwrap(), queues)
}

fn during(seconds: Range<u64>, kind: FaultKind) -> Vec<Fault> {
    vec![Fault {
        during: Duration::from_secs(seconds.start)..Duration::from_secs(seconds.end),
        kind,
    }]
}

#[test]
fn nothing_waits_on_an_unlimited_line() {
    let (outcome, queues) = play(Network::default(), Vec::new());
    assert_eq!(outcome.usage.queue_p95_ms, Some(0.0));
    for queue in queues {
        assert!(
            queue.waits.count() > 0 && queue.wait_percentile(100).is_zero() && queue.dropped == 0
        );
    }
}

#[test]
fn a_slow_line_queues_up_to_200_ms_and_then_drops() {
    let (outcome, _) =
        play(Network { uplink: Uplink::Kbps(3.0), ..Network::default() }, Vec::new());
    let usage = outcome.usage;
    assert!((100.0..=200.0).contains(&usage.queue_p95_ms.unwrap()), "{:?}", usage.queue_p95_ms);
    assert!(usage.detail.queue_waits.percentile(100) <= QUEUE.as_micros() as u64);
    assert!(usage.download_mean_bps <= 31_000, "{}", usage.download_mean_bps);
}

#[test]
fn a_slow_downlink_holds_back_only_what_its_host_receives() {
    let (_, [uplink, downlink]) =
        play(Network::default(), during(7..10, FaultKind::Downlink(Host(0), 2.0)));
    assert!(
        downlink.dropped > 0 && (QUEUE / 2..=QUEUE).contains(&downlink.wait_percentile(100)),
        "{downlink:?}"
    );
    assert!(uplink.wait_percentile(100).is_zero());
}

#[test]
fn queues_are_counted_after_the_warm_up() {
    let (outcome, [uplink, _]) =
        play(Network::default(), during(0..3, FaultKind::Uplink(Host(0), 2.0)));
    assert_eq!((outcome.usage.detail.queue_waits.percentile(100), uplink.dropped), (0, 0));
}

#[test]
fn a_websocket_resends_what_a_full_queue_drops() {
    let mut stage = Stage::new();
    let host = stage.join_behind(RouterKind::UdpBlocked, (0.0, 0.0));
    stage.wait(5.0);
    let before = (
        stage.peer(host).traffic().sent(),
        stage.operate(|backbone, _| backbone.traffic().received()),
    );
    stage.fault(1.0, FaultKind::Uplink(host, 1.0));
    for step in 0..20 {
        stage.teleport(host, (f64::from(step), 0.0));
        stage.wait(0.05);
    }
    stage.wait(1.5);
    assert!(stage.world.uplink_queue(host).unwrap().dropped > 0);
    let sent = stage.peer(host).traffic().sent() - before.0;
    stage.world.stop(host);
    stage.wait(1.0);
    let received = stage.operate(|backbone, _| backbone.traffic().received()) - before.1;
    assert!(received >= sent, "{received} of {sent} bytes");
}

#[test]
fn typical_lines_are_drawn_in_their_shares_and_apart_from_the_other_draws() {
    let network = Network { uplink: Uplink::Typical, browsers: 0.2, ..Network::default() };
    let world = World::new(1, network, BackboneConfig::development(&NullSuite, [0; 32]));
    let browsers: Vec<Host> =
        (0..10_000).map(Host).filter(|&host| world.is_browser(host)).collect();
    for (kbps, expected) in [(1000.0, 0.2), (5000.0, 0.3), (20_000.0, 0.5)] {
        let count = browsers.iter().filter(|&&host| world.uplink_kbps(host) == kbps).count();
        assert!((count as f64 / browsers.len() as f64 - expected).abs() < 0.04, "{kbps}: {count}");
    }
    assert!(world.uplink_kbps(Host::BACKBONE).is_infinite());
}
