//! What release 0.1 stored and printed, which every later one must still read and print.
//!
//! The samples in `released/0.1` are never edited. A release that adds to them gets a folder of its own.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use jostle::RefusalKind;

use crate::cluster::Cluster;
use crate::operating::{meet, refusal};
use crate::process::{jostle, json, line_of, until};
use crate::shared_bans::banned;
use crate::studio::Studio;

const PUBLIC_KEY: &str = "e000008c1589e80c5fef855aa74ef5d7cf27e2d420b9d09171cd65579080d52c";

fn path(sample: &str) -> String {
    format!("{}/tests/live/released/0.1/{sample}", env!("CARGO_MANIFEST_DIR"))
}

fn read(sample: &str) -> String {
    fs::read_to_string(path(sample)).unwrap()
}

#[test]
fn its_configuration_key_and_bans_open_and_its_metrics_remain() {
    let mut studio = Studio::new("released");
    for sample in ["jostle.toml", "backbone.key", "bans.json"] {
        studio.write(sample, &read(sample));
    }
    studio.key = PUBLIC_KEY.into();
    let server = studio.serve("127.0.0.1:0");
    let ada = studio.join(&server, "ada", 0.0);
    meet(&ada, &studio.join(&server, "bo", 38.0));
    assert_eq!(ada.view_distance(), Some(40.0));
    assert_eq!(refusal(&studio.join(&server, "troll", 0.0)).kind(), RefusalKind::Expelled);

    let metrics = server.get("/metrics");
    for name in read("metrics.txt").lines() {
        assert!(metrics.contains(&format!("\n{name} ")), "{name} is gone");
    }
}

#[test]
#[ignore = "needs NATS"]
fn its_bucket_opens_whole() {
    let mut cluster = Cluster::new("released-bucket", 1);
    cluster.studio.write("backbone.key", &read("backbone.key"));
    cluster.studio.key = PUBLIC_KEY.into();
    let mut nats = TcpStream::connect(("127.0.0.1", cluster.port())).unwrap();
    let login = r#"CONNECT {"user":"node","pass":"a/b=c","verbose":false}"#;
    write!(nats, "{login}\r\nSUB done 1\r\n").unwrap();
    let mut answers = BufReader::new(nats.try_clone().unwrap()).lines().map(Result::unwrap);
    // Each line is a subject, and what the release sent there.
    for (subject, body) in read("bucket.txt").lines().filter_map(|line| line.split_once(' ')) {
        write!(nats, "PUB {subject} done {}\r\n{body}\r\n", body.len()).unwrap();
        let answer = answers.find(|line| line.starts_with('{')).unwrap();
        assert!(!answer.contains("\"error\""), "{answer}");
    }

    let node = cluster.node(0);
    until("the bans", || (banned(&node) == ["troll", "a b.*>", "0123456789ab"]).then_some(()));
    assert_eq!(refusal(&cluster.studio.join(&node, "troll", 0.0)).to_string(), "banned: rude");
}

#[test]
fn its_trace_opens_whole() {
    assert_eq!(line_of(&["convert", &path("trace.csv"), "-o", "-"]), read("trace.csv").trim());
}

#[test]
fn its_json_keys_remain() {
    for command in ["analyze", "compare", "simulate", "replay"] {
        let outcome = json(&jostle(&[command, &path("trace.csv"), "--json"]).output().unwrap());
        for key in read(&format!("{command}.keys")).lines() {
            assert!(outcome.pointer(key).is_some(), "{command} has lost {key}");
        }
    }
}
