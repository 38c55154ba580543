//! The arguments of every command that reads a trace.

use std::path::{Path, PathBuf};

use jostle_lab::trace::{Format, ReadOptions, Trace};

/// One trace, and how to read it.
#[derive(Debug, clap::Args)]
pub struct TraceArgs {
    /// CSV with columns t,id,x,y, or another known format; may be gzipped; - is standard input
    #[arg(value_name = "TRACE")]
    pub trace: PathBuf,

    #[command(flatten)]
    pub reading: ReadArgs,
}

impl TraceArgs {
    /// What a report calls the trace.
    pub fn name(&self) -> String {
        match self.trace.file_name() {
            Some(name) if name != "-" => name.to_string_lossy().into_owned(),
            _ => "standard input".to_owned(),
        }
    }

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

    /// csv, one, nus, ns2, bonnmotion, bonnmotion-2d, bonnmotion-3d or sumo [default: recognised]
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,

    /// A table's columns in order, such as frame,id,x,y,z,yaw_deg,pitch,state; _ skips one
    #[arg(long, value_name = "LIST")]
    columns: Option<String>,

    /// Frames per second, where times are frames
    #[arg(long, value_name = "N")]
    fps: Option<f64>,

    /// Metres per unit of length, such as 0.01 for centimetres
    #[arg(long, value_name = "M")]
    scale: Option<f64>,

    /// How a table's times are written, in strftime's notation: '%d/%m/%Y %H:%M:%S', or '%M:%S%.f'
    #[arg(long, value_name = "PATTERN")]
    time_format: Option<String>,

    /// . or , for a table whose numbers all look like 1,234
    #[arg(long, value_name = "MARK")]
    decimal_mark: Option<char>,
}

impl ReadArgs {
    /// Reads the trace at `path`, and says on standard error what was understood.
    pub fn load(&self, path: &Path) -> anyhow::Result<Trace> {
        load(path, &self.options())
    }

    /// The same without `yaw`, `pitch` and `state`, so that nothing in those columns is refused.
    pub fn load_positions(&self, path: &Path) -> anyhow::Result<Trace> {
        load(path, &ReadOptions { positions_only: true, ..self.options() })
    }

    fn options(&self) -> ReadOptions {
        ReadOptions {
            teleport_speed: self.teleport_speed,
            max_gap: self.max_gap,
            format: self.format,
            columns: self.columns.clone(),
            fps: self.fps,
            scale: self.scale,
            time_format: self.time_format.clone(),
            decimal_mark: self.decimal_mark,
            positions_only: false,
        }
    }
}

fn load(path: &Path, options: &ReadOptions) -> anyhow::Result<Trace> {
    let trace = Trace::read(path, options)?;
    let name = if path == Path::new("-") { Path::new("standard input") } else { path };
    eprintln!("{}\n{}", name.display(), trace.summary());
    Ok(trace)
}
