//! `jostle reproduce`: every table and figure of both papers, on synthetic regions.

use std::path::PathBuf;

use jostle_lab::reproduce::Reproduction;

use crate::out_dir;

#[derive(Debug, clap::Args)]
#[command(after_help = "The papers' own traces are not available, so this reproduces the method, \
not the numbers. For a trace of your own, use analyze and compare.

Examples:
  jostle reproduce --out report
  jostle reproduce --out report --duration 300")]
pub struct Args {
    /// Write the report here: index.html, and a CSV behind each plot
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Draws the regions and the network; the same seed gives the same report
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    /// Cut each region to this length, for a quick look [default: four days and an hour in all]
    #[arg(long, value_name = "S")]
    duration: Option<f64>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    anyhow::ensure!(args.duration.is_none_or(f64::is_finite), "--duration must be a number");
    out_dir::prepare(&args.out)?;
    eprintln!("running both papers on synthetic regions; in full, this takes a few minutes");
    let reproduction = Reproduction { seed: args.seed, duration: args.duration };
    out_dir::write(&args.out, &reproduction.report(|part| eprintln!("{part}"))?)
}
