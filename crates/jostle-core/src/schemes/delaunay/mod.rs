//! The scheme of Varvello, Ferrari, Biersack and Diot: nobody reports, and each update is flooded
//! over the Delaunay triangulation.
//!
//! - `table` is the neighbourhood table, and keeps the links in step with it.
//! - `heartbeats` tells the neighbours what repairs the triangulation.
//! - `flood` forwards updates by compass routing.

mod flood;
mod heartbeats;
mod table;

use std::time::Duration;

pub use self::heartbeats::DelaunayMessage;
use self::heartbeats::Heartbeats;
use self::table::Table;
use super::seeker::Seeker;
use super::strategy::{Action, Actions, SchemeEvent, Strategy};
use crate::base::Time;
use crate::connectivity::Parts;
use crate::replication::{Change, Learned};

/// An avatar is taken out of view when its updates are overdue by this much.
const OVERDUE: Duration = Duration::from_secs(1);
/// How often the topmost peer of an overlay asks for entry peers, which finds any other overlay.
const RENDEZVOUS: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct Delaunay {
    update_interval: Duration,
    table: Table,
    heartbeats: Heartbeats,
    /// Whether a link has opened or ended, or an avatar has come or gone, since the last plan.
    unsettled: bool,
    next_rendezvous: Option<Time>,
}

impl Delaunay {
    pub(super) fn new(updates_per_second: u32) -> Self {
        Self {
            update_interval: Duration::from_secs(1) / updates_per_second,
            table: Table::default(),
            heartbeats: Heartbeats::default(),
            unsettled: false,
            next_rendezvous: None,
        }
    }

    fn plan(&mut self, parts: &Parts, actions: &mut Actions) {
        self.unsettled = false;
        if self.table.plan(parts, actions) {
            self.heartbeats.unsettle(parts.now);
        }
    }

    /// Nothing announces that a flood no longer reaches this peer, so silence has to.
    fn expire_view(&self, parts: &Parts, actions: &mut Actions) {
        let idle_timeout = self.update_interval + OVERDUE;
        let silent = parts.view.iter().filter(|(_, known)| {
            !known.linked && !known.lapsed && parts.now - known.heard > idle_timeout
        });
        silent.for_each(|(entry, _)| actions.push(Action::Lapse(entry)));
    }

    fn rendezvous(&mut self, parts: &Parts, actions: &mut Actions) {
        let due = self.next_rendezvous.get_or_insert(parts.now + RENDEZVOUS);
        if parts.now >= *due && self.table.is_topmost() {
            *due = parts.now + RENDEZVOUS;
            actions.push(Action::Enter);
        }
    }
}

impl Strategy for Delaunay {
    fn link_cap(&self, asked: usize) -> usize {
        asked
    }

    fn is_reporting(&self) -> bool {
        false
    }

    fn update_interval(&self) -> Option<Duration> {
        Some(self.update_interval)
    }

    fn handle(&mut self, parts: &Parts, event: SchemeEvent, actions: &mut Actions) {
        match event {
            SchemeEvent::Tick if self.unsettled => self.plan(parts, actions),
            SchemeEvent::Surveyed => {
                self.expire_view(parts, actions);
                self.plan(parts, actions);
                self.table.drop_other_links(parts, actions);
                self.heartbeats.beat_if_due(parts, &self.table, actions);
                self.rendezvous(parts, actions);
            }
            // A teleport concerns the neighbours that were left behind.
            SchemeEvent::Published(Change::Event) => actions.notify_links(parts, Change::Event),
            SchemeEvent::Published(_) => flood::start(parts, actions),
            SchemeEvent::Teleported => actions.push(Action::Enter),
            SchemeEvent::Learned(Learned::News(entry, change), via) => {
                flood::forward(parts, &self.table, entry, via, actions);
                self.unsettled |= change == Change::Event;
            }
            SchemeEvent::LinkOpened(slot) => {
                self.table.note_needed_by(parts.now, parts.links[slot].peer());
                self.heartbeats.unsettle(parts.now);
                self.unsettled = true;
            }
            SchemeEvent::LinkEnded(_) => self.unsettled = true,
            SchemeEvent::Seek(seek) => {
                if let Some(seeker) =
                    Seeker::of(parts, *seek).filter(|seeker| !seeker.walk_on(parts, actions))
                {
                    seeker.greet(actions);
                }
            }
            SchemeEvent::Message(slot, payload)
                if payload.read() == Some(DelaunayMessage::Heartbeat) =>
            {
                self.table.note_needed_by(parts.now, parts.links[slot].peer());
            }
            _ => {}
        }
    }
}
