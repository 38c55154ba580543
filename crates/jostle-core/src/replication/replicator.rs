//! Replication's place on a link.

use std::time::Duration;

use super::decoder::Decoder;
use super::sender::{Records, Sender};
use crate::base::{Time, VisitId};
use crate::transport::{Feed, LinkTable};
use crate::wire::Urgency;

/// An endpoint's links, each of which replicates entities both ways.
pub(crate) type Links = LinkTable<Replicator>;

/// The two directions of one link.
#[derive(Debug, Default)]
pub(crate) struct Replicator {
    pub(crate) sender: Sender,
    pub(crate) decoder: Decoder,
}

impl Feed for Replicator {
    type Source<'a> = dyn Records + 'a;

    fn wake(&self) -> Time {
        self.sender.wake()
    }

    fn review(&mut self, now: Time, peer: VisitId, latency: Duration, records: &dyn Records) {
        self.sender.review(now, peer, latency, records);
    }

    fn demand(&self) -> Option<usize> {
        self.sender.demand()
    }

    fn write(
        &mut self,
        now: Time,
        number: u64,
        packet: &mut Vec<u8>,
        room: usize,
    ) -> Option<Urgency> {
        self.sender.write(now, number, packet, room)
    }

    fn settle(&mut self, now: Time, number: u64, delivered: bool) {
        self.sender.settle(now, number, delivered);
    }
}
