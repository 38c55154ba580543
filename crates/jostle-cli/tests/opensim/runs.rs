//! Whole runs, in real time.

use std::process::Command;

use jostle_core::base::Point;
use jostle_opensim::Uuid;

use crate::command::{Replay, accounts, until};
use crate::grid::Grid;
use crate::region::NAME;

/// A walker has the pillar in its way. A jumper comes from afar. A guest leaves early, and a
/// latecomer needs that account.
const CROWD: &str = "
    0,walker,100,100   3,walker,108,100   18,walker,108,100
    0,jumper,200,200   4,jumper,200,200   5,jumper,110,110    18,jumper,110,110
    0,guest,100,110    5,guest,100,110
    5,latecomer,95,95  18,latecomer,95,95";

/// Three avatars jump after a second, by which the region can tell that the run is under way.
fn under_way(grid: &Grid, seconds: u32) -> Replay {
    let rows =
        (0..3).map(|id| format!("0,{id},1{id},10 1,{id},11{id},110 {seconds},{id},11{id},110 "));
    let replay =
        Replay::start(&grid.uri, &rows.collect::<String>(), &accounts(), &["--region", NAME]);
    until("all to jump", || grid.region().guests.iter().filter(|g| g.teleports > 0).count() == 3);
    replay
}

#[test]
fn a_crowd_follows_its_trace_and_both_views_end_up_right_despite_a_bad_network() {
    let runs = ["hybrid", "delaunay"].map(|scheme| {
        let grid = Grid::start();
        (Replay::start(&grid.uri, CROWD, &accounts(), &["--scheme", scheme]), grid)
    });
    for (replay, grid) in runs {
        let (run, region) = (replay.finish(), grid.region());
        assert!(run.succeeded && !run.stderr.contains("dropped out"), "{}", run.stderr);
        assert!(region.resends_heard > 0);
        assert_eq!(region.guests.iter().filter(|guest| guest.has_logged_out).count(), 4);

        let visits = run.json["visits"].as_array().unwrap();
        let visit = |id: &str| visits.iter().position(|visit| visit["id"] == id).unwrap();
        let ends = [("walker", 108.0, 100.0), ("jumper", 110.0, 110.0), ("latecomer", 95.0, 95.0)];
        for (id, x, y) in ends {
            let account = &visits[visit(id)]["account"];
            let truth = region.guests.iter().rfind(|guest| *account == guest.name).unwrap();
            assert!(truth.position.distance(Point::new(x, y)) <= 1.0, "{truth:?}");
            for (observer, ..) in ends {
                let tables = if observer == id { &["own"][..] } else { &["cs_aoi", "p2p_aoi"] };
                for table in tables {
                    let rows =
                        run.rows(visit(observer), &format!("{table},snapshot,{}", visit(id)));
                    let [_, x, y] = *rows.last().unwrap();
                    let error = truth.position.distance(Point::new(x, y));
                    assert!(error < 0.5, "{observer} has {id} {error} m out in {table}");
                }
            }
        }

        let (walker, jumper, guest) = (visit("walker"), visit("jumper"), visit("guest"));
        for table in ["cs_aoi", "p2p_aoi"] {
            assert!(run.rows(walker, &format!("{table},entered,{jumper}"))[0][0] >= 5.0);
            assert!(!run.rows(walker, &format!("{table},left,{guest}")).is_empty());
        }
        assert!(!run.rows(walker, &format!("own,moved,{walker}")).is_empty());
        assert!(!run.rows(walker, &format!("neighbourhood,snapshot,{jumper}")).is_empty());

        // The stranger is in the walker's view all along, and would spoil it if it were scored.
        assert!(!run.rows(walker, &format!("cs_aoi,snapshot,{}", Uuid::max())).is_empty());
        assert!(run.file("strangers.csv").ends_with(",'=Stranger <b>\n"));
        assert!(run.file("index.html").contains("=Stranger &lt;b&gt;"));
        for view in ["client_server", "peer_to_peer"] {
            let perfect = run.json[view]["perfect_share"].as_f64().unwrap();
            assert!(perfect > 0.5, "{}", run.json[view]);
        }
        assert!(run.file("figure-3-online.csv").lines().any(|line| line.ends_with(",3")));
        for figure in ["4a-inconsistency", "4b-inconsistent-time"] {
            let data = run.file(&format!("figure-{figure}.csv"));
            assert!(data.contains("client/server") && data.contains("peer-to-peer"), "{data}");
        }
        assert!(run.file("index.html").contains("Figure 4c"));
    }
}

#[test]
fn a_kick_a_handover_and_a_dead_region_each_end_a_client_and_are_reported() {
    let grid = Grid::start();
    let replay = under_way(&grid, 25);
    grid.region().kick(0, "No bots, please");
    grid.region().guests[1].event = Some("TeleportFinish");
    until("the second to log out", || grid.region().guests[1].has_logged_out);
    grid.region().is_dead = true;

    let run = replay.finish();
    assert!(run.succeeded, "{}", run.stderr);
    let troubles = [
        "kicked by the region: No bots, please",
        "the avatar was moved to another region",
        "the region has sent nothing over UDP for 15 s",
    ];
    for (guest, trouble) in grid.region().guests.iter().zip(troubles) {
        let warning = format!("{} dropped out: {trouble}", guest.name);
        assert!(run.stderr.contains(&warning), "{}", run.stderr);
        assert!(run.file("index.html").contains(trouble));
    }
}

#[test]
#[cfg(unix)]
fn ctrl_c_logs_everyone_out_and_reports_the_run_so_far() {
    let grid = Grid::start();
    let replay = under_way(&grid, 600);
    let signal = format!("kill -INT {}", replay.process.id());
    assert!(Command::new("sh").args(["-c", &signal]).status().unwrap().success());

    let run = replay.finish();
    assert!(!run.succeeded && run.stderr.contains("interrupted"), "{}", run.stderr);
    assert_eq!(grid.region().guests.iter().filter(|guest| guest.has_logged_out).count(), 3);
    assert_eq!(run.json["complete"], false);
    assert!(run.file("index.html").contains("stopped before its end"));
}
