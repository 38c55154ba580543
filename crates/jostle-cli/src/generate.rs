//! `jostle generate`: synthetic traces.

use std::path::PathBuf;

use jostle_lab::models::Plaza;

use crate::convert::save;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Model {
    /// The benchmark crowd: random waypoints on a square
    Plaza,
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Which crowd
    model: Model,

    /// Avatars online at any time [default: 100]
    #[arg(long, value_name = "N")]
    avatars: Option<usize>,

    /// The side of the square [default: 100]
    #[arg(long, value_name = "M")]
    side: Option<f64>,

    /// The length of the trace [default: 120]
    #[arg(long, value_name = "S")]
    duration: Option<f64>,

    /// The same seed gives the same trace
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    /// Nobody logs in or out
    #[arg(long)]
    no_churn: bool,

    /// The CSV file to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let Model::Plaza = args.model;
    let usual = Plaza::default();
    let plaza = Plaza {
        avatars: args.avatars.unwrap_or(usual.avatars),
        side: args.side.unwrap_or(usual.side),
        duration: args.duration.unwrap_or(usual.duration),
        seed: args.seed,
        churn: !args.no_churn,
    };
    let trace = plaza.try_trace()?;
    save(&trace, &args.output)?;
    eprintln!("{} (synthetic)\n{}", args.output.display(), trace.summary());
    Ok(())
}
