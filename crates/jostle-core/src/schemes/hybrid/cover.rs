//! When a peer stops reporting to the backbone, and when it starts again.

use std::time::Duration;

use super::ring::Site;
use crate::base::{Condition, Point, Time};
use crate::connectivity::Parts;

/// Cover is judged on positions about this old, in seconds, so the cell must fit with room to spare.
const DELAY_S: f64 = 0.3;
/// Cover counts once it has lasted this long, so that a peer on the rim does not flap.
const DWELL: Duration = Duration::from_millis(400);

#[derive(Debug, Default)]
pub(super) struct Cover {
    /// Since when the condition has held without a break.
    since: Option<Time>,
    covered: bool,
}

impl Cover {
    pub(super) fn is_covered(&self) -> bool {
        self.covered
    }

    /// Applies HyperVerse's sufficient condition to the links that are alive.
    pub(super) fn review(&mut self, parts: &Parts, sites: &[Site]) {
        let guards: Vec<Point> = sites.iter().map(|site| site.point).collect();
        let own_velocity = parts.own.record().motion.velocity().ground();
        let velocities = sites
            .iter()
            .filter_map(|site| parts.view.get(site.id))
            .map(|known| known.record.motion.velocity());
        let speed =
            velocities.map(|velocity| velocity.ground().distance(own_velocity)).fold(0.0, f64::max);

        let radius = parts.view.range.view / 2.0 - speed * DELAY_S;
        let holds = Condition::Sufficient.holds(parts.view.centre.now, &guards, radius);
        self.since = holds.then(|| self.since.unwrap_or(parts.now));
        self.covered = self.since.is_some_and(|since| parts.now - since >= DWELL);
    }
}
