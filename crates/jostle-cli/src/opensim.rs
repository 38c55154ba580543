//! `jostle opensim replay`: a trace, played by clients that are in a region and in the overlay.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use jostle_core::base::Point;
use jostle_lab::replay::Venue;
use jostle_lab::report::Report;
use jostle_lab::run::{Scheme, Script};
use jostle_lab::trace::Trace;
use jostle_opensim::grid::{Account, Grid};
use jostle_opensim::replay::{News, Outcome, Plan, Site, replay};
use serde::Serialize;

use crate::run_args::{self, Progress, RunArgs};
use crate::trace_args::TraceArgs;
use crate::{interrupt, out_dir};

/// A script draws only crashes from its seed, and no visit crashes here.
const UNUSED_SEED: u64 = 0;

const EXAMPLE: &str = "Example:
  jostle opensim replay resort.csv --to 300 --login-uri http://127.0.0.1:9000/ \\
      --accounts accounts.txt --out resort";

#[derive(Debug, clap::Subcommand)]
#[command(after_help = EXAMPLE)]
pub enum Command {
    /// Play a trace in a region with one client per visit, and score both views of each
    Replay(Args),
}

#[derive(Debug, clap::Args)]
#[command(
    mut_arg("crash", |crash| crash.hide(true)),
    after_help = EXAMPLE
)]
pub struct Args {
    /// The grid's login service
    #[arg(long, value_name = "URL")]
    login_uri: String,

    /// A file with a line `First Last password` for each avatar that is online at once
    #[arg(long, value_name = "FILE")]
    accounts: PathBuf,

    /// Write the report here, and each client's tables under tables/
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// The region to play in [default: where the first account last was]
    #[arg(long, value_name = "NAME")]
    region: Option<String>,

    /// The region's side, in metres
    #[arg(long, value_name = "M", default_value_t = 256)]
    region_size: u32,

    /// Move the trace by so many metres east and north
    #[arg(long, value_name = "X,Y", default_value = "0,0", value_parser = point, allow_hyphen_values = true)]
    offset: Point,

    /// How peers meet, and how state travels
    #[arg(long, value_name = "NAME", default_value_t)]
    scheme: Scheme,

    /// Use a running backbone; if repeated, visits take the addresses in turn [default: its own]
    #[arg(long, value_name = "ADDRESS")]
    backbone: Vec<String>,

    /// Print one JSON object on standard output, and nothing else there
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    trace: TraceArgs,

    #[command(flatten)]
    run: RunArgs,
}

#[derive(Serialize)]
struct Parameters<'a> {
    login_uri: &'a str,
    region_size: u32,
    offset: [f64; 2],
    backbone: &'a [String],
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    parameters: Parameters<'a>,
    #[serde(flatten)]
    outcome: &'a Outcome,
}

pub fn run(Command::Replay(args): &Command) -> anyhow::Result<()> {
    args.scheme.real()?;
    let (grid, accounts) = (Grid::new(&args.login_uri)?, Account::read_all(&args.accounts)?);
    let trace = args.trace.reading.load_positions(&args.trace.trace)?;
    let script = Script::new(&trace, &args.run.settings(&trace, args.scheme)?, UNUSED_SEED)?;
    let site = Site { region: args.region.clone(), side: args.region_size, offset: args.offset };
    let plan = Plan::new(&script, site, accounts)?;
    anyhow::ensure!(
        !args.out.join("index.html").exists(),
        "{} holds an earlier run, whose logs this one would overwrite as it goes; name another --out",
        args.out.display()
    );
    out_dir::prepare(&args.out)?;
    let venue = Venue::open(&args.backbone, script.settings())?;

    let (interrupted, progress) = (interrupt::watch()?, Progress::new(&script));
    progress.say("logging in those who are online at the start");
    let outcome = replay(&plan, grid, &venue, &args.out.join("tables"), |news| {
        match news {
            News::Gathering => {}
            News::Reached(at) => progress.reach(at),
            News::Warning(warning) => progress.warn(warning),
        }
        if interrupted.try_recv().is_err() {
            return ControlFlow::Continue(());
        }
        progress.say("logging everyone out");
        ControlFlow::Break(())
    })?;
    if let Some(warning) = outcome.punctuality.warning() {
        progress.warn(&warning);
    }
    drop(progress);

    args.finish(&trace, &outcome)?;
    anyhow::ensure!(outcome.complete, "interrupted; the report covers the run so far");
    Ok(())
}

impl Args {
    fn finish(&self, trace: &Trace, outcome: &Outcome) -> anyhow::Result<()> {
        let parameters = Parameters {
            login_uri: &self.login_uri,
            region_size: self.region_size,
            offset: [self.offset.x, self.offset.y],
            backbone: &self.backbone,
        };
        let title = format!("Client/server against {} on {}", self.scheme, self.trace.name());
        let mut report = Report::new(&title);
        report.paragraph(run_args::NUMBERING);
        outcome.append_to_report(&mut report);
        run_args::append_inputs(&mut report, trace, &outcome.settings, &parameters)?;
        out_dir::write(&self.out, &report)?;

        let text = match self.json {
            true => serde_json::to_string_pretty(&Json { parameters, outcome })?,
            false => outcome.to_string(),
        };
        Ok(writeln!(io::stdout(), "{text}")?)
    }
}

fn point(text: &str) -> Result<Point, &'static str> {
    let metres = |text: &str| text.trim().parse().ok().filter(|value: &f64| value.is_finite());
    let point = text.split_once(',').and_then(|(x, y)| Some(Point::new(metres(x)?, metres(y)?)));
    point.ok_or("expected two numbers, such as 20,-5.5")
}
