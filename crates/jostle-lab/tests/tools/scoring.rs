//! The figures on poses and bytes, in cases that can be worked out by hand.

use std::time::Duration;

use jostle_lab::run::{Counters, Meter, Script, Settings};
use jostle_lab::score::{Histogram, PoseScore, Scorer};
use jostle_lab::trace::{ReadOptions, Trace, TracePose, TraceRow};

const SCORED: Duration = Duration::from_secs(5);

/// An avatar that stands there for 10 s.
fn standing(id: &str, position: [f64; 3]) -> [TraceRow; 2] {
    [0.0, 10.0].map(|t| TraceRow::new(t, id, position))
}

fn walking(id: &str, waypoints: &[(f64, [f64; 3])]) -> Vec<TraceRow> {
    waypoints.iter().map(|&(t, position)| TraceRow::new(t, id, position)).collect()
}

/// The `others`, and the observer "me" at the origin.
fn crowd(others: impl IntoIterator<Item = TraceRow>) -> Trace {
    let options = ReadOptions { max_gap: Some(10.0), ..ReadOptions::default() };
    Trace::from_rows(others.into_iter().chain(standing("me", [0.0; 3])), &options).unwrap()
}

fn at(position: [f64; 3]) -> TracePose<'static> {
    TracePose { position, ..TracePose::default() }
}

/// Scores the instant at 5 s, at which "me" shows this and everyone else nothing.
fn score(trace: &Trace, shown: &[(impl AsRef<str> + Sync, TracePose)]) -> (PoseScore, String) {
    let script = Script::new(trace, &Settings::default(), 1).unwrap();
    let visit_of = |id: &str| {
        (0..script.visits()).find(|&visit| trace.name(script.avatar(visit)) == id).unwrap()
    };
    let mut views = Vec::new();
    let mut scorer = Scorer::new(&script, Some(&mut views)).unwrap();
    (0..script.visits()).for_each(|visit| scorer.identify(visit, visit as u64));
    let scored = scorer.score(SCORED, |visit, look| {
        for (id, pose) in shown.iter().filter(|_| visit == visit_of("me")) {
            let id = visit_of(id.as_ref()) as u64;
            look.shows_pose(id, pose.position, pose.rotation(), pose.state.as_bytes());
        }
    });
    scored.unwrap();
    (scorer.finish().unwrap().poses, String::from_utf8(views).unwrap())
}

/// The error and the stray of one avatar that is shown at `position`.
fn error_and_stray(waypoints: &[(f64, [f64; 3])], position: [f64; 3]) -> (f64, f64) {
    let (poses, _) = score(&crowd(walking("a", waypoints)), &[("a", at(position))]);
    (poses.near_error_p95_m, poses.near_stray_p99_m)
}

#[test]
fn the_error_is_in_three_dimensions() {
    let still = [(0.0, [1.0, 1.0, 1.0]), (10.0, [1.0, 1.0, 1.0])];
    assert_eq!(error_and_stray(&still, [1.2, 1.3, 1.6]), (0.7, 0.7));
}

#[test]
fn lateness_of_up_to_a_second_is_no_stray_but_overshoot_is() {
    let straight = [(0.0, [0.0; 3]), (10.0, [20.0, 0.0, 0.0])];
    assert_eq!(error_and_stray(&straight, [8.5, 0.0, 0.0]), (1.5, 0.0));
    assert_eq!(error_and_stray(&straight, [7.5, 0.0, 0.0]), (2.5, 0.5));
    assert_eq!(error_and_stray(&straight, [10.25, 0.0, 0.0]), (0.25, 0.25));
}

#[test]
fn the_path_follows_a_leap_through_the_air() {
    let leap =
        [(4.0, [0.0; 3]), (4.5, [3.0, 0.0, 4.0]), (5.0, [6.0, 0.0, 0.0]), (10.0, [6.0, 0.0, 0.0])];
    assert_eq!(error_and_stray(&leap, [3.0, 0.0, 4.0]), (5.0, 0.0));
    assert_eq!(error_and_stray(&leap, [3.0, 0.0, 0.0]), (3.0, 2.4));
}

#[test]
fn the_path_has_both_ends_of_a_teleport_and_nothing_between() {
    let (before, after) = ([0.0, 5.0, 0.0], [20.0, 5.0, 0.0]);
    for arrival in [4.5, 5.0] {
        let hop = [(0.0, before), (arrival - 0.1, before), (arrival, after), (10.0, after)];
        assert_eq!(error_and_stray(&hop, before), (20.0, 0.0));
        assert_eq!(error_and_stray(&hop, after), (0.0, 0.0));
        assert_eq!(error_and_stray(&hop, [12.0, 5.0, 0.0]), (8.0, 8.0));
    }
    let long_ago = [(0.0, before), (3.9, before), (4.0, after), (10.0, after)];
    assert_eq!(error_and_stray(&long_ago, before), (20.0, 20.0));
}

#[test]
fn the_near_are_the_eight_of_those_shown_that_are_truly_nearest_on_the_ground() {
    // Number n stands n metres away, and is shown n centimetres too high. Number 2 is on a tower.
    let place = |n: u8| [n.into(), 0.0, if n == 2 { 50.0 } else { 0.0 }];
    let trace = crowd((1..=12).flat_map(|n| standing(&n.to_string(), place(n))));
    let shown = (2..=12).rev().map(|n| {
        let [x, y, z] = place(n);
        (n.to_string(), at(if n == 12 { [0.0; 3] } else { [x, y, z + f64::from(n) / 100.0] }))
    });
    let (poses, _) = score(&trace, &shown.collect::<Vec<_>>());
    assert_eq!(poses.near_error_p95_m, 0.09);
    let errors: Vec<u64> = poses.detail.unwrap().error.iter().map(|(mm, _)| mm).collect();
    assert_eq!(errors, [20, 30, 40, 50, 60, 70, 80, 90]);
}

#[test]
fn facing_is_the_shorter_angle_whatever_the_pitch() {
    let trace = crowd(standing("a", [1.0; 3]).map(|row| row.yaw(170_f64.to_radians())));
    for pitch in [0.0, -1.0, 90_f64.to_radians()] {
        let pose = TracePose { yaw: -165.3_f64.to_radians(), pitch, ..at([1.0; 3]) };
        assert_eq!(score(&trace, &[("a", pose)]).0.near_facing_p95_deg, 24.7);
    }
}

#[test]
fn states_count_for_all_who_are_shown_online_and_in_view() {
    let waving =
        |n: u8| standing(&n.to_string(), [n.into(), 0.0, 0.0]).map(|row| row.state("wave"));
    let gone = walking("gone", &[(0.0, [1.0; 3]), (5.0, [1.0; 3])]);
    let trace = crowd((26..=36).flat_map(waving).chain(gone));
    let pose = |state| TracePose { state, ..at([0.0; 3]) };
    let shown = (26..=36).map(|n| (n.to_string(), pose(if n < 34 { "wave" } else { "sit" })));
    let shown: Vec<_> =
        shown.chain([("gone".into(), pose("sit")), ("26".into(), pose("wave"))]).collect();
    assert_eq!(score(&trace, &shown).0.state_wrong_share, 0.2);
}

#[test]
fn the_views_have_the_columns_that_the_trace_has_but_pitch() {
    let pose = TracePose { position: [1.0, 2.0, 3.0], yaw: -2.0, pitch: 0.5, state: "=a,b" };
    let views = |dress: fn(TraceRow) -> TraceRow| {
        score(&crowd(standing("a", [0.0; 3]).map(dress)), &[("a", pose)]).1
    };
    assert_eq!(views(|row| row.pitch(1.0)), "t,observer,id,x,y,z\n5.0,me,a,1.0,2.0,3.0\n");
    assert_eq!(
        views(|row| row.yaw(0.0).state("")),
        "t,observer,id,x,y,z,yaw,state\n5.0,me,a,1.0,2.0,3.0,-2.0,\"'=a,b\"\n"
    );
}

#[test]
fn a_histogram_of_measurements_keeps_four_digits() {
    let mut histogram = Histogram::default();
    [0.4, 9_998.6, 123_456.0, 123_549.0].into_iter().for_each(|mm| histogram.add_rounded(mm, 1));
    assert_eq!(histogram.iter().collect::<Vec<_>>(), [(0, 1), (9_999, 1), (123_500, 2)]);
}

#[test]
fn rates_are_over_every_second_after_the_warm_up() {
    let trace = crowd([]);
    let mut meter = Meter::new(&Script::new(&trace, &Settings::default(), 1).unwrap());
    let mut counters = Counters::default();
    for (second, sent, received) in [(5, 999, 999), (6, 10, 100), (7, 20, 200), (8, 90, 600)] {
        counters.sent[0] += sent;
        counters.received += received;
        meter.read_peer(Duration::from_secs(second), 0, counters);
    }
    let usage = meter.finish(Some([(0, 94), (1_500, 1), (9_000, 5)].into_iter().collect()));
    assert_eq!((usage.upload_median_bps, usage.upload_mean_bps), (160, 320));
    assert_eq!((usage.download_mean_bps, usage.download_p99_bps), (2_400, 4_800));
    assert_eq!(usage.queue_p95_ms, Some(1.5));
}
