//! Copies of the chat example, each in a network namespace, behind real NATs. `nat.sh` builds those.

use std::path::Path;
use std::process::Command;

use crate::process::{Running, json, until};
use crate::studio::Studio;

const JOSTLE: &str = env!("CARGO_BIN_EXE_jostle");
const IPV4: &str = "wss://198.18.0.1:7400";
const IPV6: &str = "wss://[2001:db8::1]:7400";

struct Internet {
    keeper: Running,
    studio: Studio,
}

impl Internet {
    fn new(name: &str) -> Self {
        let mut unshare = Command::new("unshare");
        let keeper = Running::start(unshare.args([
            "--map-root-user",
            "--net",
            "--mount",
            "sh",
            "-c",
            include_str!("nat.sh"),
        ]));
        keeper.prints("ready");
        Self { keeper, studio: Studio::with_tls(name, &["198.18.0.1", "2001:db8::1"]) }
    }

    /// A command that runs in the internet's own namespace.
    fn enter(&self) -> Command {
        let mut command = Command::new("nsenter");
        command.args(["--user", "--net", "--mount", "--preserve-credentials", "--target"]);
        command.arg(self.keeper.process.id().to_string());
        command
            .env("SSL_CERT_FILE", self.studio.file("certificate.pem"))
            .env("JOSTLE_CONFIG", &self.studio.config);
        command
    }

    fn backbone(&self) -> Running {
        let backbone =
            Running::start(self.enter().args([JOSTLE, "serve", "--listen", "[::]:7400"]));
        backbone.prints("listening");
        backbone
    }

    /// The user, and the name, are the machine's.
    fn chat(&self, machine: &str, backbone: &str) -> Running {
        let mut command = self.enter();
        command
            .args(["ip", "netns", "exec", machine])
            .arg(Path::new(JOSTLE).with_file_name("examples/chat"));
        command
            .env("JOSTLE_BACKBONE_KEY", &self.studio.key)
            .env("JOSTLE_TOKEN", self.studio.token(&[machine, "--space", "chat"]));
        Running::start(command.args([backbone, machine]))
    }

    /// Whether each of the two says that the other's poses come over a direct link.
    fn is_direct(&self, a: &str, b: &str) -> bool {
        let why = json(
            &self
                .enter()
                .args([JOSTLE, "why", a, b, "--backbone", IPV4, "--json"])
                .output()
                .unwrap(),
        );
        ["a", "b"].iter().all(|side| {
            why[side]["account"]
                .as_str()
                .is_some_and(|account| account.contains("over a direct link"))
        })
    }

    /// Starts a peer on each machine, and waits until all have seen and heard each other.
    fn gather(&self, machines: &[(&str, &str)]) -> Vec<Running> {
        let mut chats: Vec<Running> =
            machines.iter().map(|(machine, backbone)| self.chat(machine, backbone)).collect();
        let all_print = |chats: &[Running], suffix: &str| {
            for (chat, (own, _)) in chats.iter().zip(machines) {
                machines
                    .iter()
                    .filter(|(other, _)| other != own)
                    .for_each(|(other, _)| _ = chat.prints(&format!("{other}{suffix}")));
            }
        };
        all_print(&chats, " is here");
        chats.iter_mut().for_each(|chat| chat.types("hello"));
        all_print(&chats, ": hello");
        chats
    }
}

#[test]
#[ignore = "needs namespaces and nftables"]
fn everyone_sees_everyone_whatever_they_are_behind() {
    let internet = Internet::new("nat-all");
    let _backbone = internet.backbone();
    let machines = ["blocked", "symmetric", "preserving", "desk1", "desk2", "open"]
        .map(|machine| (machine, IPV4));
    let chats = internet.gather(&[&machines[..], &[("six1", IPV6), ("six2", IPV6)]].concat());
    std::thread::sleep(std::time::Duration::from_secs(5));
    for chat in chats {
        assert!(chat.lines().iter().all(|line| !line.contains("is gone")), "{:#?}", chat.lines());
    }
}

/// A crowd links only some of its pairs, so each pair is tried alone.
#[test]
#[ignore = "needs namespaces and nftables"]
fn the_pairs_that_can_link_directly_do() {
    let internet = Internet::new("nat-pairs");
    for (a, b, backbone, possible) in [
        ("open", "preserving", IPV4, true),
        ("symmetric", "open", IPV4, true),
        ("preserving", "desk1", IPV4, true),
        ("desk1", "desk2", IPV4, true),
        ("six1", "six2", IPV6, true),
        ("symmetric", "preserving", IPV4, false),
        ("open", "blocked", IPV4, false),
    ] {
        let _backbone = internet.backbone();
        let _chats = internet.gather(&[(a, backbone), (b, backbone)]);
        until(&format!("{a} and {b} to link"), || {
            (internet.is_direct(a, b) == possible).then_some(())
        });
    }
}
