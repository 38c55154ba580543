//! What release 0.1 sends, in version 1 of the protocol, and what it is told.
//!
//! `released/0.1.txt` holds one of its logins, in hex.

use jostle_core::backbone::BackboneConfig;
use jostle_core::crypto::Standard;
use jostle_core::wire::Address;
use jostle_core::{Backbone, Time};

#[test]
fn its_login_is_refused_with_the_version_that_is_spoken() {
    let login =
        hex::decode(include_str!("released/0.1.txt").trim().trim_start_matches("login ")).unwrap();
    let mut backbone = Backbone::new(BackboneConfig::development(&Standard, [0; 32]));
    backbone.handle_datagram(Time::default(), Address::Udp(([127, 0, 0, 1], 1).into()), &login);
    // A complaint, to the login's slot, that names version 2.
    assert_eq!(backbone.poll_transmit().unwrap().bytes, [0xd2, 0, 0, 0, 2]);
    assert_eq!(backbone.census().visits, 0);
}
