//! Bans in a federation.

use std::thread;
use std::time::Duration;

use crate::cluster::{Cluster, all_hear};
use crate::operating::{admin, meet};
use crate::process::{Server, until};
use crate::studio::ADMIN_TOKEN;

pub fn banned(node: &Server) -> Vec<String> {
    let bans = admin(node, "GET /admin/bans", "");
    let names =
        bans["bans"].as_array().unwrap().iter().map(|ban| ban.get("user").unwrap_or(&ban["visit"]));
    names.map(|name| name.as_str().unwrap().into()).collect()
}

fn share_a_ban(nodes: &[Server; 2]) {
    all_hear(nodes);
    until("JetStream to take a ban", || {
        (nodes[0].request("POST /admin/bans", ADMIN_TOKEN, r#"{"user":"troll"}"#).0 == 200)
            .then_some(())
    });
    until("the other node to have it", || (banned(&nodes[1]) == ["troll"]).then_some(()));
}

#[test]
#[ignore = "needs NATS"]
fn lifting_an_old_ban_holds_even_on_a_node_that_was_away() {
    let cluster = Cluster::new("pardon", 1);
    let old = r#"{"version":1,"bans":[{"user":"troll","reason":"","issued_ms":1700000000000}]}"#;
    (0..3).for_each(|n| _ = cluster.studio.write(&format!("bans{n}.json"), old));
    let mut nodes = vec![cluster.node(0), cluster.node(1)];
    all_hear(&nodes);
    admin(&nodes[0], "DELETE /admin/bans?user=troll", "");
    nodes.push(cluster.node(2));
    let is_lifted = || nodes.iter().all(|node| banned(node).is_empty());
    until("the pardon", || is_lifted().then_some(()));
    thread::sleep(Duration::from_secs(3));
    assert!(is_lifted());
    meet(
        &cluster.studio.join(&nodes[1], "ada", 0.0),
        &cluster.studio.join(&nodes[2], "troll", 1.0),
    );
}

#[test]
#[ignore = "needs NATS"]
fn a_ban_that_cannot_be_shared_says_so_and_is_shared_later() {
    let mut cluster = Cluster::new("no-jetstream", 1);
    let nodes = [0, 1].map(|n| cluster.node(n));
    all_hear(&nodes);
    cluster.servers.clear();
    cluster.start_with(&["--user", "node", "--pass", "a/b=c"]);
    until("a word in /healthz", || nodes[0].get("/healthz").contains("JetStream").then_some(()));
    let (status, answer) = nodes[0].request("POST /admin/bans", ADMIN_TOKEN, r#"{"user":"troll"}"#);
    assert_eq!(status, 503, "{answer}");

    cluster.servers.clear();
    cluster.start();
    until("the ban to be shared", || (banned(&nodes[1]) == ["troll"]).then_some(()));
    until("health", || (nodes[0].get("/healthz") == "ok\n").then_some(()));
}

#[test]
#[ignore = "needs NATS"]
fn an_account_with_the_permissions_in_the_manual_is_enough() {
    let manual = include_str!("../../../../docs/federation.md");
    let permissions = manual.split("```hocon").nth(1).unwrap().split("```").next().unwrap();
    let mut cluster = Cluster::new("permissions", 1);
    let user =
        format!("authorization {{ users = [{{\nuser: node\npassword: \"a/b=c\"{permissions}}}] }}");
    let file = cluster.studio.write("nats.conf", &user);
    cluster.servers.clear();
    cluster.start_with(&["-js", "-c", &file]);
    let nodes = [0, 1].map(|n| cluster.node(n));
    share_a_ban(&nodes);
    meet(&cluster.studio.join(&nodes[0], "ada", 0.0), &cluster.studio.join(&nodes[1], "bo", 1.0));
    admin(&nodes[0], "GET /admin/roster", "");
    assert!(!cluster.servers[0].lines().iter().any(|line| line.contains("Violation")));
}

#[test]
#[ignore = "needs NATS"]
fn a_cluster_of_two_shares_bans() {
    let cluster = Cluster::new("two-servers", 2);
    share_a_ban(&[0, 1].map(|n| cluster.node(n)));
}

#[test]
#[ignore = "needs NATS"]
fn a_kick_at_one_node_does_not_lift_a_ban_that_it_has_yet_to_hear_of() {
    let mut cluster = Cluster::new("kick-and-ban", 1);
    let nodes = [0, 1].map(|n| cluster.node(n));
    all_hear(&nodes);
    cluster.servers.clear();
    for (node, request) in nodes.iter().zip(["POST /admin/bans", "POST /admin/kick"]) {
        assert_eq!(node.request(request, ADMIN_TOKEN, r#"{"user":"troll"}"#).0, 503);
    }
    cluster.start();
    let is_banned = || nodes.iter().all(|node| banned(node) == ["troll"]);
    until("the ban to be shared", || is_banned().then_some(()));
    thread::sleep(Duration::from_secs(2));
    assert!(is_banned());
}
