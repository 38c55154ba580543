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

use self::heartbeats::Heartbeats;
use self::table::Table;
use super::Strategy;
use super::seeker::Seeker;
use crate::haste::Haste;
use crate::link::{Ended, Slot};
use crate::peer::{Entry, Learned, Parts};
use crate::wire::{Frame, Record, Seek};
use crate::{Time, VisitId};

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

    fn plan(&mut self, parts: &mut Parts) {
        self.unsettled = false;
        if self.table.plan(parts) {
            self.heartbeats.unsettle(parts.now);
        }
    }

    /// Nothing announces that a flood no longer reaches this peer, so silence has to.
    fn expire_view(&self, parts: &mut Parts) {
        let patience = self.update_interval + OVERDUE;
        let silent = parts.view.iter().filter(|(_, known)| {
            !known.linked && !known.lapsed && parts.now - known.heard > patience
        });
        for entry in silent.map(|(entry, _)| entry).collect::<Vec<Entry>>() {
            parts.view[entry].lapsed = true;
        }
    }

    fn rendezvous(&mut self, parts: &mut Parts) {
        let due = self.next_rendezvous.get_or_insert(parts.now + RENDEZVOUS);
        if parts.now >= *due && self.table.is_topmost() {
            *due = parts.now + RENDEZVOUS;
            parts.uplink.enter(parts.now, &mut parts.links, &parts.own);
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

    fn published(&mut self, parts: &mut Parts, haste: Haste) {
        match haste {
            // A teleport concerns the neighbours that were left behind.
            Haste::Urgent => parts.tell_links(haste),
            Haste::Within(_) => flood::start(parts),
        }
    }

    fn surveyed(&mut self, parts: &mut Parts) {
        self.expire_view(parts);
        self.plan(parts);
        self.table.drop_other_links(parts);
        self.heartbeats.beat_if_due(parts, &self.table);
        self.rendezvous(parts);
    }

    fn tick(&mut self, parts: &mut Parts) {
        if self.unsettled {
            self.plan(parts);
        }
    }

    fn make_room(&mut self, parts: &mut Parts, _needed: bool) -> bool {
        parts.links.count() < parts.max_links
    }

    fn link_opened(&mut self, parts: &mut Parts, slot: Slot) {
        self.table.note_needed_by(parts.now, parts.links[slot].peer());
        self.heartbeats.unsettle(parts.now);
        self.unsettled = true;
    }

    fn link_ended(&mut self, _parts: &mut Parts, _ended: Ended) {
        self.unsettled = true;
    }

    fn learned(&mut self, parts: &mut Parts, learned: Learned, via: VisitId) {
        if let Learned::News(entry, haste) = learned {
            flood::forward(parts, &self.table, entry, via);
            self.unsettled |= haste == Haste::Urgent;
        }
    }

    fn teleported(&mut self, parts: &mut Parts) {
        parts.uplink.enter(parts.now, &mut parts.links, &parts.own);
    }

    fn seek(&mut self, parts: &mut Parts, seek: Seek) -> Option<(Record, VisitId)> {
        let seeker = Seeker::of(parts, seek)?;
        (!seeker.walk_on(parts)).then(|| seeker.greet(parts))
    }

    fn handle_frame(&mut self, parts: &mut Parts, slot: Slot, frame: Frame) {
        if frame == Frame::Heartbeat {
            self.table.note_needed_by(parts.now, parts.links[slot].peer());
        }
    }
}
