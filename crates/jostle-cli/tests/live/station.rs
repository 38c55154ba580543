//! A real crowd on real sockets: a quiet minute in Grand Central Terminal.
//!
//! The recording may not be passed on, so these look for it in `shared`, beside the repository.

use std::path::Path;
use std::sync::Mutex;

use serde_json::Value;

use crate::process::{Server, jostle, json};

const TRACE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/traces/grand-central.csv");
const QUIET_STATION: [&str; 7] = ["replay", TRACE, "--from", "2100", "--to", "2160", "--json"];

/// Runs one at a time: these are in real time, and would slow each other down.
fn alone<T>(run: impl FnOnce() -> T) -> T {
    static TURN: Mutex<()> = Mutex::new(());
    assert!(Path::new(TRACE).exists(), "there is no trace at {TRACE}");
    let _turn = TURN.lock();
    run()
}

#[track_caller]
fn assert_sees_itself(outcome: &Value, mean: f64) {
    let figure = |key: &str| outcome[key].as_f64().unwrap();
    assert!(figure("inconsistency_mean") <= mean, "{outcome:#}");
    assert!(figure("blind_max_s") <= 3.0 && figure("ghost_max_s") <= 3.0, "{outcome:#}");
}

#[test]
#[ignore = "needs ../shared"]
fn the_quiet_station_sees_itself_when_scored_between_its_logins() {
    let between =
        QUIET_STATION.map(|argument| if argument == "2100" { "2100.1" } else { argument });
    assert_sees_itself(&json(&alone(|| jostle(&between).output().unwrap())), 0.02);
}

#[test]
#[ignore = "needs ../shared"]
fn the_quiet_station_sees_itself_through_a_backbone_in_another_process() {
    let server = Server::start(&["serve", "--dev"]);
    let run = || jostle(&QUIET_STATION).args(["--backbone", &server.address]).output().unwrap();
    // From 2100 s, every login and goodbye falls exactly on a scored instant. Being wrong at those
    // instants and at no others comes to 4.07%.
    assert_sees_itself(&json(&alone(run)), 0.045);
}

#[test]
#[ignore = "needs ../shared"]
#[cfg(target_os = "linux")]
fn total_bytes_is_within_a_tenth_of_what_the_kernel_counted() {
    // In a network namespace of its own, all that loopback carries is the replay's.
    let script = r#"ip link set lo up && "$@" --warmup 0 && cat /proc/net/dev >&2"#;
    let mut command = std::process::Command::new("unshare");
    command.args(["--map-root-user", "--net", "sh", "-c", script, "sh"]);
    let shorter = QUIET_STATION.map(|argument| if argument == "2160" { "2115" } else { argument });
    command.arg(env!("CARGO_BIN_EXE_jostle")).args(shorter);
    let output = alone(|| command.output().unwrap());

    let ours = json(&output)["total_bytes"].as_f64().unwrap();
    let devices = String::from_utf8(output.stderr).unwrap();
    let counters = devices.lines().find_map(|line| line.trim().strip_prefix("lo:")).unwrap();
    let kernels: f64 = counters.split_whitespace().next().unwrap().parse().unwrap();
    assert!((ours / kernels - 1.0).abs() <= 0.1, "{ours} bytes, but the kernel counted {kernels}");
}
