//! `jostle load`: peers that do nothing but report, to find out what a backbone holds.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::ensure;
use jostle::{Connection, Peer, Pose, Up};
use serde::Serialize;

use crate::interrupt;

/// Logins a second: half of what a backbone takes unless it is told otherwise.
const LOGIN_RATE: f64 = 1000.0;
/// How long the last login has to succeed.
const SETTLING: Duration = Duration::from_secs(3);
/// Beyond the default view distance and its margins, so that each peer is on a rim, and alone.
const SPACING_M: f64 = 50.0;
/// A step that no prediction forgives.
const STEP_M: f64 = 0.5;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "The backbone must be one with --dev. Watch its CPU, its memory and /metrics meanwhile.

Examples:
  jostle load --backbone 127.0.0.1:7400 --peers 5000
  jostle load --backbone 127.0.0.1:7401 --backbone 127.0.0.1:7402 --rate 10 --json"
)]
pub struct Args {
    /// The backbone; if repeated, peers take the addresses in turn
    #[arg(long, value_name = "ADDRESS", required = true)]
    backbone: Vec<String>,

    /// How many peers; each takes a UDP socket
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=25_000))]
    peers: u32,

    /// Position reports a second from each
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=20))]
    rate: u32,

    /// Seconds to measure for, once everyone has logged in
    #[arg(long, value_name = "S", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    duration: u32,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Outcome {
    peers: usize,
    /// Those that were logged in at the end.
    connected: usize,
    /// Poses handed to the peers. Fewer than was asked for means that this machine fell behind.
    poses_per_s: f64,
    /// In and out of the backbone, as counted at the peers.
    backbone_bytes_per_s: f64,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    // If the limit cannot be raised, the crowd may fit anyway; if not, a join says so.
    let _ = rlimit::increase_nofile_limit(2 * u64::from(args.peers) + 256);
    let (interrupted, columns) = (interrupt::watch()?, args.peers.isqrt());
    let pose = |n: u32, step: u32| {
        let x = f64::from(n % columns) * SPACING_M + f64::from(step % 2) * STEP_M;
        Pose::at([x, f64::from(n / columns) * SPACING_M, 0.0]).velocity([0.0; 3])
    };
    let join = |(n, address)| {
        thread::sleep(Duration::from_secs_f64(1.0 / LOGIN_RATE));
        Peer::builder(address, Up::Z).space("load").join(pose(n, 0))
    };
    let peers: Vec<Peer> =
        (0..args.peers).zip(args.backbone.iter().cycle()).map(join).collect::<Result<_, _>>()?;
    thread::sleep(SETTLING);
    let connected =
        || peers.iter().filter(|peer| peer.connection() == Connection::Connected).count();
    ensure!(connected() > 0, "{}", peers[0].connection());

    let bytes = || -> u64 {
        peers
            .iter()
            .map(Peer::traffic)
            .map(|it| it.bytes_to_backbone() + it.bytes_from_backbone())
            .sum()
    };
    let (before, started, mut poses) = (bytes(), Instant::now(), 0_u32);
    while started.elapsed().as_secs() < args.duration.into() && interrupted.try_recv().is_err() {
        let due = Duration::from_secs(poses.into()) / (args.peers * args.rate);
        thread::sleep(due.saturating_sub(started.elapsed()));
        let n = poses % args.peers;
        // One that was refused is left out of `connected`.
        let _ = peers[n as usize].set_pose(pose(n, 1 + poses / args.peers));
        poses = poses.wrapping_add(1);
    }
    let seconds = started.elapsed().as_secs_f64();
    let outcome = Outcome {
        peers: peers.len(),
        connected: connected(),
        poses_per_s: f64::from(poses) / seconds,
        backbone_bytes_per_s: (bytes() - before) as f64 / seconds,
    };
    peers.iter().for_each(Peer::leave);
    match args.json {
        true => println!("{}", serde_json::to_string(&outcome)?),
        false => println!(
            "{} of {} peers connected; {:.0} poses a second; the backbone moved {:.1} kB/s",
            outcome.connected,
            outcome.peers,
            outcome.poses_per_s,
            outcome.backbone_bytes_per_s / 1000.0
        ),
    }
    Ok(())
}
