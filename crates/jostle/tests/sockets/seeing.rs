//! Who sees whom, and where.

use jostle::{Connection, Departure, Event, Peer, Pose, Scheme, Up};

use crate::player::{ORIGIN, Player, backbone, builder, pair, until};

#[test]
fn a_pose_arrives_whole_ten_kilometres_from_the_origin() {
    let backbone = backbone();
    let (ada, bo) = pair(&backbone);
    let (there, half_turn) = ([10_000.25, 1.5, -10_000.75], [0.0, 1.0, 0.0, 0.0]);
    bo.teleport([10_000.0_f32, 0.0, -10_000.0]).unwrap();
    ada.teleport(Pose::at(there).rotation(half_turn).state("waving")).unwrap();

    let seen = bo.sees(ada.id(), there);
    assert_eq!((seen.state(), seen.profile()), (&b"waving"[..], &b"Ada"[..]));
    assert!(seen.rotation()[1].abs() > 0.999, "{seen:?}");
}

#[test]
fn height_does_not_count_towards_the_view_distance_whichever_way_is_up() {
    let backbone = backbone();
    for (up, above) in [(Up::Y, [1.0, 500.0, 2.0]), (Up::Z, [1.0, 2.0, 500.0])] {
        let builder = Peer::builder(backbone.address(), up).space(format!("{up:?}"));
        let (below, flier) = (Player::join(builder.clone(), ORIGIN), Player::join(builder, above));
        below.sees(flier.id(), above);
    }
}

#[test]
fn a_new_profile_reaches_those_in_view_and_those_who_come_later() {
    let backbone = backbone();
    let (ada, mut bo) = pair(&backbone);
    let longest = vec![7; Peer::MAX_PROFILE];
    ada.set_profile(&longest).unwrap();

    let changed = bo.awaits("a new profile", |event| match event {
        Event::ProfileChanged { id, profile, .. } => Some((*id, profile.clone())),
        _ => None,
    });
    assert_eq!(changed, (ada.id(), longest.clone()));
    assert_eq!(Player::join(builder(backbone.address()), ORIGIN).meets(ada.id()), longest);
}

#[test]
fn a_teleport_within_view_is_an_event_and_one_beyond_it_leaves_no_body() {
    let backbone = backbone();
    let (ada, mut bo) = pair(&backbone);
    let mut cy = Player::join(builder(backbone.address()), [1000.0, 0.0, 0.0]);

    ada.teleport([20, 0, 0]).unwrap();
    let jumper = bo.awaits("a teleport", |event| match event {
        Event::Teleported { id, .. } => Some(*id),
        _ => None,
    });
    assert_eq!(jumper, ada.id());

    ada.teleport([1005, 0, 0]).unwrap();
    assert_eq!(bo.loses(ada.id()), Departure::OutOfView);
    assert_eq!(cy.meets(ada.id()), b"Ada");
    assert_eq!(bo.nearby(), []);
}

#[test]
fn leaving_and_dropping_say_goodbye_and_a_crash_times_out() {
    let backbone = backbone();
    let endings: [(fn(Peer), _); 3] = [
        (|peer| peer.leave(), Departure::Goodbye),
        (drop, Departure::Goodbye),
        (|peer| _ = peer.crash(), Departure::TimedOut),
    ];
    for (end, reason) in endings {
        let (ada, mut bo) = pair(&backbone);
        let id = ada.id();
        end(ada.peer);
        assert_eq!(bo.loses(id), reason);
    }
    until("the backbone to empty", || (backbone.census().visits() == 0).then_some(()));
}

#[test]
fn spaces_never_see_each_other() {
    let backbone = backbone();
    let mut stranger = Player::join(builder(backbone.address()).space("elsewhere"), ORIGIN);
    stranger.becomes(Connection::Connected);
    let (ada, mut bo) = pair(&backbone);
    ada.say("only for this space").unwrap();
    bo.hears();

    assert_eq!(backbone.census().spaces(), 2);
    assert_eq!((stranger.events().next(), stranger.link_count()), (None, 0));
    assert_eq!(ada.nearby().len(), 1);
}

#[test]
fn in_hyperverse_a_surrounded_peer_stops_reporting_and_shows_why() {
    let backbone = backbone();
    let join = |position| {
        Player::join(builder(backbone.address()).scheme(Scheme::HYPERVERSE_SUFFICIENT), position)
    };
    let centre = join(ORIGIN);
    let ring = [[8.0, 0.0, 0.0], [0.0, 0.0, 8.0], [-8.0, 0.0, 0.0], [0.0, 0.0, -8.0]].map(join);
    until("cover", || (!centre.is_reporting() && backbone.census().reporting() == 4).then_some(()));

    let diagnostics = centre.diagnostics();
    for guard in &ring {
        let link = diagnostics.links().iter().find(|link| link.peer() == guard.id()).unwrap();
        assert!(link.is_open() && link.is_neighbour() && guard.is_reporting());
        assert_eq!(link.address(), Some(guard.local_address()));
    }
    assert_eq!(diagnostics.cell().len(), 4);
    assert!(diagnostics.cell().iter().flatten().all(|metres| (metres.abs() - 4.0).abs() < 0.1));
}

#[test]
fn the_server_scheme_makes_no_links() {
    let backbone = backbone();
    let join =
        |position| Player::join(builder(backbone.address()).scheme(Scheme::SERVER), position);
    let (ada, bo) = (join(ORIGIN), join([1.0, 2.0, 3.0]));
    ada.sees(bo.id(), [1.0, 2.0, 3.0]);

    let traffic = ada.traffic();
    assert_eq!(ada.link_count(), 0);
    assert_eq!(traffic.bytes_to_backbone(), traffic.sent_bytes());
    assert_eq!(traffic.bytes_from_backbone(), traffic.received_bytes());
}

#[test]
fn a_hundred_peers_in_one_process_all_see_each_other_within_their_link_cap() {
    let backbone = backbone();
    let join = |n: i32| builder(backbone.address()).max_links(12).join([n % 10, 0, n / 10]);
    let crowd: Vec<Peer> = (0..100).map(|n| join(n).unwrap()).collect();
    until("everyone to see everyone", || {
        assert!(crowd.iter().all(|peer| peer.link_count() <= 12));
        crowd.iter().all(|peer| peer.nearby().len() == 99).then_some(())
    });
}
