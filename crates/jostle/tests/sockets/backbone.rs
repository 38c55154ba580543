//! The backbone: starting it, reaching it, and doing without it.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};

use jostle::{
    Backbone, Connection, Event, Peer, RefusalKind, Scheme, SecretKey, StartError, Unreachable, Up,
};

use crate::player::{ORIGIN, Player, backbone, builder, pair, until};

/// Holds a port on which nothing answers.
fn silence() -> UdpSocket {
    UdpSocket::bind("127.0.0.1:0").unwrap()
}

fn get(backbone: &Backbone, path: &str) -> String {
    let (mut stream, mut response) =
        (TcpStream::connect(backbone.address()).unwrap(), String::new());
    write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    stream.read_to_string(&mut response).unwrap();
    response
}

#[test]
fn a_backbone_that_does_not_answer_is_named_unreachable() {
    let silence = silence();
    let mut ada = Player::join(builder(silence.local_addr().unwrap()), ORIGIN);
    ada.becomes(Connection::Unreachable(Unreachable::NoAnswer));
    assert!(ada.connection().to_string().contains("unreachable"));
}

#[test]
fn a_backbone_with_another_key_is_named_as_such() {
    let backbone = backbone();
    let other_key = SecretKey::generate().unwrap().public();
    let mut ada = Player::join(builder(backbone.address()).backbone_key(other_key), ORIGIN);
    ada.becomes(Connection::Unreachable(Unreachable::WrongKey));
}

#[test]
fn a_peer_falls_back_on_the_next_address() {
    let (silence, backbone) = (silence(), backbone());
    let builder = builder(silence.local_addr().unwrap()).fallback(backbone.address());
    Player::join(builder, ORIGIN).becomes(Connection::Connected);
}

#[test]
fn a_backbone_is_found_by_name() {
    let backbone = backbone();
    let (ada, _bo) = pair(&backbone);
    let by_name = Peer::builder(format!("localhost:{}", backbone.address().port()), Up::Y);
    Player::join(by_name, ORIGIN).meets(ada.id());
}

#[test]
fn a_refusal_arrives_as_an_event_with_its_reason() {
    let backbone = backbone();
    let _hybrid = pair(&backbone);
    let mut cy = Player::join(builder(backbone.address()).scheme(Scheme::SERVER), ORIGIN);
    let refusal = cy.awaits("a refusal", |event| match event {
        Event::Connection(Connection::Refused(refusal)) => Some(refusal.clone()),
        _ => None,
    });
    assert_eq!(refusal.kind(), RefusalKind::Space);
    assert!(refusal.to_string().contains("hybrid"), "{refusal}");
}

#[test]
fn peers_outlive_the_backbone_and_return_as_the_same_avatars() {
    let first = backbone();
    let (address, (mut ada, mut bo)) = (first.address(), pair(&first));
    until("a link", || ada.diagnostics().links().iter().any(|link| link.is_open()).then_some(()));
    ada.becomes(Connection::Connected);

    drop(first);
    ada.becomes(Connection::Reconnecting);
    ada.set_pose([1, 0, 1]).unwrap();
    bo.sees(ada.id(), [1.0, 0.0, 1.0]);

    // Another test's socket may hold the port for a moment.
    let _second = until("the port", || Backbone::development(address).start().ok());
    ada.becomes(Connection::Connected);
    assert_eq!(Player::join(builder(address), ORIGIN).meets(ada.id()), b"Ada");
    bo.unread.extend(bo.peer.events());
    let blinked = |event: &Event| matches!(event, Event::Left { id, .. } if *id == ada.id());
    assert!(!bo.unread.iter().any(blinked), "{:?}", bo.unread);
}

#[test]
fn a_port_that_is_taken_for_udp_or_tcp_is_named() {
    let (udp, tcp) = (silence(), TcpListener::bind("127.0.0.1:0").unwrap());
    for address in [udp.local_addr().unwrap(), tcp.local_addr().unwrap()] {
        let started = Backbone::development(address).start();
        assert!(matches!(started, Err(StartError::PortTaken(taken)) if taken == address));
    }
}

#[test]
fn peers_learn_the_view_distance_which_must_make_sense() {
    let with_view = |metres| Backbone::development("127.0.0.1:0").view_distance(metres).start();
    for nonsense in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(with_view(nonsense), Err(StartError::Setting(_))));
    }
    let backbone = with_view(128.0).unwrap();
    let join = |position| Player::join(builder(backbone.address()), position);
    let (mut ada, bo) = (join(ORIGIN), join([120.0, 0.0, 0.0]));
    ada.meets(bo.id());
    assert_eq!(ada.view_distance(), Some(128.0));
}

#[test]
fn health_and_metrics_are_served_on_the_same_address() {
    let backbone = backbone();
    let _pair = pair(&backbone);
    let _dawdler = TcpStream::connect(backbone.address()).unwrap();
    assert!(get(&backbone, "/healthz").starts_with("HTTP/1.1 200"));
    assert!(get(&backbone, "/other").starts_with("HTTP/1.1 404"));

    until("a census", || get(&backbone, "/metrics").contains("jostle_visits 2").then_some(()));
    let (before, metrics, after) =
        (backbone.traffic(), get(&backbone, "/metrics"), backbone.traffic());
    let value = |name: &str| -> u64 {
        let line = metrics.lines().find_map(|line| line.strip_prefix(name));
        line.unwrap_or_else(|| panic!("no {name} in {metrics}")).trim().parse().unwrap()
    };
    assert!(before.sent_bytes() > 0 && before.received_bytes() > 0);
    assert!((before.sent_bytes()..=after.sent_bytes()).contains(&value("jostle_sent_bytes_total")));
    let received = before.received_bytes()..=after.received_bytes();
    assert!(received.contains(&value("jostle_received_bytes_total")));
    assert_eq!((value("jostle_visits"), value("jostle_reporting")), (2, 2));
    assert_eq!(value("jostle_dropped_datagrams_total{cause=\"junk\"}"), 0);
}

#[test]
fn a_websocket_that_is_turned_down_is_not_taken_for_a_dead_backbone() {
    let silence = silence();
    let address = silence.local_addr().unwrap();
    let listener = TcpListener::bind(address).unwrap();
    std::thread::spawn(move || {
        listener
            .incoming()
            .flatten()
            .for_each(|mut caller| _ = caller.write(b"HTTP/1.1 400 No\r\n\r\n"))
    });
    let mut ada = Player::join(builder(format!("wss://{address}")), ORIGIN);
    ada.becomes(Connection::Unreachable(Unreachable::NoWebSocket));
    assert!(ada.diagnostics().websocket_error().is_some());
}
