//! Dead reckoning. A region reports an avatar when its velocity changes, and seldom otherwise.

use std::time::Duration;

use jostle_core::base::Point;

/// A region also reports a walker every few metres, so after this long it has stalled or died.
const LONGEST_RECKONING: Duration = Duration::from_secs(10);

/// Where an avatar is and how it moves: metres from the region's south-west corner, with z up.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Motion {
    /// East, north and up.
    pub position: [f64; 3],
    /// In metres a second.
    pub velocity: [f64; 3],
    /// Which way it faces, in radians anticlockwise from east.
    pub heading: f32,
}

impl Motion {
    /// An avatar that stands at `position`.
    pub fn at_rest(position: [f64; 3]) -> Self {
        Self { position, ..Self::default() }
    }

    /// The same avatar a while later, if nothing has changed.
    pub fn after(self, elapsed: Duration) -> Self {
        let seconds = elapsed.min(LONGEST_RECKONING).as_secs_f64();
        let position = std::array::from_fn(|i| self.position[i] + seconds * self.velocity[i]);
        Self { position, ..self }
    }

    /// The point on the ground below it.
    pub fn ground(self) -> Point {
        Point::below(self.position)
    }

    /// Its heading as a quaternion, `[x, y, z, w]`.
    pub fn rotation(self) -> [f32; 4] {
        let (sin, cos) = (self.heading / 2.0).sin_cos();
        [0.0, 0.0, sin, cos]
    }
}
