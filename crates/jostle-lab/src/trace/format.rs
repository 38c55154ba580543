//! The formats that traces come in.

use std::str::FromStr;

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
