//! A whole pose in a trace's terms, and its angles as a quaternion.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

/// Where an avatar is, where it looks and what it is doing, at one instant of a trace.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct TracePose<'a> {
    /// Metres: x and y on the ground, z up.
    pub position: [f64; 3],
    /// Radians anticlockwise from +x.
    pub yaw: f64,
    /// Radians above the horizon.
    pub pitch: f64,
    /// The game's own text.
    pub state: &'a str,
}

impl TracePose<'_> {
    /// The quaternion `[x, y, z, w]` that turns +x to where the avatar looks: by the yaw about +z,
    /// and then upwards by the pitch.
    pub fn rotation(&self) -> [f32; 4] {
        let (yaw_sin, yaw_cos) = (self.yaw / 2.0).sin_cos();
        let (pitch_sin, pitch_cos) = (self.pitch / 2.0).sin_cos();
        [yaw_sin * pitch_sin, -yaw_cos * pitch_sin, yaw_sin * pitch_cos, yaw_cos * pitch_cos]
            .map(|component| component as f32)
    }
}

/// The yaw in a [`TracePose::rotation`], from -π to π. It is read off the avatar's left side, which
/// stays level even when it looks straight up.
pub(crate) fn yaw_of(rotation: [f32; 4]) -> f64 {
    let [x, y, z, w] = rotation.map(f64::from);
    (2.0 * (z * w - x * y)).atan2(w * w - x * x + y * y - z * z)
}

/// The turn from one angle to another by the shorter way round, from -π to π.
pub(crate) fn shorter_turn(from: f64, to: f64) -> f64 {
    (to % TAU - from % TAU + PI).rem_euclid(TAU) - PI
}

/// What a sample has beside its position. It is stored apart, and only by traces that have it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Posture {
    pub yaw: f64,
    pub pitch: f64,
    pub state: Arc<str>,
}

impl Posture {
    /// Keeps the angles and the state of `pose`. A state that is the same as in `previous` shares
    /// its memory.
    pub fn of(pose: &TracePose, previous: Option<&Self>) -> Self {
        let same = previous.map(|previous| &previous.state).filter(|state| ***state == *pose.state);
        let state = same.map_or_else(|| pose.state.into(), Arc::clone);
        Self { yaw: pose.yaw + 0.0, pitch: pose.pitch + 0.0, state }
    }
}
