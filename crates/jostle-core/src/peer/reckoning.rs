//! The choice of when to send a pose, apart from any peer.

use super::own::Own;
use crate::pose::Pose;
use crate::time::Clock;
use crate::wire::Record;
use crate::{Time, VisitId};

/// Turns an avatar's poses into the records that a peer would send: same threshold, same refresh.
pub struct Reckoning(Own);

impl Reckoning {
    /// An avatar that starts at `pose`. Its first record is due at once.
    pub fn new(now: Time, id: VisitId, pose: Pose) -> Self {
        Self(Own::new(now, id, pose, None))
    }

    /// Moves the avatar.
    pub fn set_pose(&mut self, now: Time, pose: Pose) {
        self.0.set_pose(now, pose);
    }

    /// Moves the avatar in one jump.
    pub fn teleport(&mut self, now: Time, pose: Pose) {
        self.0.teleport(now, pose);
    }

    /// A new record, if the last one no longer serves.
    pub fn poll_record(&mut self, now: Time) -> Option<&Record> {
        self.0.review(now, Clock::default()).map(|_| self.0.record())
    }
}
