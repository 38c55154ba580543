//! Hides the step between an old prediction and a new record.

use crate::Time;
use crate::pose::Rotation;
use crate::wire::Record;

/// A correction is spread over this long: enough to look like a swerve, and no lag to speak of.
const BLEND_S: f64 = 0.15;

/// How what was on show differed from the latest record when that arrived.
#[derive(Debug, Clone, Copy)]
pub(super) struct Smoothing {
    since: Time,
    offset: [f32; 3],
    rotation: Rotation,
}

impl Smoothing {
    /// Shows `record` as it is: for an avatar that has just appeared or teleported.
    pub(super) fn none(now: Time, record: &Record) -> Self {
        Self { since: now, offset: [0.0; 3], rotation: record.rotation }
    }

    /// Starts from what is on show of `old`, which predicts `from`, towards a record that says `to`.
    pub(super) fn redirect(&self, now: Time, old: &Record, from: [f64; 3], to: [f64; 3]) -> Self {
        let shown = self.position(now, from);
        let offset = std::array::from_fn(|axis| (shown[axis] - to[axis]) as f32);
        let rotation = match self.rotation == old.rotation {
            true => old.rotation,
            false => Rotation::pack(self.rotation(now, old.rotation)),
        };
        Self { since: now, offset, rotation }
    }

    pub(super) fn position(&self, now: Time, predicted: [f64; 3]) -> [f64; 3] {
        let left = 1.0 - self.progress(now);
        std::array::from_fn(|axis| predicted[axis] + f64::from(self.offset[axis]) * left)
    }

    pub(super) fn rotation(&self, now: Time, latest: Rotation) -> [f32; 4] {
        self.rotation.towards(latest, self.progress(now) as f32)
    }

    fn progress(&self, now: Time) -> f64 {
        (now.seconds_since(self.since) / BLEND_S).clamp(0.0, 1.0)
    }
}
