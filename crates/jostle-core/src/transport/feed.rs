//! A link's source of data that goes out of date, and so is written anew for each packet.

use std::time::Duration;

use crate::base::{Time, VisitId};
use crate::wire::Urgency;

/// What a link pulls its [`Kind::Updates`](crate::wire::Kind) payloads from.
pub(crate) trait Feed: Default {
    /// Where it finds what to say.
    type Source<'a>: ?Sized;

    /// When it next wants to be reviewed.
    fn wake(&self) -> Time;

    /// Works out what is worth sending to `peer`, who is `latency` away.
    fn review(&mut self, now: Time, peer: VisitId, latency: Duration, source: &Self::Source<'_>);

    /// The room that its first item takes, if the review found something that is worth a packet.
    fn demand(&self) -> Option<usize>;

    /// Appends up to `room` bytes to the packet with this `number`. If it did, says how soon that
    /// should be acknowledged.
    fn write(
        &mut self,
        now: Time,
        number: u64,
        packet: &mut Vec<u8>,
        room: usize,
    ) -> Option<Urgency>;

    /// A packet that it wrote to has been `delivered`, or given up for lost.
    fn settle(&mut self, now: Time, number: u64, delivered: bool);
}
