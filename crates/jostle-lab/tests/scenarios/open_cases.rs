//! What the papers leave open.

use jostle_core::Scheme;
use jostle_lab::sim::{FaultKind, Host};

use crate::story::{Story, grid, ring};

#[test]
fn a_login_and_a_teleport_into_a_crowd_that_mostly_does_not_report() {
    let mut story = Story::lasting(14.0);
    let crowd = story.crowd(grid(11, 6.0));
    story.walker(&[
        (0.0, (900.0, 0.0)),
        (8.0, (900.0, 0.0)),
        (8.1, (-7.0, 6.0)),
        (14.0, (-7.0, 6.0)),
    ]);
    story.walker(&[(6.0, (6.0, 7.0)), (14.0, (6.0, 7.0))]);
    let told = story.play_well();
    assert!(crowd.iter().filter(|&&host| told.reports(host, 5.9)).count() < crowd.len() / 4);
}

#[test]
fn avatars_on_one_point_see_each_other_and_do_not_all_fall_silent() {
    let mut story = Story::lasting(16.0);
    let pile = story.crowd([(0.0, 0.0); 100]);
    story.walker(&[(0.0, (60.0, 0.0)), (16.0, (10.0, 0.0))]);
    let told = story.play_well();
    assert!(pile.iter().any(|&host| told.reports(host, 5.0)));
}

#[test]
fn a_flier_crosses_a_crowd_on_a_slow_network() {
    let mut story = Story::lasting(18.0);
    story.simulation.network.latency = (100.0, 150.0);
    story.crowd(grid(7, 15.0));
    story.walker(&[
        (0.0, (-150.0, 4.0)),
        (5.0, (-150.0, 4.0)),
        (17.0, (150.0, 4.0)),
        (18.0, (150.0, 4.0)),
    ]);
    story.play_well();
}

#[test]
fn a_packed_vehicle_drives_through_a_crowd() {
    let mut story = Story::lasting(16.0);
    story.crowd(grid(4, 15.0));
    for _ in 0..40 {
        story.walker(&[(0.0, (-120.0, 3.0)), (4.0, (-120.0, 3.0)), (16.0, (120.0, 3.0))]);
    }
    story.play_well();
}

#[test]
fn a_peer_reports_when_the_neighbour_that_covered_it_crashes() {
    let mut story = Story::under(Scheme::HyperVerseSufficient, 12.0);
    story.settings.crash = 1.0;
    let core = story.crowd([(0.0, 0.0), (-12.0, 0.0), (0.0, 12.0), (0.0, -12.0)])[0];
    story.walker(&[(0.0, (12.0, 0.0)), (5.0, (12.0, 0.0))]);
    let told = story.play_well();
    assert!(!told.reports(core, 4.9) && told.reports(core, 7.5));
}

#[test]
fn a_peer_reports_while_the_neighbour_that_covered_it_is_stalled() {
    let mut story = Story::under(Scheme::HyperVerseSufficient, 18.0);
    let hosts = story.crowd([(0.0, 0.0), (-12.0, 0.0), (0.0, 12.0), (0.0, -12.0), (12.0, 0.0)]);
    story.fault(5.0..11.0, FaultKind::Stall(hosts[4]));
    let told = story.play();
    told.is_right_from(14.0);
    assert_eq!([4.9, 7.5, 14.0].map(|t| told.reports(hosts[0], t)), [false, true, false]);
}

#[test]
fn many_crash_in_the_same_instant() {
    let mut story = Story::lasting(12.0);
    story.settings.crash = 1.0;
    for (i, spot) in grid(7, 6.0).enumerate() {
        story.walker(&[(0.0, spot), (if i % 3 == 0 { 5.0 } else { 12.0 }, spot)]);
    }
    story.play_well();
}

#[test]
fn a_line() {
    let mut story = Story::lasting(10.0);
    story.crowd((0..60).map(|i| (f64::from(i) * 1.5, 0.0)));
    story.walker(&[(0.0, (0.0, 0.0)), (10.0, (30.0, 0.0))]);
    story.play_well();
}

#[test]
fn a_grid() {
    let mut story = Story::lasting(10.0);
    story.crowd(grid(10, 4.0));
    story.walker(&[(0.0, (-18.0, -18.0)), (10.0, (6.0, 6.0))]);
    story.play_well();
}

#[test]
fn the_centre_of_a_ring_has_more_neighbours_than_links() {
    let mut story = Story::lasting(16.0);
    story.settings.max_links = 32;
    story.crowd(ring(80, 15.0));
    let shuffle = (4..=16).map(|t| (f64::from(t), (f64::from(t % 2) * 1.5, 0.0)));
    story.walker(&[(0.0, (0.0, 0.0))].into_iter().chain(shuffle).collect::<Vec<_>>());
    assert!(story.play_well().outcome.usage.links_max <= 32);
}

#[test]
fn an_introduction_that_is_lost_is_made_again() {
    let mut story = Story::lasting(12.0);
    let first = story.crowd([(0.0, 0.0)])[0];
    let second = story.walker(&[(3.0, (10.0, 0.0)), (12.0, (10.0, 0.0))]);
    story.fault(3.0..4.2, FaultKind::Blocked(Host::BACKBONE, first));
    story.fault(3.0..4.5, FaultKind::Blocked(first, second));
    story.play_well();
}

#[test]
fn two_overlays_on_the_same_ground_become_one_after_a_partition() {
    let mut story = Story::lasting(26.0);
    story.crowd(grid(10, 16.0));
    // So deep inside the other that no two reporting peers are in view of each other.
    let inner = story.crowd(grid(3, 5.0));
    story.fault(4.0..10.0, FaultKind::Partition(inner.into_iter().collect()));
    let told = story.play();
    assert!(told.outcome.score.blind_max_s > 3.0, "the partition must have parted them");
    told.is_right_from(20.0);
}

#[test]
fn a_pair_that_is_parted_blinks_once_each_and_one_that_never_met_does_not() {
    let blinks = |parted| {
        let mut story = Story::lasting(15.0);
        let pair = story.crowd([(0.0, 0.0), (5.0, 0.0)]);
        story.fault(parted, FaultKind::Partition([pair[0]].into()));
        story.play().outcome.score.blinks
    };
    assert_eq!((blinks(5.0..11.0), blinks(0.0..11.0)), (2, 0));
}

#[test]
fn peers_that_are_linked_however_indirectly_go_on_meeting_while_the_backbone_is_dead() {
    let mut story = Story::lasting(36.0);
    story.walker(&[(0.0, (0.0, 0.0)), (6.0, (0.0, 0.0)), (36.0, (115.0, 0.0))]);
    story.crowd((1..=4).map(|n| (30.0 * f64::from(n), 5.0)));
    story.fault(4.0..60.0, FaultKind::BackboneDown);
    story.play_well();
}

#[test]
fn clocks_that_disagree_and_drift_do_not_misplace_a_fast_avatar() {
    // Every simulated clock has its own origin and rate. At 20 m/s, 50 ms would be a metre.
    let mut story = Story::lasting(600.0);
    story.settings.warmup = 5.0;
    for lane in 0..3 {
        story.walker(&[(0.0, (0.0, f64::from(lane))), (600.0, (12_000.0, f64::from(lane)))]);
    }
    assert_eq!(story.play().outcome.score.inconsistency_mean, 0.0);
}

#[test]
fn a_visit_that_crashes_before_its_links_open_leaves_no_ghost() {
    let mut story = Story::lasting(14.0);
    story.settings.crash = 1.0;
    story.crowd(grid(5, 6.0));
    for i in 1..=8 {
        let start = 3.0 + 0.5 * f64::from(i);
        story.walker(&[(start, (1.0, 1.0)), (start + 0.05 * f64::from(i), (1.0, 1.0))]);
    }
    story.play_well();
}

#[test]
fn clocks_that_were_set_in_a_rush_come_right_after_it() {
    let mut story = Story::lasting(30.0);
    for lane in (0..12).map(f64::from) {
        story.walker(&[(0.0, (0.0, lane)), (30.0, (300.0, lane))]);
    }
    story.fault(0.0..8.0, FaultKind::Reordering(std::time::Duration::from_millis(600)));
    story.play().is_right_from(22.0);
}
