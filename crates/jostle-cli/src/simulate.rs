//! `jostle simulate`: a trace, played by peers on a simulated network.

use std::io::Write;
use std::time::Duration;

use jostle_lab::run::{Scheme, Script};
use jostle_lab::sim::{Fault, FaultKind, Nat, Network, Simulation, Uplink};
use serde::Serialize;

use crate::run_args::{OutputArgs, Progress, RunArgs};
use crate::trace_args::TraceArgs;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  jostle simulate plaza.csv
  jostle simulate plaza.csv --scheme server --json
  jostle simulate station.csv --busiest 120 --loss 0.05 --crash 0.5
  jostle simulate plaza.csv --nat typical --udp-blocked 0.1")]
pub struct Args {
    /// How peers meet, and how state travels
    #[arg(long, value_name = "NAME", default_value_t)]
    scheme: Scheme,

    /// The same seed gives the same bytes
    #[arg(long, value_name = "N", default_value_t = Simulation::default().seed)]
    seed: u64,

    #[command(flatten)]
    trace: TraceArgs,

    #[command(flatten)]
    run: RunArgs,

    #[command(flatten)]
    network: NetworkArgs,

    #[command(flatten)]
    output: OutputArgs,
}

/// The simulated network.
#[derive(Debug, clap::Args, Serialize)]
#[command(next_help_heading = "The network")]
pub struct NetworkArgs {
    /// One-way delay in ms, drawn for each pair of hosts
    #[arg(long, value_name = "LO-HI", default_value = "20-80", value_parser = span)]
    latency: (f64, f64),

    /// Each datagram takes up to this much longer
    #[arg(long, value_name = "MS", default_value_t = Network::default().jitter)]
    jitter: f64,

    /// Share of datagrams that are lost
    #[arg(long, value_name = "P", default_value_t = Network::default().loss)]
    loss: f64,

    /// The peers' routers; `typical` is a model: 25% open, 60% port-restricted, 15% symmetric
    #[arg(long, value_name = "open|typical", default_value = "open", value_parser = nat)]
    nat: Nat,

    /// Share of peers that reach nothing but the backbone
    #[arg(long, value_name = "SHARE", default_value_t = Network::default().udp_blocked)]
    udp_blocked: f64,

    /// Share of peers that run in a browser: WebRTC links, at most 16, and a WebSocket
    #[arg(long, value_name = "SHARE", default_value_t = Network::default().browsers)]
    browsers: f64,

    /// Each peer's line, which the peer is not told. It queues up to 200 ms, then drops; downlinks
    /// are ten times as fast. `typical` is a model: 20% have 1 Mbit/s, 30% have 5 and 50% have 20
    #[arg(long, value_name = "unlimited|typical|KBPS", default_value = "unlimited")]
    uplink: Uplink,

    /// The backbone dies, then restarts with only its key; in the trace's own time
    #[arg(long, value_name = "FROM-TO", value_parser = span)]
    backbone_down: Option<(f64, f64)>,

    /// Use the real cryptography, not a null one of the same sizes
    #[arg(long)]
    encrypt: bool,
}

impl NetworkArgs {
    fn has_obstacles(&self) -> bool {
        self.nat != Nat::Open
            || self.udp_blocked > 0.0
            || self.browsers > 0.0
            || self.uplink != Uplink::Unlimited
            || self.backbone_down.is_some()
    }

    /// The simulation of `script` on this network.
    pub fn simulation(&self, script: &Script, seed: u64) -> Simulation {
        let start = script.trace_time(Duration::ZERO);
        let since_start =
            |t: f64| Duration::try_from_secs_f64((t - start).max(0.0)).unwrap_or(Duration::MAX);
        let outage = |(from, to)| Fault {
            during: since_start(from)..since_start(to),
            kind: FaultKind::BackboneDown,
        };
        Simulation {
            seed,
            network: Network {
                latency: self.latency,
                jitter: self.jitter,
                loss: self.loss,
                nat: self.nat,
                udp_blocked: self.udp_blocked,
                browsers: self.browsers,
                uplink: self.uplink,
            },
            faults: self.backbone_down.map(outage).into_iter().collect(),
            encrypt: self.encrypt,
            nodes: 1,
        }
    }
}

#[derive(Serialize)]
struct Parameters<'a> {
    #[serde(flatten)]
    simulation: &'a Simulation,
    backbone_down: Option<(f64, f64)>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let trace = args.trace.load()?;
    let script = Script::new(&trace, &args.run.settings(&trace, args.scheme)?, args.seed)?;
    let simulation = args.network.simulation(&script, args.seed);
    let (first, last) = (script.trace_time(Duration::ZERO), script.trace_time(script.length()));
    anyhow::ensure!(
        args.network.backbone_down.is_none_or(|(from, to)| from < last && to > first),
        "--backbone-down lies outside the run, which is from {first} to {last} in the trace's own time"
    );
    if args.scheme == Scheme::Ideal && args.network.has_obstacles() {
        eprintln!(
            "warning: the scheme ideal meets no NATs, firewalls, browsers, slow lines or outages"
        );
    }
    let mut views = args.output.prepare(&args.trace)?;
    let views = views.as_mut().map(|file| file as &mut dyn Write);
    let progress = Progress::new(&script);
    let outcome = simulation.watch(&script, views, |world| progress.reach(world.now()))?;
    drop(progress);
    let title = format!("{} on {}, simulated", args.scheme, args.trace.name());
    args.output.finish(
        (&title, &trace),
        &outcome,
        &Parameters { simulation: &simulation, backbone_down: args.network.backbone_down },
    )
}

fn nat(name: &str) -> Result<Nat, &'static str> {
    match name {
        "open" => Ok(Nat::Open),
        "typical" => Ok(Nat::Typical),
        _ => Err("give open or typical"),
    }
}

/// Two numbers joined by a dash, or one that stands for both.
fn span(text: &str) -> Result<(f64, f64), String> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    match (low.trim().parse::<f64>(), high.trim().parse::<f64>()) {
        (Ok(low), Ok(high)) if low <= high => Ok((low, high)),
        _ => {
            Err("give two numbers with a dash between them, the lower first, such as 20-80".into())
        }
    }
}
