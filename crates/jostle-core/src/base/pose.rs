//! An avatar's pose as a game gives it, and its rounding for the wire.

use std::f32::consts::FRAC_1_SQRT_2;

use serde::Deserialize;

/// The most bytes of a game's own state in one pose.
pub const MAX_STATE: usize = 64;
/// How far from the origin a position may be, along each axis: room for UTM coordinates.
pub const MAX_COORDINATE_M: f64 = 1e7;
/// The highest speed along each axis that the wire carries; anything faster is clamped.
pub const MAX_SPEED_M_S: f64 = 1000.0;

const NO_ROTATION: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

/// Where an avatar is and what it is doing. The first two axes are the ground.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Pose {
    /// In metres.
    pub position: [f64; 3],
    /// In metres a second; derived from successive positions if not given.
    pub velocity: Option<[f64; 3]>,
    /// A quaternion, `[x, y, z, w]`. Jostle carries it without interpreting its axes.
    pub rotation: [f32; 4],
    /// The game's own bytes, at most [`MAX_STATE`].
    pub state: Vec<u8>,
}

/// Why a pose was not accepted.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub enum PoseError {
    /// The named part holds a NaN or an infinity.
    #[error("the pose's {0} is NaN or infinite")]
    NotFinite(&'static str),
    /// A coordinate is beyond [`MAX_COORDINATE_M`].
    #[error("the coordinate {0} m is farther from the origin than {MAX_COORDINATE_M} m")]
    TooFar(f64),
    /// The quaternion has no length.
    #[error("the pose's rotation is all zeros; no rotation is [0, 0, 0, 1]")]
    NoRotation,
    /// The state is longer than [`MAX_STATE`].
    #[error("the pose's state has {0} bytes; the limit is {MAX_STATE}")]
    StateTooLong(usize),
}

impl Pose {
    /// A pose at `position`, with no rotation or state.
    pub fn at(position: [f64; 3]) -> Self {
        Self { position, velocity: None, rotation: NO_ROTATION, state: Vec::new() }
    }

    /// Checks that the pose can go on the wire.
    pub fn check(&self) -> Result<(), PoseError> {
        let finite = |vector: &[f64; 3]| vector.iter().all(|value| value.is_finite());
        if !finite(&self.position) {
            Err(PoseError::NotFinite("position"))
        } else if !self.velocity.iter().all(finite) {
            Err(PoseError::NotFinite("velocity"))
        } else if !dot(self.rotation, self.rotation).is_finite() {
            Err(PoseError::NotFinite("rotation"))
        } else if !dot(self.rotation, self.rotation).is_normal() {
            Err(PoseError::NoRotation)
        } else if let Some(&far) = self.position.iter().find(|x| x.abs() > MAX_COORDINATE_M) {
            Err(PoseError::TooFar(far))
        } else if self.state.len() > MAX_STATE {
            Err(PoseError::StateTooLong(self.state.len()))
        } else {
            Ok(())
        }
    }
}

/// A rotation in 32 bits, good to a quarter of a degree: which of the quaternion's components is
/// largest, and the other three as signed 10-bit numbers. Zero is no rotation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rotation(pub(crate) u32);

impl Rotation {
    const STEPS: f32 = 511.0 / FRAC_1_SQRT_2;

    /// Rounds a quaternion, which need not be of unit length.
    pub fn pack(quaternion: [f32; 4]) -> Self {
        let unit = normalised(quaternion);
        let largest = (0..4).max_by(|&a, &b| unit[a].abs().total_cmp(&unit[b].abs())).unwrap_or(3);
        let rounded = |i: usize| (unit[i] * unit[largest].signum() * Self::STEPS).round() as i32;
        let others = (0..4).filter(|&i| i != largest);
        Self(others.fold(3 - largest as u32, |bits, i| bits << 10 | rounded(i) as u32 & 0x3ff))
    }

    /// The unit quaternion.
    pub fn unpack(self) -> [f32; 4] {
        if self.0 == 0 {
            return NO_ROTATION;
        }
        let largest = 3 - (self.0 >> 30) as usize;
        let mut quaternion = [0.0; 4];
        for (field, i) in (0..4).filter(|&i| i != largest).enumerate() {
            quaternion[i] = ((self.0 << (2 + 10 * field)) as i32 >> 22) as f32 / Self::STEPS;
        }
        quaternion[largest] = (1.0 - dot(quaternion, quaternion)).max(0.0).sqrt();
        normalised(quaternion)
    }

    /// The angle between two rotations, in radians.
    pub(crate) fn angle_to(self, other: Self) -> f32 {
        if self == other {
            return 0.0;
        }
        2.0 * dot(self.unpack(), other.unpack()).abs().min(1.0).acos()
    }

    /// The rotation a `share` of the way to `other`, by the shorter way round.
    pub(crate) fn towards(self, other: Self, share: f32) -> [f32; 4] {
        let (from, to) = (self.unpack(), other.unpack());
        if self == other {
            return to;
        }
        let weight = (1.0 - share) * dot(from, to).signum();
        normalised(std::array::from_fn(|i| from[i] * weight + to[i] * share))
    }
}

fn dot(a: [f32; 4], b: [f32; 4]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn normalised(quaternion: [f32; 4]) -> [f32; 4] {
    let length = dot(quaternion, quaternion).sqrt();
    quaternion.map(|component| component / length)
}
