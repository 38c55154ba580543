//! What keeps a backbone safe and answering, with no setting beyond the ordinary.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::sync::Arc;

use jostle::{Connection, Peer, Unreachable, Up};
use rustls::pki_types::CertificateDer;
use rustls::{ClientConfig, ClientConnection, RootCertStore};

use crate::operating::refusal;
use crate::process::{Server, scratch, until};
use crate::studio::Studio;

/// Sends a request with these headers, and returns the status of its answer with the connection.
fn ask(server: &Server, path: &str, headers: &str) -> (u16, TcpStream) {
    let (mut stream, mut line) = (TcpStream::connect(&server.address).unwrap(), String::new());
    let headers: String = headers.lines().map(|header| format!("{header}\r\n")).collect();
    stream.write_all(format!("GET {path} HTTP/1.1\r\n{headers}\r\n").as_bytes()).unwrap();
    BufReader::new(&stream).read_line(&mut line).unwrap();
    (line[9..12].parse().unwrap(), stream)
}

#[test]
fn no_other_site_can_drive_a_development_backbone_or_the_demo() {
    let servers = [
        (Server::start(&["serve", "--dev"]), "/admin/roster"),
        (Server::start(&["demo", "--avatars", "3"]), "/"),
    ];
    for (server, path) in &servers {
        let own = &server.address;
        for (headers, status) in [
            (format!("Host: {own}"), 200),
            (format!("Host: {own}\nOrigin: http://{own}"), 200),
            ("Host: rebound.example:7400".into(), 403),
            (format!("Host: {own}\nOrigin: http://other.example"), 403),
        ] {
            assert_eq!(ask(server, path, &headers).0, status, "{path}: {headers}");
        }
    }
}

#[test]
fn players_behind_a_named_proxy_have_limits_of_their_own() {
    for (proxies, admitted) in [("'127.0.0.0/8'", [false, true]), ("", [false, false])] {
        let studio = Studio::new("proxies");
        studio.prepend(&format!("proxies = [{proxies}]\nlimits.visits_per_address = 1"));
        let server = studio.serve("127.0.0.1:0");
        // What a client writes in the header itself comes first, and counts for nothing.
        let open = |client: &str| {
            let upgrade = "Host: localhost\nConnection: upgrade\nUpgrade: websocket\n\
                Sec-WebSocket-Version: 13\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
            ask(&server, "/ws", &format!("{upgrade}\nX-Forwarded-For: {client}"))
        };
        let _all_that_one_may_have: Vec<_> = (0..20).map(|_| open("192.0.2.1")).collect();
        let answers = ["192.0.2.9, 192.0.2.1", "192.0.2.2"].map(open);
        assert_eq!(answers.map(|(status, _)| status == 101), admitted);
    }
}

#[test]
fn idle_connections_and_long_headers_keep_nobody_out() {
    let server = Studio::new("idle").serve("127.0.0.1:0");
    let _idle: Vec<_> = (0..600).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    for (bytes, status) in [(30_000, 200), (33_000, 431)] {
        let headers = format!("Host: localhost\nCookie: {}", "c".repeat(bytes));
        assert_eq!(ask(&server, "/healthz", &headers).0, status);
    }
}

#[test]
#[allow(deprecated, reason = "the other provider takes minutes to build")]
fn a_new_certificate_is_taken_without_a_restart() {
    let studio = Studio::with_tls("renewal", &["localhost"]);
    let server = studio.serve("127.0.0.1:0");
    let is_shown = |certificate: &CertificateDer<'static>| {
        let mut roots = RootCertStore::empty();
        roots.add(certificate.clone()).unwrap();
        let config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
        let mut tls =
            ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
        tls.complete_io(&mut TcpStream::connect(&server.address).unwrap()).is_ok()
    };
    let renewed = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    assert!(!is_shown(renewed.cert.der()));
    studio.write("certificate.pem", &renewed.cert.pem());
    studio.write("tls.pem", &renewed.signing_key.serialize_pem());
    until("the new certificate", || is_shown(renewed.cert.der()).then_some(()));
}

#[test]
fn a_login_over_a_rate_limit_is_told_so() {
    let studio = Studio::new("rate-limit");
    studio.prepend("limits.handshakes_per_address = 1");
    let (server, token) = (studio.serve("127.0.0.1:0"), studio.token(&["ada"]));
    let join = |_| studio.builder(&server).token(&token).join([0.0; 3]).unwrap();
    let peers: Vec<Peer> = (0..30).map(join).collect();
    let limited = Connection::Unreachable(Unreachable::RateLimited);
    until("the word", || peers.iter().find(|peer| peer.connection() == limited));
}

#[test]
fn a_refusal_is_logged_with_the_user() {
    let studio = Studio::new("refusals");
    let server = studio.serve("127.0.0.1:0");
    let join = |user| {
        let token = studio.token(&[user, "--space", "booth"]);
        studio.builder(&server).space("booth").token(token).join([0.0; 3]).unwrap()
    };
    let ada = join("ada");
    until("a login", || ada.view_distance());
    refusal(&join("bo"));
    assert!(server.running.prints("the space is full").contains(r#""user":"bo""#));
    let expired = studio.token(&["cy", "--expires-in", "-60"]);
    refusal(&studio.builder(&server).token(expired).join([0.0; 3]).unwrap());
    assert!(server.running.prints("has expired").contains(r#""user":"cy""#));
}

#[test]
fn a_pattern_sets_the_spaces_that_it_matches_unless_they_have_their_own() {
    let settings = "[spaces.'breakout-*']\nview = 5\n[spaces.breakout-main]\nview = 9";
    let server =
        Server::start(&["serve", "--dev", "--config", &scratch("patterns.toml", settings)]);
    for (space, view) in [("breakout-1", 5.0), ("breakout-main", 9.0), ("break", 35.0)] {
        let peer = Peer::builder(&server.address, Up::Z).space(space).join([0.0; 3]).unwrap();
        assert_eq!(until("a login", || peer.view_distance()), view);
    }
}
