//! Bad calls are errors, and bad datagrams are counted and dropped.

use std::net::UdpSocket;

use jostle::{Connection, JoinError, Peer, Pose, PoseError, ProfileError, Traffic};

use crate::player::{ORIGIN, Player, backbone, builder, pair, until};
use crate::tap::Tap;

fn dropped(traffic: Traffic, causes: &[&str]) -> u64 {
    traffic.dropped_by_cause().filter(|(cause, _)| causes.contains(cause)).map(|(_, n)| n).sum()
}

#[test]
fn a_bad_pose_or_profile_is_an_error_and_changes_nothing() {
    let backbone = backbone();
    let (ada, mut bo) = pair(&backbone);
    let bad_poses = [
        (Pose::at([f32::NAN, 0.0, 0.0]), PoseError::NotFinite("position")),
        (Pose::at([1, 0, 0]).velocity([0.0, f64::INFINITY, 0.0]), PoseError::NotFinite("velocity")),
        (Pose::at([1, 0, 0]).rotation([f32::NAN; 4]), PoseError::NotFinite("rotation")),
        (Pose::at([1, 0, 0]).rotation([0.0; 4]), PoseError::NoRotation),
        (Pose::at([1, 0, 0]).state([0; 65]), PoseError::StateTooLong(65)),
        (Pose::at([1e30, 0.0, 0.0]), PoseError::TooFar(1e30)),
    ];
    for (pose, error) in bad_poses {
        assert_eq!(ada.set_pose(pose.clone()), Err(error));
        assert_eq!(ada.teleport(pose.clone()), Err(error));
        let joined = builder(backbone.address()).join(pose);
        assert!(matches!(joined, Err(JoinError::Pose(cause)) if cause == error));
    }
    let too_long = Peer::MAX_PROFILE + 1;
    assert_eq!(ada.set_profile(vec![0; too_long]), Err(ProfileError::TooLong(too_long)));

    ada.say("still here").unwrap();
    bo.hears();
    assert_eq!(bo.sees(ada.id(), ORIGIN).profile(), b"Ada");
}

#[test]
fn a_bad_setting_is_named() {
    let backbone = backbone();
    let good = || builder(backbone.address());
    let bad_settings = [
        (builder("127.0.0.1"), "host:port"),
        (good().max_links(1), "links"),
        (good().upload_kbps(1), "upload budget"),
        (good().space("x".repeat(100)), "space's name"),
        (good().token("x".repeat(9000)), "token"),
        (good().local_address(backbone.address()), "UDP socket"),
    ];
    for (builder, named) in bad_settings {
        let message = builder.join(ORIGIN).unwrap_err().to_string();
        assert!(message.contains(named), "{message}");
    }
}

#[test]
fn junk_is_counted_and_dropped_by_peer_and_backbone() {
    let backbone = backbone();
    let (ada, bo) = pair(&backbone);
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let junk = [vec![], vec![0], b"GET / HTTP/1.1\r\n\r\n".to_vec(), vec![0xff; 9000]];
    for datagram in &junk {
        socket.send_to(datagram, ada.local_address()).unwrap();
        socket.send_to(datagram, backbone.address()).unwrap();
    }
    until("the junk to be counted", || {
        let counts = [ada.traffic(), backbone.traffic()].map(|traffic| dropped(traffic, &["junk"]));
        (counts == [junk.len() as u64; 2]).then_some(())
    });
    bo.teleport([9, 0, 9]).unwrap();
    ada.sees(bo.id(), [9.0, 0.0, 9.0]);
}

#[test]
fn truncated_and_replayed_datagrams_are_counted_and_dropped() {
    let backbone = backbone();
    let mut tap = Tap::new(backbone.address());
    let ada = Player::join(builder(tap.address()), ORIGIN);
    until("a login and some traffic", || {
        let connected = ada.connection() == Connection::Connected;
        tap.recorded.retain(|_| connected);
        tap.relay();
        (tap.recorded.len() >= 2).then_some(())
    });
    let genuine = tap.recorded[1].clone();

    let before = dropped(backbone.traffic(), &["replayed"]);
    tap.inject(&genuine);
    until("the replay to be counted", || {
        (dropped(backbone.traffic(), &["replayed"]) > before).then_some(())
    });

    let all = || backbone.traffic().dropped_by_cause().map(|(_, count)| count).sum::<u64>();
    let before = all();
    (0..genuine.len()).for_each(|length| tap.inject(&genuine[..length]));
    until("every truncation to be counted", || {
        tap.relay();
        (all() >= before + genuine.len() as u64).then_some(())
    });
    assert_eq!((backbone.census().visits(), ada.connection()), (1, Connection::Connected));
}
