//! The papers' schemes and the floor, in the simulator.

use std::f64::consts::TAU;

use jostle_lab::models::Plaza;
use jostle_lab::run::{Outcome, Scheme, Script, Settings};
use jostle_lab::sim::{Network, Simulation};
use jostle_lab::trace::{ReadOptions, Trace};

const BASELINES: [&str; 4] =
    ["tracker", "hyperverse-sufficient", "hyperverse-necessary", "delaunay"];
const END_S: f64 = 20.0;

/// Where one avatar is at a few times: `(t, x, y)`.
type Path = Vec<(f64, f64, f64)>;

fn standing(x: f64, y: f64) -> Path {
    vec![(0.0, x, y), (END_S, x, y)]
}

/// One avatar at the origin, and `count` in a circle around it.
fn ringed(count: u32, radius: f64) -> Vec<Path> {
    let bearings = (0..count).map(|k| (TAU * f64::from(k) / f64::from(count)).sin_cos());
    let ring = bearings.map(|(y, x)| standing(radius * x, radius * y));
    ring.chain([standing(0.0, 0.0)]).collect()
}

/// A square of 13 × 13 avatars, 10 m apart: its middle is out of view of its rim.
fn lattice() -> Vec<Path> {
    let steps = || (-6..=6).map(|k| f64::from(k) * 10.0);
    steps().flat_map(|x| steps().map(move |y| standing(x, y))).collect()
}

fn trace(paths: impl IntoIterator<Item = Path>) -> Trace {
    let samples = paths.into_iter().enumerate().flat_map(|(id, path)| {
        path.into_iter().map(move |(t, x, y)| (t, id.to_string(), [x, y, 0.0]))
    });
    Trace::from_samples(samples, &ReadOptions { max_gap: Some(END_S), ..Default::default() })
        .unwrap()
}

fn under(scheme: &str) -> Settings {
    Settings { scheme: scheme.parse().unwrap(), ..Settings::default() }
}

fn run(trace: &Trace, settings: &Settings) -> Outcome {
    Simulation::default().run(&Script::new(trace, settings, 1).unwrap()).unwrap()
}

#[test]
fn every_scheme_follows_a_walking_crowd_and_none_beats_the_floor() {
    let plaza = Plaza { avatars: 40, duration: 30.0, ..Plaza::default() }.trace();
    let floor = run(&plaza, &under("ideal")).score.inconsistency_mean;
    for scheme in Scheme::all() {
        let score = run(&plaza, &Settings { scheme, ..Settings::default() }).score;
        assert!((floor..0.02).contains(&score.inconsistency_mean), "{scheme}: {score:?}");
        assert!(score.blind_max_s <= 3.0, "{scheme}: {:?}", score.wrong_max);
    }
}

#[test]
fn a_peer_in_a_tight_ring_goes_silent_under_both_conditions() {
    let crowd = trace(ringed(6, 15.0));
    let reporting = |scheme| run(&crowd, &under(scheme)).score.reporting_share * 7.0;
    assert_eq!(reporting("tracker").round(), 7.0);
    assert_eq!(reporting("hyperverse-sufficient").round(), 6.0);
    assert_eq!(reporting("hyperverse-necessary").round(), 6.0);
    assert_eq!(reporting("delaunay"), 0.0);
}

#[test]
fn gaps_that_no_newcomer_fits_through_meet_only_the_necessary_condition() {
    let crowd = trace(ringed(4, 30.0));
    let reporting = |scheme| run(&crowd, &under(scheme)).score.reporting_share * 5.0;
    assert_eq!(reporting("hyperverse-sufficient").round(), 5.0);
    assert_eq!(reporting("hyperverse-necessary").round(), 4.0);
}

#[test]
fn a_walker_is_introduced_to_a_silent_peer_before_it_comes_into_view() {
    let walker = vec![(0.0, 70.0, 3.0), (END_S, 10.0, 3.0)];
    let crowd = trace(ringed(6, 15.0).into_iter().chain([walker]));
    for scheme in ["hyperverse-sufficient", "hyperverse-necessary"] {
        let score = run(&crowd, &under(scheme)).score;
        assert!(score.reporting_share < 0.9, "{scheme}: the middle one should be silent");
        assert_eq!(score.blind_max_s, 0.0, "{scheme}");
    }
}

#[test]
fn a_login_and_a_teleport_into_the_core_of_a_crowd_are_found() {
    let newcomer = vec![(8.0, 3.0, 4.0), (END_S, 3.0, 4.0)];
    let jumper = vec![(0.0, 900.0, 0.0), (12.0, 900.0, 0.0), (13.0, -4.0, 2.0), (END_S, -4.0, 2.0)];
    let crowd = trace(lattice().into_iter().chain([newcomer, jumper]));
    for scheme in BASELINES {
        let score = run(&crowd, &Settings { update_rate: 4, warmup: 7.0, ..under(scheme) }).score;
        assert!(
            score.wrong_max_s <= 2.0,
            "{scheme}: {} s, {:?}",
            score.wrong_max_s,
            score.wrong_max
        );
    }
}

#[test]
fn an_avatar_that_crashes_disappears_within_three_seconds() {
    let crowd =
        trace(ringed(8, 12.0).into_iter().chain([vec![(0.0, 20.0, 0.0), (10.0, 20.0, 0.0)]]));
    for scheme in BASELINES {
        let ghost = run(&crowd, &Settings { crash: 1.0, ..under(scheme) }).score.ghost_max_s;
        assert!((0.8..=3.0).contains(&ghost), "{scheme}: {ghost} s");
    }
}

#[test]
fn the_direct_schemes_ignore_the_link_cap() {
    let crowd = trace(ringed(11, 10.0));
    for scheme in ["tracker", "hyperverse-sufficient", "hyperverse-necessary"] {
        let outcome = run(&crowd, &Settings { max_links: 4, ..under(scheme) });
        assert_eq!((outcome.usage.links_max, outcome.score.perfect_share), (11, 1.0), "{scheme}");
    }
}

#[test]
fn delaunay_sends_at_its_update_rate_although_nobody_moves() {
    let pair = trace([standing(0.0, 0.0), standing(5.0, 0.0)]);
    let poses = |update_rate| {
        let usage = run(&pair, &Settings { update_rate, ..under("delaunay") }).usage;
        usage.peer_bytes_by_purpose["poses"] as f64
    };
    let ratio = poses(20) / poses(10);
    assert!((1.8..2.2).contains(&ratio), "{ratio}");
}

#[test]
fn delaunay_predicts_nothing_so_a_fast_avatar_lags() {
    let pair = trace([standing(0.0, 0.0), vec![(0.0, -200.0, 5.0), (END_S, 200.0, 5.0)]]);
    let misplaced = |scheme| run(&pair, &under(scheme)).score.inconsistency_by_cause["misplaced"];
    assert!(misplaced("delaunay") > 0.02);
    assert_eq!(misplaced("tracker"), 0.0);
}

#[test]
fn delaunay_heartbeats_are_five_times_as_frequent_while_a_peer_moves() {
    // Out of each other's view, two peers exchange nothing but heartbeats.
    let control = |other: Path| {
        let usage = run(&trace([standing(100.0, 0.0), other]), &under("delaunay")).usage;
        usage.peer_bytes_by_purpose["control"] as f64 / usage.counted_s
    };
    let (still, walking) = (standing(200.0, 0.0), vec![(0.0, 200.0, 0.0), (END_S, 240.0, 0.0)]);
    // One of the two goes from one a second to five, and each takes two bytes.
    let more = (control(walking) - control(still)) / 2.0;
    assert!((3.5..4.5).contains(&more), "{more}");
}

#[test]
fn the_floor_is_blind_for_exactly_the_latency() {
    let pair = trace([standing(0.0, 0.0), vec![(10.0, 5.0, 0.0), (END_S, 5.0, 0.0)]]);
    let script = Script::new(&pair, &Settings { sample_ms: 10, ..under("ideal") }, 1).unwrap();
    let network = Network { latency: (300.0, 300.0), ..Network::default() };
    let outcome = Simulation { network, ..Simulation::default() }.run(&script).unwrap();
    assert_eq!((outcome.score.blind_max_s, outcome.usage.backbone_bytes), (0.3, 0));
    assert!(outcome.usage.total_bytes > 0);
}

#[test]
fn the_same_seed_gives_the_same_run_under_every_scheme() {
    let plaza = Plaza { avatars: 20, duration: 8.0, ..Plaza::default() }.trace();
    for scheme in Scheme::all() {
        let settings = Settings { scheme, ..Settings::default() };
        assert_eq!(run(&plaza, &settings), run(&plaza, &settings), "{scheme}");
    }
}
