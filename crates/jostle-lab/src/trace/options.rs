//! What the user may say about a trace.

use super::{Format, TraceError};

/// How to read a trace. Each field but the last is the command-line flag of the same name.
#[derive(Debug, Clone, PartialEq)]
pub struct ReadOptions {
    /// A step faster than this on the ground plane, in m/s, is a jump.
    pub teleport_speed: f64,
    /// A longer gap, in seconds, ends a visit. By default 1.5 intervals if the clock is regular,
    /// and no limit if it is not.
    pub max_gap: Option<f64>,
    /// The format, instead of recognising it.
    pub format: Option<Format>,
    /// A table's columns in order, such as `frame,id,_,x,y`, instead of those it names.
    pub columns: Option<String>,
    /// Frames per second, instead of the rate that the file gives.
    pub fps: Option<f64>,
    /// Metres per unit of length, instead of the unit that the file gives.
    pub scale: Option<f64>,
    /// A `strptime` pattern for a table's times, such as `%d/%m/%Y %H:%M:%S`.
    pub time_format: Option<String>,
    /// A table's decimal mark, `.` or `,`, for when all its numbers look like `1,234`.
    pub decimal_mark: Option<char>,
    /// Skips the columns `yaw`, `pitch` and `state`, whatever they hold.
    pub positions_only: bool,
}

impl ReadOptions {
    /// Faster than any avatar flies, or a car drives in town.
    pub const DEFAULT_TELEPORT_SPEED: f64 = 50.0;

    pub(super) fn check(&self) -> Result<(), TraceError> {
        let flags = [
            ("--teleport-speed", Some(self.teleport_speed), f64::INFINITY),
            ("--max-gap", self.max_gap, f64::INFINITY),
            ("--fps", self.fps, f64::MAX),
            ("--scale", self.scale, f64::MAX),
        ];
        for (flag, value, most) in flags {
            if let Some(value) = value.filter(|&value| !(value > 0.0 && value <= most)) {
                let cause = format!("{flag} is {value}; it must be a number above 0");
                return Err(TraceError::new(cause));
            }
        }
        match self.decimal_mark {
            None | Some('.' | ',') => Ok(()),
            Some(other) => {
                Err(TraceError::new(format!("--decimal-mark is {other:?}; it must be '.' or ','")))
            }
        }
    }
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            teleport_speed: Self::DEFAULT_TELEPORT_SPEED,
            max_gap: None,
            format: None,
            columns: None,
            fps: None,
            scale: None,
            time_format: None,
            decimal_mark: None,
            positions_only: false,
        }
    }
}
