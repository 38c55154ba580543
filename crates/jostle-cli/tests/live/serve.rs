//! `jostle serve`.

use crate::process::{Server, error_of};

#[test]
fn without_dev_it_says_that_it_needs_it() {
    assert!(error_of(&["serve", "--listen", "127.0.0.1:0"]).contains("--dev"));
}

#[test]
fn a_taken_port_is_named() {
    let first = Server::start(&["serve", "--dev"]);
    for command in [&["serve", "--dev"][..], &["demo"]] {
        let error = error_of(&[command, &["--listen", &first.address]].concat());
        assert!(error.contains(&first.address) && error.contains("taken"), "{error}");
    }
}

#[test]
#[cfg(unix)]
fn ctrl_c_and_sigterm_end_it_cleanly() {
    for signal in ["INT", "TERM"] {
        let mut server = Server::start(&["serve", "--dev"]);
        assert_eq!(server.get("/healthz"), "ok\n");
        let kill = format!("kill -{signal} {}", server.process.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(server.process.wait().unwrap().code(), Some(0));
    }
}
