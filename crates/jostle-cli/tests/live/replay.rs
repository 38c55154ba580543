//! `jostle replay`, on crowds small enough for any machine.

use std::fs;
use std::net::UdpSocket;

use crate::process::{Server, error_of, jostle, json, scratch, until};

/// Ada and Bo stand near each other for 8 s. Cy stands far away, and leaves earlier.
fn trio(test: &str) -> String {
    let rows = "t,id,x,y\n0,ada,0,0\n8,ada,0,0\n0,bo,3,4\n8,bo,3,4\n0,cy,500,0\n6,cy,500,0\n";
    scratch(&format!("{test}.csv"), rows)
}

#[test]
fn real_peers_see_those_in_view_and_nobody_else() {
    let views = scratch("views.csv", "");
    let arguments = ["replay", &trio("own"), "--crash", "1", "--views", &views, "--json"];
    let outcome = json(&jostle(&arguments).output().unwrap());
    assert_eq!((&outcome["avatars"], &outcome["samples"]), (&3.into(), &35.into()));
    assert!(outcome["backbone_bytes"].as_u64() > Some(0), "{outcome}");

    let views = fs::read_to_string(views).unwrap();
    assert!(views.contains(",ada,bo,3") && views.contains(",bo,ada,0"), "{views}");
    assert!(!views.contains("cy"), "{views}");
}

#[test]
fn real_peers_show_height_facing_and_state() {
    let rows = "0,a,0,0,2,1,wave\n4,a,0,0,2,1,wave\n0,b,3,4,0,-2,sit\n4,b,3,4,0,-2,sit\n";
    let trace = scratch("posed.csv", &format!("t,id,x,y,z,yaw,state\n{rows}"));
    let views = scratch("posed-views.csv", "");
    let arguments = ["replay", &trace, "--warmup", "2", "--views", &views, "--json"];
    let outcome = json(&jostle(&arguments).output().unwrap());
    assert!(fs::read_to_string(views).unwrap().contains(",wave\n"));
    assert!(outcome["near_error_p95_m"].as_f64().unwrap() < 0.02, "{outcome}");
    assert!(outcome["near_facing_p95_deg"].as_f64().unwrap() < 1.0, "{outcome}");
    assert!(outcome["download_mean_bps"].as_u64() > Some(0), "{outcome}");
    assert!(outcome.get("queue_p95_ms").is_none(), "{outcome}");
}

#[test]
fn a_running_backbone_counts_about_the_bytes_that_the_peers_do() {
    let server = Server::start(&["serve", "--dev"]);
    let arguments = ["replay", &trio("running"), "--backbone", &server.address, "--warmup", "0"];
    let outcome = json(&jostle(&arguments).arg("--json").output().unwrap());

    let ours = outcome["backbone_bytes"].as_f64().unwrap();
    let its =
        server.metric("jostle_sent_bytes_total") + server.metric("jostle_received_bytes_total");
    // It also counts the trial login before the run, and the goodbyes after it.
    assert!(ours <= its && its < 1.5 * ours, "{ours} at the peers, {its} at the backbone");
}

#[test]
fn a_backbone_that_is_unreachable_at_the_start_is_named() {
    let silence = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = silence.local_addr().unwrap().to_string();
    let error = error_of(&["replay", &trio("unreachable"), "--backbone", &address]);
    assert!(error.contains(&format!("{address}: the backbone is unreachable")), "{error}");
}

#[test]
fn a_backbone_with_another_view_distance_is_named() {
    let server = Server::start(&["serve", "--dev", "--view", "50"]);
    let error = error_of(&["replay", &trio("other-view"), "--backbone", &server.address]);
    assert!(error.contains("view distance of 50 m, but --view is 35"), "{error}");
}

#[test]
fn a_backbone_whose_scheme_is_fixed_takes_a_replay_in_that_scheme() {
    let server =
        Server::start(&["serve", "--dev", "--config", &scratch("fixed.toml", "scheme = 'server'")]);
    let arguments = ["replay", &trio("fixed-scheme"), "--backbone", &server.address, "--json"];
    assert!(error_of(&arguments).contains("the space runs the scheme server"));
    json(&jostle(&arguments).args(["--scheme", "server"]).output().unwrap());
}

#[test]
fn a_backbone_that_dies_later_is_only_a_warning() {
    let server = Server::start(&["serve", "--dev"]);
    let arguments = ["replay", &trio("dies"), "--backbone", &server.address, "--json"];
    let replay = jostle(&arguments).spawn().unwrap();
    until("the crowd to log in", || (server.metric("jostle_visits") >= 3.0).then_some(()));
    drop(server);

    let output = replay.wait_with_output().unwrap();
    assert_eq!(json(&output)["samples"], 35);
    let warnings = String::from_utf8(output.stderr).unwrap();
    assert_eq!(warnings.matches("the backbone has stopped answering").count(), 1, "{warnings}");
}

#[test]
fn flags_that_would_lose_the_trace_or_do_nothing_are_refused() {
    let trace = scratch("precious.csv", "t,id,x,y\n0,a,0,0\n9,a,1,0\n");
    assert!(
        error_of(&["simulate", &trace, "--views", &trace]).contains("would overwrite the trace")
    );
    assert!(
        error_of(&["simulate", &trace, "--backbone-down", "15-45"]).contains("outside the run")
    );
}
