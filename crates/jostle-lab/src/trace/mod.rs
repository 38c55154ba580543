//! Recordings of who was where, and when.
//!
//! A reader turns a file into samples; [`Trace`] cuts them into [`Visit`]s.
//!
//! ```
//! use jostle_lab::trace::{ReadOptions, Trace};
//!
//! let samples = [(0.0, [0.0, 0.0, 0.0]), (2.0, [4.0, 0.0, 0.0])];
//! let samples = samples.map(|(t, position)| (t, "ada".to_owned(), position));
//! let trace = Trace::from_samples(samples, &ReadOptions::default())?;
//! assert_eq!(trace.visits()[0].position(0.5), [1.0, 0.0, 0.0]);
//! # Ok::<(), jostle_lab::trace::TraceError>(())
//! ```

mod clock;
mod collector;
mod error;
mod formats;
mod ids;
pub mod limits;
mod options;
mod population;
mod summary;
mod table;
mod text;
mod visit;
mod write;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub use clock::Clock;
pub use error::TraceError;
pub use formats::Format;
pub use options::ReadOptions;
pub use summary::{Source, Summary};
pub use visit::{Sample, Visit};

use collector::Collector;

/// The visits of a crowd. It holds at least one sample, and never depends on the order of rows.
#[derive(Debug, Clone)]
pub struct Trace {
    source: Source,
    names: Vec<String>,
    /// The first `runnable` have two samples or more; the rest have one.
    visits: Vec<Visit>,
    runnable: usize,
    clock: Clock,
    bounds: limits::Bounds,
}

impl Trace {
    /// Reads a file in any [`Format`], gzipped or not. The path `-` is standard input.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self, TraceError> {
        if path == Path::new("-") {
            return Self::from_reader("standard input", io::stdin().lock(), options);
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| TraceError::new(error).in_file(&name))?;
        Self::from_reader(&name, file, options)
    }

    /// Like [`read`](Self::read), from any stream. Errors call it `name`.
    pub fn from_reader(
        name: &str,
        input: impl Read,
        options: &ReadOptions,
    ) -> Result<Self, TraceError> {
        options.check()?;
        formats::read(name, input, options).map_err(|error| error.in_file(name))
    }

    /// Builds a trace from `(seconds, id, [x, y, z])`, in any order.
    pub fn from_samples(
        samples: impl IntoIterator<Item = (f64, String, [f64; 3])>,
        options: &ReadOptions,
    ) -> Result<Self, TraceError> {
        options.check()?;
        let mut collector = Collector::scaled(options.scale);
        for (line, (t, id, position)) in (1..).zip(samples) {
            collector.push(line, &id, Sample { t, position })?;
        }
        let mut trace = collector.finish(Source::new("generated", "t,id,x,y"), options)?;
        if trace.has_heights() {
            trace.source.columns += ",z";
        }
        Ok(trace)
    }

    /// The visits that can be run, those with two samples or more, by start and then by avatar.
    pub fn visits(&self) -> &[Visit] {
        &self.visits[..self.runnable]
    }

    /// [`visits`](Self::visits), followed by those that have a single sample.
    pub fn all_visits(&self) -> &[Visit] {
        &self.visits
    }

    /// The id that the trace gives to an avatar.
    ///
    /// # Panics
    /// If `avatar` is not below [`avatars`](Self::avatars).
    pub fn name(&self, avatar: usize) -> &str {
        &self.names[avatar]
    }

    /// How many distinct ids there are, with or without a visit that can be run.
    pub fn avatars(&self) -> usize {
        self.names.len()
    }

    /// The time of the first sample, in seconds.
    pub fn start(&self) -> f64 {
        self.bounds.start
    }

    /// The time of the last sample, in seconds.
    pub fn end(&self) -> f64 {
        self.bounds.end
    }

    /// The lowest and the highest corner of the box around all samples.
    pub fn extent(&self) -> ([f64; 3], [f64; 3]) {
        (self.bounds.low, self.bounds.high)
    }

    /// How the trace was sampled.
    pub fn clock(&self) -> Clock {
        self.clock
    }

    /// What was understood, for the user to check. Takes time linear in the samples.
    pub fn summary(&self) -> Summary {
        Summary::of(self)
    }
}

/// Times are compared in whole microseconds, so that `0.1 + 0.2` is the instant `0.3`.
pub(crate) fn micros(seconds: f64) -> i64 {
    // The cast truncates. `round` is a library call on baseline x86, and this runs many times a row.
    (seconds * 1e6 + 0.5_f64.copysign(seconds)) as i64
}

/// The inverse of [`micros`].
pub(crate) fn seconds(micros: i64) -> f64 {
    micros as f64 / 1e6
}
