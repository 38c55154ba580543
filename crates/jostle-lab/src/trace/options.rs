//! What the user may say about a trace.

use super::TraceError;

/// How to read a trace. Each field is the command-line flag of the same name.
#[derive(Debug, Clone, PartialEq)]
pub struct ReadOptions {
    /// A step faster than this on the ground plane, in m/s, is a jump.
    pub teleport_speed: f64,
    /// A longer gap, in seconds, ends a visit. By default 1.5 intervals if the clock is regular,
    /// and no limit if it is not.
    pub max_gap: Option<f64>,
}

impl ReadOptions {
    /// Faster than any avatar flies, or a car drives in town.
    pub const DEFAULT_TELEPORT_SPEED: f64 = 50.0;

    pub(super) fn check(&self) -> Result<(), TraceError> {
        let flags = [
            ("--teleport-speed", Some(self.teleport_speed)),
            ("--max-gap", self.max_gap),
        ];
        for (flag, value) in flags {
            if let Some(value) = value.filter(|value| value.is_nan() || *value <= 0.0) {
                return Err(TraceError::new(format!(
                    "{flag} is {value}; it must be above 0"
                )));
            }
        }
        Ok(())
    }
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            teleport_speed: Self::DEFAULT_TELEPORT_SPEED,
            max_gap: None,
        }
    }
}
