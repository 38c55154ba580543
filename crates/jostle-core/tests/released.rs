//! Packets that release 0.1 sent, which every later one must still understand.
//!
//! Each line of `released/0.1.txt` is a name and some bytes in hex. It is never edited.

use jostle_core::backbone::{BackboneConfig, Event};
use jostle_core::trust::Standard;
use jostle_core::wire::{Address, Complaint, Datagram, Piece, VERSION, pieces};
use jostle_core::{Backbone, Time};

fn recorded() -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    let lines = include_str!("released/0.1.txt").lines().map(|line| line.split_once(' ').unwrap());
    lines.map(|(name, digits)| (name, hex::decode(digits).unwrap()))
}

/// A development backbone that has been sent the recorded login, after `alter` has had it.
fn backbone_after_login(alter: impl FnOnce(&mut [u8])) -> Backbone {
    let (_, mut login) = recorded().find(|&(name, _)| name == "login").unwrap();
    alter(&mut login);
    let mut backbone = Backbone::new(BackboneConfig::development(&Standard, [0; 32]));
    backbone.handle_datagram(Time::default(), Address::Udp(([127, 0, 0, 1], 1).into()), &login);
    backbone
}

#[test]
fn its_login_is_welcomed() {
    let mut backbone = backbone_after_login(|_| {});
    assert!(
        matches!(backbone.poll_event(), Some(Event::LoggedIn { space, .. }) if space == "plaza")
    );
    let reply = backbone.poll_transmit().unwrap().bytes;
    assert!(matches!(Datagram::parse(&reply), Some(Datagram::Reply { .. })));
}

#[test]
fn a_login_in_an_unknown_version_is_told_which_one_is_spoken() {
    let reply = backbone_after_login(|login| login[1] = 200).poll_transmit().unwrap().bytes;
    let Some(Datagram::Complaint { complaint, .. }) = Datagram::parse(&reply) else { panic!() };
    assert_eq!(complaint, Complaint::Version(VERSION));
}

#[test]
fn its_records_and_frames_read_as_what_they_were() {
    for (name, bytes) in recorded().filter(|&(name, _)| name != "login") {
        let mut written = Vec::new();
        let read = match pieces(&bytes).next() {
            Some(Piece::Record(record)) => {
                record.write_piece(&mut written);
                format!("{:?}", record.status)
            }
            Some(Piece::Frame(frame)) => {
                written = frame.to_piece();
                format!("{frame:?}")
            }
            None => panic!("{name} is no longer read"),
        };
        assert_eq!((read.split([' ', '(']).next(), written), (Some(name), bytes));
    }
}
