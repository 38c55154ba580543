//! `jostle convert`: any trace to native CSV.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;
use jostle_lab::trace::Trace;

use crate::trace_args::TraceArgs;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The CSV file to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    trace: TraceArgs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    save(&args.trace.load()?, &args.output)
}

/// Writes native CSV to a file, or to standard output for `-`.
pub fn save(trace: &Trace, path: &Path) -> anyhow::Result<()> {
    let written = if path == Path::new("-") {
        trace.write_csv(io::stdout().lock())
    } else {
        File::create(path).and_then(|file| trace.write_csv(file))
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}
