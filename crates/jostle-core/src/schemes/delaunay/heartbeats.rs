//! Heartbeats: a peer's position, and each neighbour's flanks, at one of the paper's two rates.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::table::Table;
use crate::base::{TICK, Time};
use crate::connectivity::Parts;
use crate::schemes::strategy::Actions;
use crate::wire::{Kind, Message};

/// Between heartbeats while the neighbourhood is unstable.
const FAST: Duration = Duration::from_millis(200);
/// Between heartbeats while it is stable, which it is once nothing has changed for this long.
const SLOW: Duration = Duration::from_secs(1);

/// The scheme's message of [`Kind::Scheme`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum DelaunayMessage {
    /// The sender takes the receiver for one of its neighbours.
    Heartbeat,
}

impl Message for DelaunayMessage {
    const KIND: Kind = Kind::Scheme;
}

#[derive(Debug)]
pub(super) struct Heartbeats {
    last: Time,
    changed: Time,
}

impl Default for Heartbeats {
    fn default() -> Self {
        Self { last: Time::LONG_AGO, changed: Time::LONG_AGO }
    }
}

impl Heartbeats {
    pub(super) fn unsettle(&mut self, now: Time) {
        self.changed = now;
    }

    pub(super) fn beat_if_due(&mut self, parts: &Parts, table: &Table, actions: &mut Actions) {
        let now = parts.now;
        let interval = if now - self.changed < SLOW { FAST } else { SLOW };
        // Surveys come a little early as often as a little late.
        if now - self.last < interval - TICK {
            return;
        }
        self.last = now;
        for row in table.rows() {
            let to = row.node.id;
            // One that wrongly takes this peer for a neighbour learns of better ones, and no more.
            if row.is_neighbour {
                actions.send_lazily(to, &DelaunayMessage::Heartbeat, now);
            }
            actions.enqueue_lazily(to, parts.own.id(), now);
            row.flanks.iter().flatten().for_each(|flank| actions.enqueue_lazily(to, flank.id, now));
        }
    }
}
