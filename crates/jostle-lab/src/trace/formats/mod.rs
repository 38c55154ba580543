//! The formats that traces come in, and how each is recognised.

mod bonnmotion;
mod fixed;
mod ns2;
mod sumo;
mod waypoints;

use std::io::Read;
use std::str::FromStr;

use super::error::quoted;
use super::text::{self, Head};
use super::{ReadOptions, Trace, TraceError, table};
use bonnmotion::Dimensions;

/// A layout of trace files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// One sample a row, with any separator: the native CSV, PeTrack, UCY and the like.
    Table,
    /// The ONE simulator's external movement.
    One,
    /// The NUS Second Life traces.
    Nus,
    /// An ns-2 movement script.
    Ns2,
    /// BonnMotion waypoints, with or without heights.
    BonnMotion,
    /// BonnMotion waypoints `t x y`.
    BonnMotion2d,
    /// BonnMotion waypoints `t x y z`.
    BonnMotion3d,
    /// SUMO floating car data.
    Sumo,
}

impl Format {
    /// The names that `--format` takes.
    pub const NAMES: [(&str, Self); 9] = [
        ("csv", Self::Table),
        ("table", Self::Table),
        ("one", Self::One),
        ("nus", Self::Nus),
        ("ns2", Self::Ns2),
        ("bonnmotion", Self::BonnMotion),
        ("bonnmotion-2d", Self::BonnMotion2d),
        ("bonnmotion-3d", Self::BonnMotion3d),
        ("sumo", Self::Sumo),
    ];

    /// The flags that were given, and that mean nothing to this format's reader.
    fn unused_flags(self, options: &ReadOptions) -> impl Iterator<Item = &'static str> {
        let is_table = matches!(self, Self::Table | Self::One | Self::Nus);
        let flags = [
            ("--columns", options.columns.is_some() && self != Self::Table),
            ("--fps", options.fps.is_some() && !is_table),
            ("--time-format", options.time_format.is_some() && !is_table),
            ("--decimal-mark", options.decimal_mark.is_some() && !is_table),
        ];
        flags.into_iter().filter_map(|(flag, unused)| unused.then_some(flag))
    }

    /// A table is the default, since its reader can say best what is missing.
    fn recognise(name: &str, head: &Head, options: &ReadOptions) -> Self {
        if sumo::recognises(head) {
            Self::Sumo
        } else if ns2::recognises(head) {
            Self::Ns2
        } else if options.columns.is_some() || table::names_its_columns(head) {
            Self::Table
        } else if bonnmotion::recognises(name, head) {
            Self::BonnMotion
        } else if fixed::is_one(head) {
            Self::One
        } else if fixed::is_nus(head) {
            Self::Nus
        } else {
            Self::Table
        }
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        known.map(|&(_, format)| format).ok_or_else(|| {
            format!("the formats are {}", Self::NAMES.map(|(name, _)| name).join(", "))
        })
    }
}

pub(super) fn read(
    name: &str,
    input: impl Read,
    options: &ReadOptions,
) -> Result<Trace, TraceError> {
    let (head, text) = text::open(input)?;
    match head.content().next() {
        None if head.comments().next().is_none() => {
            return Err(TraceError::new("the file is empty"));
        }
        Some(line) if line.text.contains('\0') => {
            return Err(TraceError::new(
                "this is not text; unpack it, or export it as CSV in UTF-8 (gzip is read as it is)",
            ));
        }
        _ => {}
    }
    let format = options.format.unwrap_or_else(|| Format::recognise(name, &head, options));
    let read = match format {
        Format::Table => table::read(table::Layout::find(&head, options)?, text, options),
        Format::One => table::read(fixed::one(&head)?, text, options),
        Format::Nus => table::read(fixed::nus(&head)?, text, options),
        Format::Ns2 => ns2::read(text, options),
        Format::BonnMotion => bonnmotion::read(Dimensions::of(&head)?, text, options),
        Format::BonnMotion2d => bonnmotion::read(Dimensions::Two, text, options),
        Format::BonnMotion3d => bonnmotion::read(Dimensions::Three, text, options),
        Format::Sumo => sumo::read(text, options),
    };
    let mut trace = read.map_err(|error| match options.format {
        Some(_) if error == TraceError::no_samples() => TraceError::new(
            "there are no samples in that --format; leave it out to have it recognised",
        ),
        _ => error,
    })?;
    let unused = format.unused_flags(options);
    trace.source.warnings.extend(unused.map(|flag| format!("{flag} is unused in this format")));
    Ok(trace)
}

/// A finite number as programs write it.
fn number(what: &str, text: &str, line: u64) -> Result<f64, TraceError> {
    let value = text.trim().parse().ok().filter(|value: &f64| value.is_finite());
    value.ok_or_else(|| {
        TraceError::at(line, format!("{what} is {}, not a finite number", quoted(text)))
    })
}
