//! NATs, firewalls and changes of address: everyone is reached, directly wherever that can be done.

use jostle_core::connectivity::Way;
use jostle_core::peer::Command;
use jostle_core::{Scheme, VisitId};
use jostle_lab::sim::RouterKind::{Open, PortRestricted, Symmetric, UdpBlocked};
use jostle_lab::sim::{FaultKind, Host, RouterKind};

use crate::stage::Stage;
use crate::story::{grid, ring};

fn pair(a: RouterKind, b: RouterKind) -> (Stage, Host, Host) {
    let mut stage = Stage::new();
    let a = stage.join_behind(a, (0.0, 0.0));
    stage.wait(2.0);
    let b = stage.join_behind(b, (5.0, 0.0));
    stage.wait(3.0);
    (stage, a, b)
}

#[test]
fn any_two_see_each_other_and_link_directly_if_their_routers_allow() {
    let kinds = [Open, PortRestricted, Symmetric, UdpBlocked];
    for (first, second) in kinds.into_iter().flat_map(|first| kinds.map(|second| (first, second))) {
        let (mut stage, a, b) = pair(first, second);
        stage.all_see_each_other(&[a, b]);
        stage.wait(3.0);
        let possible = matches!(
            (first, second),
            (Open, Open | PortRestricted | Symmetric)
                | (PortRestricted | Symmetric, Open)
                | (PortRestricted, PortRestricted)
        );
        for (observer, other) in [(a, b), (b, a)] {
            let way = stage.account(observer, other).way;
            assert_eq!(way == Some(Way::Direct), possible, "{first:?} and {second:?}: {way:?}");
        }
    }
}

#[test]
fn two_whose_udp_is_blocked_can_talk() {
    let (mut stage, a, b) = pair(UdpBlocked, UdpBlocked);
    stage.events(b);
    let to = stage.id(b);
    stage.command(a, Command::Say(b"all".into())).unwrap();
    stage.command(a, Command::Send(to, b"you".into())).unwrap();
    stage.wait(2.0);
    assert_eq!(stage.events(b).len(), 2);
}

#[test]
fn in_the_papers_schemes_a_path_that_works_one_way_is_replaced_by_a_neighbour_and_then_by_the_backbone()
 {
    let mut stage = Stage::new();
    let [a, b, common] = [(0.0, 0.0), (6.0, 0.0), (3.0, 5.0)]
        .map(|spot| stage.join_with(spot, |config| config.scheme = Scheme::HyperVerseSufficient));
    stage.fault(60.0, FaultKind::Blocked(a, b));
    stage.wait(10.0);
    stage.all_see_each_other(&[a, b, common]);
    assert_eq!(stage.account(a, b).way, Some(Way::Forwarded(stage.id(common))));

    stage.fault(60.0, FaultKind::Blocked(common, b));
    stage.teleport(a, (0.0, 2.0));
    stage.wait(3.0);
    assert!(stage.sight(b, a).is_some_and(|(_, y)| (y - 2.0).abs() < 0.5));
    assert_eq!(stage.account(a, b).way, Some(Way::Forwarded(VisitId::BACKBONE)));
}

#[test]
fn a_change_of_address_makes_nobody_blink() {
    for router in [Open, PortRestricted] {
        let mut stage = Stage::new();
        let crowd: Vec<Host> = grid(4, 5.0).map(|spot| stage.join_behind(router, spot)).collect();
        stage.wait(6.0);
        crowd.iter().for_each(|&host| _ = stage.events(host));
        stage.fault(1.0, FaultKind::Renumbered(crowd[5]));
        for _ in 0..100 {
            stage.wait(0.1);
            stage.all_see_each_other(&crowd);
        }
        assert_eq!(stage.account(crowd[6], crowd[5]).way, Some(Way::Direct), "behind {router:?}");
    }
}

#[test]
fn a_private_peer_sees_and_is_seen_without_sending_a_byte_to_another() {
    let mut stage = Stage::new();
    let mut crowd: Vec<Host> = ring(8, 10.0).map(|spot| stage.join(spot)).collect();
    let private = stage.join_with((0.0, 0.0), |config| config.private = true);
    crowd.push(private);
    stage.wait(4.0);
    stage.all_see_each_other(&crowd);
    assert_eq!(stage.world.sent_to_backbone(private), Some(stage.peer(private).traffic().sent()));
    let direct = |&host: &Host| stage.account(host, private).way == Some(Way::Direct);
    assert!(!crowd.iter().any(direct));
}
