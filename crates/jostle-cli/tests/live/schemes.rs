//! The papers' schemes on real sockets.

use crate::process::{error_of, jostle, json, scratch};

/// Ada stands amid four others for 6 s.
fn ringed() -> String {
    let places = [("ada", 0, 0), ("bo", 12, 0), ("cy", 0, 12), ("di", -12, 0), ("ed", 0, -12)];
    let rows = places.map(|(id, x, y)| format!("0,{id},{x},{y}\n6,{id},{x},{y}\n"));
    scratch("ringed.csv", &format!("t,id,x,y\n{}", rows.concat()))
}

#[test]
fn everyone_is_seen_under_each_scheme_and_the_right_peers_report() {
    let trace = ringed();
    let cases = [
        ("tracker", 1.0),
        ("hyperverse-sufficient", 0.8),
        ("hyperverse-necessary", 0.8),
        ("delaunay", 0.0),
    ];
    let replays = cases.map(|(scheme, _)| {
        jostle(&["replay", &trace, "--scheme", scheme, "--warmup", "4", "--json"]).spawn().unwrap()
    });
    for ((scheme, reporting), replay) in cases.into_iter().zip(replays) {
        let outcome = json(&replay.wait_with_output().unwrap());
        let figure = |key: &str| outcome[key].as_f64().unwrap();
        assert_eq!(outcome["scheme"], scheme);
        assert!(figure("inconsistency_mean") < 0.05, "{outcome}");
        assert!((figure("reporting_share") - reporting).abs() < 0.05, "{outcome}");
    }
}

#[test]
fn the_ideal_scheme_is_refused_by_name() {
    let error = error_of(&["replay", "unread.csv", "--scheme", "ideal"]);
    assert!(error.contains("ideal needs an oracle") && error.contains("simulate"), "{error}");
}
