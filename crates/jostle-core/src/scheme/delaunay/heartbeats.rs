//! Heartbeats: a peer's position, and each neighbour's flanks, at one of the paper's two rates.

use std::time::Duration;

use super::table::Table;
use crate::peer::Parts;
use crate::wire::Frame;
use crate::{TICK, Time};

/// Between heartbeats while the neighbourhood is unstable.
const FAST: Duration = Duration::from_millis(200);
/// Between heartbeats while it is stable, which it is once nothing has changed for this long.
const SLOW: Duration = Duration::from_secs(1);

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

    pub(super) fn beat_if_due(&mut self, parts: &mut Parts, table: &Table) {
        let now = parts.now;
        let interval = if now - self.changed < SLOW { FAST } else { SLOW };
        // Surveys come a little early as often as a little late.
        if now - self.last < interval - TICK {
            return;
        }
        self.last = now;
        for row in table.rows() {
            let Some(link) = parts.links.to(row.node.id) else { continue };
            // One that wrongly takes this peer for a neighbour learns of better ones, and no more.
            if row.is_neighbour {
                link.send_lazily(&Frame::Heartbeat, now);
            }
            link.owe_lazily(parts.own.id(), now);
            row.flanks.iter().flatten().for_each(|flank| link.owe_lazily(flank.id, now));
        }
    }
}
