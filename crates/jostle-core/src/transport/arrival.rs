//! What a datagram turns out to be.

use super::link::Slot;
use super::message::LinkMessage;
use super::noise::Incoming;
use super::path::Path;
use crate::base::Time;
use crate::wire::{Complaint, Payload};

/// What a datagram turned out to be.
pub(crate) enum Arrival {
    /// Nothing for the caller to act on.
    Nothing,
    /// Someone wants a link: accept or decline it.
    Incoming(Box<Incoming>),
    /// A link that this end dialled is open, and the other end answered with `payload`. The `early`
    /// datagrams overtook that answer, and can now be received.
    Answer { slot: Slot, payload: Vec<u8>, dialled: Time, early: Vec<(Path, Vec<u8>)> },
    /// A link that this end is dialling could not be read at the other.
    Complaint(Slot, Complaint),
    /// Someone says that a link which this end is dialling should try the path that this came by.
    Punch(Slot),
    /// A packet on an open link.
    Packet(Packet),
}

pub(crate) struct Packet {
    pub(crate) slot: Slot,
    pub(crate) number: u64,
    /// Whether it opened a link that the other end dialled.
    pub(crate) opened: bool,
    /// Whether it moved the link to a new path.
    pub(crate) moved: bool,
    /// What it holds for the layers that use the link.
    pub(crate) payloads: Vec<Payload>,
    /// What it says that the link cannot act on alone. That comes last, since it may end the link.
    pub(crate) control: Vec<LinkMessage>,
}
