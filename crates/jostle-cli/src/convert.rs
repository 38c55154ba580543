//! `jostle convert`: any trace to native CSV.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use flate2::Compression;
use flate2::write::GzEncoder;
use jostle_lab::trace::Trace;

use crate::trace_args::TraceArgs;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  jostle convert cars.fcd.xml.gz -o cars.csv
  jostle convert walkers.txt --columns frame,id,x,y --fps 25 -o walkers.csv")]
pub struct Args {
    /// The CSV file to write, gzipped if it ends in .gz, or - for standard output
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
    let (out, name): (Box<dyn Write>, _) = match path == Path::new("-") {
        true => (Box::new(io::stdout().lock()), "to standard output".to_owned()),
        false => (create(path)?, path.display().to_string()),
    };
    match trace.write_csv(out) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.with_context(|| format!("cannot write {name}")),
    }
}

/// Creates a file for a CSV, gzipped if its name ends in `.gz`.
pub fn create(path: &Path) -> anyhow::Result<Box<dyn Write>> {
    let file = File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(match path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
        true => Box::new(GzEncoder::new(file, Compression::default())),
        false => Box::new(BufWriter::new(file)),
    })
}
