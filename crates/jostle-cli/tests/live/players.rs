//! Players who turn, stop and jump, on real sockets.

use crate::process::{jostle, json, scratch};

const ARENA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/traces/arena.csv");

#[track_caller]
fn assert_scores(arguments: &[&str], most: f64) {
    let outcome = json(&jostle(&["replay", "--json"]).args(arguments).output().unwrap());
    assert!(outcome["inconsistency_mean"].as_f64().unwrap() <= most, "{outcome:#}");
}

#[test]
#[ignore = "needs ../shared"]
fn in_the_arena() {
    assert_scores(&[ARENA, "--to", "60", "--view", "128"], 0.03);
}

#[test]
#[ignore = "slow"]
fn a_hundred_synthetic_ones() {
    let trace = scratch("players.csv", "");
    let generate = ["generate", "players", "--duration", "30", "-o", &trace];
    assert!(jostle(&generate).output().unwrap().status.success());
    assert_scores(&[&trace], 0.005);
}
