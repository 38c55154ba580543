//! The arguments of every command that reads a trace.

use std::path::{Path, PathBuf};

use jostle_lab::trace::{ReadOptions, Trace};

/// One trace, and how to read it.
#[derive(Debug, clap::Args)]
pub struct TraceArgs {
    /// The trace: CSV with columns t,id,x,y and optionally z
    #[arg(value_name = "TRACE")]
    pub trace: PathBuf,

    #[command(flatten)]
    pub reading: ReadArgs,
}

impl TraceArgs {
    /// Reads the trace, and says on standard error what was understood.
    pub fn load(&self) -> anyhow::Result<Trace> {
        self.reading.load(&self.trace)
    }
}

/// How to read a trace, for commands that take several or none.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Reading the trace")]
pub struct ReadArgs {
    /// A step faster than this, in m/s, is a jump
    #[arg(long, value_name = "M/S", default_value_t = ReadOptions::DEFAULT_TELEPORT_SPEED)]
    teleport_speed: f64,

    /// A longer gap between samples ends a visit [default: 1.5 intervals on a regular clock]
    #[arg(long, value_name = "S")]
    max_gap: Option<f64>,
}

impl ReadArgs {
    /// Reads the trace at `path`, and says on standard error what was understood.
    pub fn load(&self, path: &Path) -> anyhow::Result<Trace> {
        let options = ReadOptions {
            teleport_speed: self.teleport_speed,
            max_gap: self.max_gap,
        };
        let trace = Trace::read(path, &options)?;
        eprintln!("{}\n{}", path.display(), trace.summary());
        Ok(trace)
    }
}
