//! The four things that can happen at a cluster's border, in the HyperVerse paper.

use jostle_core::Scheme;

use crate::story::{Story, grid};

#[test]
fn a_newcomer_walks_into_a_cluster_and_meets_its_silent_core() {
    let mut story = Story::under(Scheme::HyperVerseSufficient, 32.0);
    let cluster = story.crowd(grid(5, 14.0));
    let newcomer = story.walker(&[(0.0, (-110.0, 5.0)), (28.0, (5.0, 5.0)), (32.0, (5.0, 5.0))]);
    let told = story.play_well();
    assert!(!told.reports(cluster[12], 4.0) && !told.reports(cluster[12], 31.0));
    assert!(told.reports(newcomer, 4.0) && !told.reports(newcomer, 31.0));
}

#[test]
fn a_core_peer_reports_when_the_one_that_covered_it_walks_off() {
    let mut story = Story::under(Scheme::HyperVerseSufficient, 20.0);
    let core = story.crowd([(0.0, 0.0), (-12.0, 0.0), (0.0, 12.0), (0.0, -12.0)])[0];
    story.walker(&[(0.0, (12.0, 0.0)), (5.0, (12.0, 0.0)), (20.0, (70.0, 0.0))]);
    let told = story.play_well();
    assert!(!told.reports(core, 4.0) && told.reports(core, 12.0));
}

#[test]
fn a_border_peer_falls_silent_when_someone_covers_its_open_side() {
    let mut story = Story::under(Scheme::HyperVerseSufficient, 20.0);
    let border = story.crowd([(0.0, 0.0), (-12.0, 0.0), (0.0, 12.0), (0.0, -12.0)])[0];
    story.walker(&[(0.0, (70.0, 0.0)), (15.0, (12.0, 0.0)), (20.0, (12.0, 0.0))]);
    let told = story.play_well();
    assert!(told.reports(border, 4.0) && !told.reports(border, 18.0));
}

#[test]
fn a_peer_that_walks_out_of_a_cluster_reports_and_meets_a_stranger() {
    let mut story = Story::under(Scheme::HyperVerseSufficient, 32.0);
    story.crowd(grid(5, 14.0).chain([(130.0, 0.0)]));
    let leaver = story.walker(&[
        (0.0, (5.0, 5.0)),
        (4.0, (5.0, 5.0)),
        (28.0, (120.0, 5.0)),
        (32.0, (120.0, 5.0)),
    ]);
    let told = story.play_well();
    assert!(!told.reports(leaver, 3.5) && told.reports(leaver, 12.0));
}
