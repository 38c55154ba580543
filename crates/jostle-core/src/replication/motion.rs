//! The motion channel: where an entity was at one instant, and the prediction that follows from that.

use crate::base::{Stamp, Vector};

/// A straight line through space and time, as it is on the wire.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Motion {
    /// When it was true.
    pub stamp: Stamp,
    /// Ground, ground, height.
    pub position_cm: [i32; 3],
    /// Along the same axes.
    pub velocity_cm_s: [i32; 3],
    /// The height that it took off from, while it is in the air above that. Prediction stops there.
    pub floor_cm: Option<i32>,
    /// How many times it has teleported, wrapping.
    pub teleports: u8,
}

impl Motion {
    /// At rest at `position`, in metres.
    pub fn standing(stamp: Stamp, position: [f64; 3]) -> Self {
        Self { stamp, position_cm: Vector(position).to_centimetres(), ..Self::default() }
    }

    /// The predicted position `seconds` after the stamp, in metres.
    pub fn position_after(&self, seconds: f64) -> [f64; 3] {
        self.predict(seconds).0.0
    }

    /// The predicted position and velocity `seconds` after the stamp.
    pub(crate) fn predict(&self, seconds: f64) -> (Vector, Vector) {
        let mut velocity = self.velocity();
        let mut position = Vector::from_centimetres(self.position_cm) + velocity * seconds;
        if let Some(floor) = self.floor().filter(|&floor| position.height() < floor) {
            (position.0[2], velocity.0[2]) = (floor, 0.0);
        }
        (position, velocity)
    }

    /// The same for the instant `stamp`.
    pub(crate) fn predict_at(&self, stamp: Stamp) -> (Vector, Vector) {
        self.predict(stamp.seconds_since(self.stamp))
    }

    pub(crate) fn velocity(&self) -> Vector {
        Vector::from_centimetres(self.velocity_cm_s)
    }

    pub(super) fn floor(&self) -> Option<f64> {
        self.floor_cm.map(|floor| f64::from(floor) * 0.01)
    }

    pub(crate) fn is_moving(&self) -> bool {
        self.velocity_cm_s != [0; 3]
    }
}
