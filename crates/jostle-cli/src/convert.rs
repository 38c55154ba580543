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
    let trace = args.trace.load()?;
    if let Some(gap) = trace.max_gap_needed() {
        eprintln!("warning: read the CSV with --max-gap {gap}, or long steps will end its visits");
    }
    save(&trace, &args.output)
}

/// Writes native CSV to a file, or to standard output for `-`.
pub fn save(trace: &Trace, path: &Path) -> anyhow::Result<()> {
    let written = if path == Path::new("-") {
        trace.write_csv(io::stdout().lock())
    } else {
        File::create(path).and_then(|file| trace.write_csv(file))
    };
    match written {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.with_context(|| format!("cannot write {}", path.display())),
    }
}
