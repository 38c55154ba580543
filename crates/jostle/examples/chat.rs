//! Joins a space, walks in a circle, and says whatever is typed.
//!
//! Start a backbone, and then two or more of these, each in a terminal of its own:
//!
//! ```text
//! cargo run -- serve --dev --listen 127.0.0.1:7400
//! cargo run --example chat -- 127.0.0.1:7400 Ada
//! ```
//!
//! `/who` lists those in view. The end of input (Ctrl-D) leaves. For a backbone without `--dev`,
//! set `JOSTLE_BACKBONE_KEY`, and `JOSTLE_TOKEN` to a token for the space `chat`.

use std::collections::HashMap;
use std::error::Error;
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use jostle::{Event, Peer, Pose, Up, VisitId};

const FRAME: Duration = Duration::from_millis(16);
/// Everyone walks the same circle, which is small enough to keep them all in view.
const RADIUS_M: f32 = 5.0;
const WALKING_SPEED_M_S: f32 = 1.4;

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match &arguments[..] {
        [address, name] => play(address, name),
        _ => Err("usage: chat ADDRESS NAME".into()),
    };
    outcome
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn play(address: &str, name: &str) -> Result<(), Box<dyn Error>> {
    let started = Instant::now();
    let mut builder = Peer::builder(address, Up::Y).space("chat").profile(name);
    if let Ok(key) = env::var("JOSTLE_BACKBONE_KEY") {
        builder = builder.backbone_key(key.parse()?);
    }
    if let Ok(token) = env::var("JOSTLE_TOKEN") {
        builder = builder.token(token);
    }
    let peer = builder.join(walk(started))?;
    let typed = read_lines();
    let mut names = HashMap::new();
    loop {
        let moved = peer.set_pose(walk(started));
        // After a refusal that fails, and an event says why.
        for event in peer.events() {
            show(event, &mut names);
        }
        moved?;
        match typed.try_recv() {
            Ok(line) if line == "/who" => list(&peer),
            Ok(line) => {
                if let Err(error) = peer.say(line) {
                    println!("* not sent: {error}");
                }
            }
            Err(TryRecvError::Empty) => {}
            Err(TryRecvError::Disconnected) => break,
        }
        thread::sleep(FRAME);
    }
    peer.leave();
    Ok(())
}

/// A point on the circle, facing along it.
fn walk(started: Instant) -> Pose {
    let angle = started.elapsed().as_secs_f32() * WALKING_SPEED_M_S / RADIUS_M;
    let (sin, cos) = (-angle / 2.0).sin_cos();
    Pose::at([RADIUS_M * angle.cos(), 0.0, RADIUS_M * angle.sin()]).rotation([0.0, sin, 0.0, cos])
}

fn show(event: Event, names: &mut HashMap<VisitId, String>) {
    match event {
        Event::Entered { id, profile, .. } => {
            println!("* {} is here", text(&profile));
            names.insert(id, text(&profile));
        }
        Event::Left { id, reason, .. } => {
            println!("* {} is gone ({reason})", names.remove(&id).unwrap_or_default());
        }
        Event::Message { from, bytes, .. } => {
            println!("{}: {}", names.get(&from).map_or("someone", String::as_str), text(&bytes));
        }
        Event::Undelivered { missed, .. } => println!("* {} did not hear that", missed.len()),
        Event::Announcement { bytes, .. } => println!("* announcement: {}", text(&bytes)),
        Event::Connection(connection) => println!("* {connection}"),
        _ => {}
    }
}

fn list(peer: &Peer) {
    for avatar in peer.nearby() {
        let [x, _, z] = avatar.position_f32();
        println!("* {} is at {x:.1}, {z:.1}", text(avatar.profile()));
    }
}

/// Other players' bytes, without the control characters by which they could steer the terminal.
fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(char::is_control, " ")
}

/// Reads standard input on another thread, so that the game loop never waits for it.
fn read_lines() -> Receiver<String> {
    let (lines, typed) = mpsc::sync_channel(1);
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).try_for_each(|line| lines.send(line))
    });
    typed
}
