//! The avatar in the overlay: a peer that is told whatever the region says of the avatar.

use std::time::{Duration, Instant};

use jostle::{JoinError, Peer, PeerBuilder, Pose, PoseError};
use jostle_core::base::Point;

use super::{Roster, Rows};
use crate::motion::Motion;

/// A correction larger than this is a teleport: no walker strays so far from its prediction.
const JUMP_M: f64 = 3.0;

/// Dropping it says goodbye.
pub struct OverlayPeer {
    pub peer: Peer,
    pub joined: Instant,
    /// What the peer was last told, and when.
    copied: (Motion, Instant),
}

impl OverlayPeer {
    pub fn join(now: Instant, own: Motion, peer_builder: PeerBuilder) -> Result<Self, JoinError> {
        Ok(Self { peer: peer_builder.join(pose(own))?, joined: now, copied: (own, now) })
    }

    pub fn copy(&mut self, now: Instant, own: Motion) -> Result<(), PoseError> {
        let (before, then) = std::mem::replace(&mut self.copied, (own, now));
        let outcome = match before.after(now - then).ground().distance(own.ground()) > JUMP_M {
            true => self.peer.teleport(pose(own)),
            false => self.peer.set_pose(pose(own)),
        };
        // A peer that the backbone has turned away shows nobody, and is scored so.
        outcome.or_else(|error| if error == PoseError::Over { Ok(()) } else { Err(error) })
    }

    /// The P2P-AoI table.
    pub fn aoi(&self, roster: &Roster) -> Rows {
        let rows = self.peer.nearby().into_iter().filter_map(|avatar| {
            Some((roster.peer(avatar.id())?, Some(Point::below(avatar.position()))))
        });
        rows.collect()
    }

    /// The neighbourhood table, and how far behind the peer's thread is.
    pub fn neighbourhood(&self, roster: &Roster) -> (Rows, Duration) {
        let diagnostics = self.peer.diagnostics();
        let links = diagnostics.links().iter().filter(|link| link.is_open() && link.is_neighbour());
        let rows = links.filter_map(|link| Some((roster.peer(link.peer())?, None)));
        (rows.collect(), diagnostics.lag())
    }
}

fn pose(motion: Motion) -> Pose {
    Pose::at(motion.position).velocity(motion.velocity).rotation(motion.rotation())
}
