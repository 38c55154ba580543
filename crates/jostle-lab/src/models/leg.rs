//! The unit of all movement: a straight trip, and the pause after it.

pub(super) struct Leg {
    pub from: [f64; 2],
    pub to: [f64; 2],
    pub start: f64,
    /// Equal to `start` for a teleport.
    pub arrival: f64,
    pub end: f64,
}

impl Leg {
    /// The position at `t`, to the centimetre, which is all that a pose keeps.
    pub fn position(&self, t: f64) -> [f64; 3] {
        let share =
            if t < self.arrival { (t - self.start) / (self.arrival - self.start) } else { 1.0 };
        let along = |i: usize| self.from[i] + share * (self.to[i] - self.from[i]);
        [along(0), along(1), 0.0].map(|metres| (metres * 100.0).round() / 100.0)
    }
}

pub(super) fn distance(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}
