//! The real `nats-server`, for the tests of a federation.

use std::net::TcpListener;
use std::process::Command;

use crate::process::{Running, Server, until};
use crate::studio::Studio;

/// One or more NATS servers that form a cluster.
pub struct Cluster {
    pub studio: Studio,
    /// For clients, and for each other.
    ports: Vec<[u16; 2]>,
    pub servers: Vec<Running>,
}

impl Cluster {
    pub fn new(name: &str, size: usize) -> Self {
        let free: Vec<_> = (0..size)
            .map(|_| [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()))
            .collect();
        let ports = free
            .into_iter()
            .map(|pair| pair.map(|port| port.local_addr().unwrap().port()))
            .collect();
        let mut cluster = Self { studio: Studio::new(name), ports, servers: Vec::new() };
        cluster.start();
        cluster
    }

    pub fn start(&mut self) {
        self.start_with(&["-js", "--user", "node", "--pass", "a/b=c"]);
    }

    pub fn start_with(&mut self, flags: &[&str]) {
        let routes: Vec<String> =
            self.ports.iter().map(|[_, port]| format!("nats://127.0.0.1:{port}")).collect();
        for ([port, _], route) in self.ports.iter().zip(&routes) {
            let (mut command, name) = (Command::new("nats-server"), format!("n{port}"));
            command.args([
                "-a",
                "127.0.0.1",
                "-p",
                &port.to_string(),
                "-n",
                &name,
                "-sd",
                &self.studio.file(&name),
            ]);
            command.args(flags);
            if routes.len() > 1 {
                command.args([
                    "--cluster_name",
                    "test",
                    "--cluster",
                    route,
                    "--routes",
                    &routes.join(","),
                ]);
            }
            self.servers.push(Running::start(&mut command));
        }
        self.servers.iter().for_each(|server| _ = server.prints("Server is ready"));
    }

    pub fn port(&self) -> u16 {
        self.ports[0][0]
    }

    /// The URL of one server, or of the same again if there are too few.
    pub fn url(&self, n: usize) -> String {
        format!("nats://node:a%2Fb=c@127.0.0.1:{}", self.ports[n % self.ports.len()][0])
    }

    /// The studio's node with this number, which has a file of bans to itself.
    pub fn node(&self, n: usize) -> Server {
        let bans = self.studio.file(&format!("bans{n}.json"));
        Server::start(&[
            "serve",
            "--nats",
            &self.url(n),
            "--config",
            &self.studio.config,
            "--bans-file",
            &bans,
        ])
    }

    pub fn nodes(&self, count: usize, flags: &[&str]) -> Vec<Server> {
        (0..count)
            .map(|n| Server::start(&[&["serve", "--nats", &self.url(n)], flags].concat()))
            .collect()
    }
}

pub fn all_hear(nodes: &[Server]) {
    until("the nodes to find each other", || {
        nodes.iter().all(|node| node.metric("jostle_nodes") == nodes.len() as f64).then_some(())
    });
}
