//! Browsers: links that start forwarded, and move to a data channel wherever one can be had.

use jostle_core::connectivity::Way;
use jostle_core::peer::{BROWSER_MAX_LINKS, PeerConfig};
use jostle_lab::sim::RouterKind::{Open, PortRestricted, Symmetric, UdpBlocked};
use jostle_lab::sim::{FaultKind, Host, RouterKind};

use crate::stage::Stage;
use crate::story::{Spot, grid, ring};

fn as_browser(config: &mut PeerConfig) {
    *config = config.clone().in_browser();
}

fn browser(stage: &mut Stage, router: RouterKind, spot: Spot) -> Host {
    stage.start(router, spot, as_browser)
}

fn is_direct(stage: &Stage, a: Host, b: Host) -> bool {
    [(a, b), (b, a)].into_iter().all(|(a, b)| stage.account(a, b).way == Some(Way::Direct))
}

#[test]
fn a_browser_sees_before_its_channels_open_and_links_directly_to_whoever_takes_them() {
    let mut stage = Stage::new();
    let native = stage.join_with((0.0, 0.0), |config| config.has_channels = true);
    let plain = stage.join((8.0, 0.0));
    let first = browser(&mut stage, PortRestricted, (0.0, 8.0));
    stage.wait(5.0);
    let second = browser(&mut stage, PortRestricted, (3.0, 3.0));
    stage.wait(1.2);
    assert!([native, plain, first].into_iter().all(|other| stage.sees(second, other)));
    assert!(!is_direct(&stage, second, first));

    stage.wait(4.0);
    stage.all_see_each_other(&[native, plain, first, second]);
    assert!(is_direct(&stage, second, first) && is_direct(&stage, second, native));
    assert!(!is_direct(&stage, second, plain));
    assert!(!stage.peer(second).is_leaf());
}

#[test]
fn browsers_cover_each_other_and_go_on_meeting_when_the_backbone_dies() {
    let mut stage = Stage::new();
    let crowd: Vec<Host> = grid(5, 5.0).map(|spot| browser(&mut stage, Open, spot)).collect();
    stage.wait(10.0);
    assert!(!stage.peer(crowd[12]).is_reporting());
    stage.fault(60.0, FaultKind::BackboneDown);
    stage.wait(3.0);
    stage.teleport(crowd[0], (7.0, 8.0));
    stage.wait(3.0);
    stage.all_see_each_other(&crowd);
    assert!(stage.sight(crowd[24], crowd[0]).is_some_and(|(x, _)| (x - 7.0).abs() < 0.5));
    assert!(stage.world.peaks().links <= BROWSER_MAX_LINKS);
}

#[test]
fn a_browser_whose_channels_never_open_becomes_a_leaf_and_still_sees() {
    for router in [UdpBlocked, Symmetric] {
        let mut stage = Stage::new();
        let mut crowd: Vec<Host> =
            ring(8, 10.0).map(|spot| browser(&mut stage, PortRestricted, spot)).collect();
        stage.wait(5.0);
        crowd.push(browser(&mut stage, router, (0.0, 0.0)));
        stage.wait(3.0);
        stage.all_see_each_other(&crowd);
        stage.wait(20.0);
        stage.all_see_each_other(&crowd);
        let leaves: Vec<bool> = crowd.iter().map(|&host| stage.peer(host).is_leaf()).collect();
        assert_eq!(leaves, [&[false; 8][..], &[true]].concat(), "behind {router:?}");
    }
}

#[test]
fn a_browser_that_changes_networks_gets_new_channels() {
    let mut stage = Stage::new();
    let crowd: Vec<Host> =
        grid(3, 5.0).map(|spot| browser(&mut stage, PortRestricted, spot)).collect();
    stage.wait(8.0);
    stage.fault(1.0, FaultKind::Renumbered(crowd[4]));
    stage.wait(6.0);
    stage.all_see_each_other(&crowd);
    stage.wait(8.0);
    assert!(is_direct(&stage, crowd[4], crowd[5]));
}

#[test]
fn a_private_browser_opens_no_channel() {
    let mut stage = Stage::new();
    let others: Vec<Host> = ring(4, 8.0).map(|spot| browser(&mut stage, Open, spot)).collect();
    let private = stage.join_with((0.0, 0.0), |config| {
        as_browser(config);
        config.private = true;
    });
    stage.wait(6.0);
    stage.all_see_each_other(&[&others[..], &[private]].concat());
    assert_eq!(stage.world.sent_to_backbone(private), Some(stage.peer(private).traffic().sent()));
}
