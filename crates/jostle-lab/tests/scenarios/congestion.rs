//! Senders slow down when their packets start to queue.

use std::time::Duration;

use jostle_core::Scheme;
use jostle_lab::models::Players;
use jostle_lab::run::{Outcome, Script, Settings};
use jostle_lab::sim::{Fault, FaultKind, Host, Network, QueueStats, Simulation, World};

const SLOW: Host = Host(0);

/// Plays a lively crowd, and gives one queue's figures for the last 20 s.
fn play(
    scheme: Scheme,
    avatars: usize,
    simulation: Simulation,
    queue: impl Fn(&World) -> Option<QueueStats>,
) -> (Outcome, Option<QueueStats>) {
    let players =
        Players { avatars, side: 25.0, duration: 30.0, churn: false, ..Players::default() };
    let (trace, mut stats) = (players.try_trace().unwrap(), None);
    let settings = Settings { scheme: scheme.into(), warmup: 10.0, ..Settings::default() };
    let script = Script::new(&trace, &settings, 1).unwrap();
    (simulation.watch(&script, None, |world| stats = queue(world)).unwrap(), stats)
}

fn from_the_fourth_second(kind: FaultKind) -> Simulation {
    let fault = Fault { during: Duration::from_secs(4)..Duration::MAX, kind };
    Simulation { faults: vec![fault], ..Simulation::default() }
}

/// A sender that took no notice would keep it full, at 200 ms, and lose a good part of its packets.
#[track_caller]
fn is_short(queue: &QueueStats) {
    let (median, sent) = (queue.wait_percentile(50), queue.waits.count());
    assert!(median <= Duration::from_millis(50), "{median:?}");
    assert!(queue.dropped * 200 <= sent, "{} of {sent}", queue.dropped);
}

#[test]
fn the_backbone_keeps_the_queue_on_a_slow_downlink_short() {
    let simulation = from_the_fourth_second(FaultKind::Downlink(SLOW, 48.0));
    let (outcome, queue) =
        play(Scheme::Server, 240, simulation, |world| world.downlink_queue(SLOW).cloned());
    let queue = queue.unwrap();
    assert!(outcome.usage.download_mean_bps > 54_000, "the line is too slow for the crowd");
    is_short(&queue);
    assert!(outcome.score.wrong_max_s <= 3.0);
}

#[test]
fn a_peer_keeps_the_queue_on_its_own_uplink_short() {
    let simulation = from_the_fourth_second(FaultKind::Uplink(SLOW, 128.0));
    let (_, queue) =
        play(Scheme::Delaunay, 60, simulation, |world| world.uplink_queue(SLOW).cloned());
    let queue = queue.unwrap();
    is_short(&queue);
}

#[test]
fn jitter_is_not_taken_for_a_queue() {
    let download = |jitter: f64| {
        let simulation = Simulation {
            network: Network { jitter, ..Network::default() },
            ..Simulation::default()
        };
        play(Scheme::Server, 240, simulation, |_| None).0.usage.download_mean_bps
    };
    // Updates that overtake each other are merged, which saves a twentieth. Backing off would save a third.
    assert!(download(80.0) * 100 >= download(5.0) * 90);
}
