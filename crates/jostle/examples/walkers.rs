//! Company for a browser: native peers that walk in circles, and answer whoever speaks.
//!
//! ```text
//! cargo run -p jostle --features webrtc --example walkers -- 127.0.0.1:7400 20
//! ```
//!
//! Four times a second it prints a line of JSON for each walker: whom it sees and where, and its links.

use std::error::Error;
use std::f64::consts::TAU;
use std::time::{Duration, UNIX_EPOCH};
use std::{env, thread};

use jostle::{Event, Peer, Up};

const FRAME: Duration = Duration::from_millis(50);
const FRAMES_PER_REPORT: usize = 5;

/// Circles of 3 to 12 m around the origin, at a walk, every other one clockwise. They go by the
/// system's clock, so that a test can tell where each truly is.
fn position(walker: usize, count: usize) -> [f64; 3] {
    let seconds = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let radius = 3.0 + 9.0 * (walker as f64 / count as f64).sqrt();
    let speed = if walker.is_multiple_of(2) { 1.0 } else { -1.0 };
    let angle = walker as f64 * 0.382 * TAU + speed * seconds / radius;
    [radius * angle.cos(), 0.0, radius * angle.sin()]
}

fn report(walker: usize, peer: &Peer) {
    let sees =
        peer.nearby().into_iter().map(|seen| format!("\"{}\":{:.2?}", seen.id(), seen.position()));
    let sees = sees.collect::<Vec<_>>().join(",");
    let channels = peer.diagnostics().links().iter().filter(|link| link.is_webrtc()).count();
    let (id, listeners) = (peer.id(), peer.standing().listeners().unwrap_or(0));
    println!(
        r#"{{"walker":{walker},"id":"{id}","webrtcLinks":{channels},"listeners":{listeners},"sees":{{{sees}}}}}"#
    );
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [address, count, flags @ ..] = &arguments[..] else {
        return Err("usage: walkers ADDRESS COUNT [--no-carry] [--space=NAME]".into());
    };
    let carry = !flags.iter().any(|flag| flag == "--no-carry");
    let space = flags.iter().find_map(|flag| flag.strip_prefix("--space=")).unwrap_or("default");
    let count: usize = count.parse()?;
    let join = |walker| {
        let builder = Peer::builder(address, Up::Y).profile(format!("Walker {walker}"));
        builder.space(space).carry(carry).join(position(walker, count))
    };
    let peers = (0..count).map(join).collect::<Result<Vec<_>, _>>()?;
    for frame in 0.. {
        for (walker, peer) in peers.iter().enumerate() {
            peer.set_pose(position(walker, count))?;
            for event in peer.events() {
                // An answer that is over the limit on messages is simply not given.
                if let Event::Message { from, bytes, direct: false, .. } = event {
                    let _ = peer
                        .send(from, format!("I heard: {:.100}", String::from_utf8_lossy(&bytes)));
                }
            }
            if frame % FRAMES_PER_REPORT == 0 {
                report(walker, peer);
            }
        }
        thread::sleep(FRAME);
    }
    Ok(())
}
