//! Host names, hosts with several addresses, and where a token may be sent.

use std::net::{Ipv4Addr, SocketAddr, TcpStream, UdpSocket};

use jostle::{Backbone, Connection, JoinError, Peer, Up};

use crate::player::{DEADLINE, ORIGIN, Player, backbone, builder};

#[test]
#[cfg(target_os = "linux")]
fn a_backbone_answers_from_the_address_that_was_dialled() {
    let backbone = Backbone::development("0.0.0.0:0").start().unwrap();
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(DEADLINE)).unwrap();
    let stun_request = [&[0, 1, 0, 0, 0x21, 0x12, 0xa4, 0x42][..], &[7; 12]].concat();
    for last in [2, 3] {
        let dialled = SocketAddr::from(([127, 0, 0, last], backbone.address().port()));
        socket.send_to(&stun_request, dialled).unwrap();
        assert_eq!(socket.recv_from(&mut [0; 100]).unwrap().1, dialled);
    }
}

#[test]
fn a_backbone_on_every_ipv6_address_takes_ipv4_too() {
    let backbone = Backbone::development("[::]:0").start().unwrap();
    let address = SocketAddr::from((Ipv4Addr::LOCALHOST, backbone.address().port()));
    TcpStream::connect(address).unwrap();
    Player::join(builder(address), ORIGIN).becomes(Connection::Connected);
}

#[test]
fn peers_that_are_given_a_name_find_the_backbone_and_each_other() {
    let backbone = backbone();
    let name = format!("localhost:{}", backbone.address().port());
    let [mut ada, bo] = [(); 2].map(|()| Player::join(Peer::builder(&name, Up::Y), ORIGIN));
    ada.meets(bo.id());
}

#[test]
fn a_name_that_cannot_be_looked_up_does_not_fail_the_join() {
    // A label this long is refused without a word to any server.
    let name = format!("{}.invalid:7400", "x".repeat(300));
    let mut ada = Player::join(builder(&name), ORIGIN);
    ada.becomes(Connection::Unreachable(jostle::Unreachable::NoAddress));
    let backbone = backbone();
    Player::join(builder(name).fallback(backbone.address()), ORIGIN).becomes(Connection::Connected);
}

#[test]
fn a_token_is_sent_under_the_development_key_only_to_loopback() {
    // The socket is bound to loopback, so nothing could leave the machine even so.
    let outcome = builder("127.0.0.1:9").fallback("192.0.2.1:7400").token("secret").join(ORIGIN);
    assert!(matches!(outcome, Err(JoinError::Setting(cause)) if cause.contains("backbone_key")));
    builder("127.0.0.1:9").token("secret").join(ORIGIN).unwrap();
}
