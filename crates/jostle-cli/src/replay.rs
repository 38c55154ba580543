//! `jostle replay`: a trace, played by peers on real sockets.

use std::io::Write;

use jostle_lab::replay::{News, Punctuality, Venue, replay};
use jostle_lab::run::{Scheme, Script};
use serde::Serialize;

use crate::run_args::{OutputArgs, Progress, RunArgs};
use crate::trace_args::TraceArgs;

/// Chooses the visits that `--crash` ends: the same as in a simulation with the default seed.
const CRASH_SEED: u64 = 1;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  jostle replay plaza.csv
  jostle replay station.csv --busiest 60 --json
  jostle replay plaza.csv --backbone 127.0.0.1:7400")]
pub struct Args {
    /// How peers meet, and how state travels
    #[arg(long, value_name = "NAME", default_value_t)]
    scheme: Scheme,

    /// Use a running backbone; if repeated, visits take the addresses in turn [default: its own]
    #[arg(long, value_name = "ADDRESS")]
    backbone: Vec<String>,

    #[command(flatten)]
    trace: TraceArgs,

    #[command(flatten)]
    run: RunArgs,

    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Serialize)]
struct Parameters<'a> {
    backbone: &'a [String],
    #[serde(flatten)]
    punctuality: Punctuality,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    args.scheme.real()?;
    let trace = args.trace.load()?;
    let script = Script::new(&trace, &args.run.settings(&trace, args.scheme)?, CRASH_SEED)?;
    let venue = Venue::open(&args.backbone, script.settings())?;
    let mut views = args.output.prepare(&args.trace)?;
    let views = views.as_mut().map(|file| file as &mut dyn Write);
    let progress = Progress::new(&script);
    let (outcome, punctuality) = replay(&script, &venue, views, |news| match news {
        News::Reached(at) => progress.reach(at),
        News::Warning(warning) => progress.warn(warning),
    })?;
    if let Some(warning) = punctuality.warning() {
        progress.warn(&warning);
    }
    drop(progress);
    let title = format!("{} on {}, on real sockets", args.scheme, args.trace.name());
    args.output.finish(
        (&title, &trace),
        &outcome,
        &Parameters { backbone: &args.backbone, punctuality },
    )
}
