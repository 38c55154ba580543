//! Two avatars' traffic with a real region, from `../shared/opensim`.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener};
use std::time::{Duration, Instant};
use std::{fs, thread};

use jostle_core::base::Point;
use jostle_opensim::Uuid;
use jostle_opensim::grid::{Account, Grid, Start};
use jostle_opensim::session::{Ending, Session};
use jostle_opensim::wire::{Agent, Notice, Packet, Request};

const ALICE: Uuid = Uuid::from_u128(0x4000_8000_0000_0000_000a);
const BOB: Uuid = Uuid::from_u128(0x4000_8000_0000_0000_000b);

struct Datagram {
    t: f64,
    client: String,
    from_region: bool,
    bytes: Vec<u8>,
}

fn shared(name: &str) -> String {
    let path = format!("{}/../../../shared/opensim/{name}", env!("CARGO_MANIFEST_DIR"));
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn datagrams() -> Vec<Datagram> {
    let parse = |line: &str| {
        let [t, client, direction, hex] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let bytes =
            (0..hex.len()).step_by(2).map(|i| u8::from_str_radix(&hex[i..i + 2], 16).unwrap());
        Datagram {
            t: t.parse().unwrap(),
            client: client.into(),
            from_region: direction == "S>C",
            bytes: bytes.collect(),
        }
    };
    shared("udp.txt").lines().filter(|line| !line.starts_with('#')).map(parse).collect()
}

/// When the server's console had whom where.
fn console() -> Vec<(f64, Uuid, [f64; 3])> {
    let parse = |line: &str| {
        let words: Vec<&str> = line.split([' ', ',', '<', '>']).filter(|w| !w.is_empty()).collect();
        let position = [5, 6, 7].map(|column| words[column].parse().unwrap());
        (words[0].parse().unwrap(), words[3].parse().unwrap(), position)
    };
    shared("console_positions.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(parse)
        .collect()
}

/// A session that has been given all that the region sent to one client up to `t`, and that instant.
fn hear(datagrams: &[Datagram], (client, id): (&str, Uuid), t: f64) -> (Session, Instant) {
    let start = Instant::now();
    let at = |t: f64| start + Duration::from_secs_f64(t);
    let agent = Agent { id, session: Uuid::nil(), circuit_code: 0, corner: [0, 0] };
    let mut session = Session::open(start, agent, 35.0);
    for heard in datagrams.iter().filter(|d| d.from_region && d.client == client && d.t <= t) {
        session.handle_datagram(at(heard.t), &heard.bytes);
    }
    (session, at(t))
}

#[test]
#[ignore = "needs ../shared"]
fn every_datagram_decodes_or_is_skipped_by_name() {
    let (datagrams, mut skipped) = (datagrams(), BTreeSet::new());
    assert_eq!(datagrams.len(), 1055);
    for Datagram { t, from_region, bytes, .. } in datagrams {
        let packet = Packet::decode(&bytes).unwrap_or_else(|error| panic!("at {t}: {error}"));
        assert_eq!(Packet::decode(&packet.encode()).as_ref(), Ok(&packet));
        let name = packet.kind.name().unwrap_or_else(|| panic!("at {t}: {}", packet.kind));
        let notice = Notice::decode(&packet).unwrap_or_else(|error| panic!("at {t}: {error}"));
        if from_region && matches!(notice, Notice::Skipped(_)) {
            skipped.insert(name);
        }
    }
    let expected = [
        "AvatarAnimation",
        "AvatarAppearance",
        "CoarseLocationUpdate",
        "LayerData",
        "ParcelOverlay",
        "SimStats",
        "SimulatorViewerTimeMessage",
        "TeleportStart",
    ];
    assert_eq!(skipped, expected.into());
}

#[test]
#[ignore = "needs ../shared"]
fn both_clients_have_both_avatars_where_the_console_had_them() {
    let (datagrams, mut compared) = (datagrams(), 0);
    for (t, id, truth) in console() {
        for client in [("Alice", ALICE), ("Bob", BOB)] {
            let (session, now) = hear(&datagrams, client, t);
            if session.ending().is_some() {
                continue;
            }
            let motion = match id == client.1 {
                true => session.own(now),
                false => session.others(now).find(|other| other.agent == id).unwrap().motion,
            };
            let motion = motion.unwrap();
            // The console lags a walker by up to one frame of physics, which is 17 cm.
            let tolerance = if motion.velocity == [0.0; 3] { 0.01 } else { 0.2 };
            let error = (0..3).map(|i| (motion.position[i] - truth[i]).abs()).fold(0.0, f64::max);
            assert!(error < tolerance, "at {t} s {} has {id} {error} m out", client.0);
            compared += 1;
        }
    }
    assert_eq!(compared, 65);
}

#[test]
#[ignore = "needs ../shared"]
fn bob_sees_alice_by_name_until_she_is_let_go() {
    let datagrams = datagrams();
    let names = |t| {
        let (session, now) = hear(&datagrams, ("Bob", BOB), t);
        session.others(now).map(|other| other.name.to_owned()).collect::<Vec<_>>()
    };
    assert_eq!((names(34.0), names(35.0)), (vec!["Alice Test".to_owned()], vec![]));
    assert_eq!(hear(&datagrams, ("Alice", ALICE), 35.0).0.ending(), Some(&Ending::Closed));
}

#[test]
#[ignore = "needs ../shared"]
fn the_recorded_login_leads_to_the_recorded_first_datagrams() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let grid = Grid::new(&format!("http://{}/", listener.local_addr().unwrap())).unwrap();
    let reply = shared("login_reply.xml");
    let service = thread::spawn(move || {
        let (mut stream, mut call) = (listener.accept().unwrap().0, Vec::new());
        while !call.ends_with(b"</methodCall>") {
            let mut byte = [0];
            stream.read_exact(&mut byte).unwrap();
            call.extend(byte);
        }
        write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{reply}", reply.len())
            .unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        String::from_utf8(call).unwrap()
    });
    let start = Start::At("Test".into(), Point::new(100.0, 100.0));
    let login = grid.log_in(&Account::new("Alice", "Test", "test"), &start).unwrap();

    let (call, recorded_call) =
        (service.join().unwrap(), shared("login_request.xml").replace('\n', ""));
    let members = |call: &str| call.split("<member>").skip(1).map(String::from).collect::<Vec<_>>();
    assert_eq!(members(&call)[..3], members(&recorded_call)[..3], "the names and the password");
    assert_eq!((login.agent.id, login.agent.corner, login.size), (ALICE, [256_000; 2], [256; 2]));
    assert_eq!(login.address.to_string(), "127.0.0.1:9000");

    let datagrams = datagrams();
    let requests = [
        (1, Request::UseCircuitCode),
        (2, Request::CompleteAgentMovement),
        (3, Request::PacketAck(vec![1])),
        (4, Request::RegionHandshakeReply),
    ];
    for ((sequence, request), recorded) in
        requests.iter().zip(datagrams.iter().filter(|d| !d.from_region))
    {
        assert_eq!(request.packet(&login.agent, *sequence).encode(), recorded.bytes, "{request:?}");
    }
}
