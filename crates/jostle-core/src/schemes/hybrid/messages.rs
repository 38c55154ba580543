//! What the two ends of a link say to each other in `hybrid`.

use serde::{Deserialize, Serialize};

use crate::base::{Purpose, VisitId};
use crate::replication::Record;
use crate::wire::{Kind, Message};

/// A message of [`Kind::Scheme`], in `hybrid`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum HybridMessage {
    /// What the sender keeps the link for.
    Wants(Wants),
    /// Whether a carrier takes the listener that `asked`. A refusal after a grant is a handover.
    Answer { asked: u32, granted: bool },
    /// From a standby, or the backbone: what it has heard, for the listener to check its carrier against.
    Samples(Box<Samples>),
    /// To the backbone, from a listener that has no standby: asks for samples to check this carrier against.
    Check(VisitId),
}

impl Message for HybridMessage {
    const KIND: Kind = Kind::Scheme;

    fn purpose(&self) -> Purpose {
        Purpose::Adverts
    }
}

/// What one end keeps a link for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wants {
    /// The highest holds.
    pub serial: u32,
    /// Whether the two are to hear of each other directly.
    pub near: bool,
    /// What it asks of the other, if that is a carrier.
    pub request: Option<Request>,
    /// The serial at which the request last changed. Each one is served from the start.
    pub asked: u32,
}

impl Wants {
    /// What a newcomer's handshake stands for.
    pub(super) const OF_NEWCOMER: Self =
        Self { serial: 1, near: false, request: Some(Request::Listen), asked: 1 };

    /// Whether it asks for other avatars than the receiver's own.
    pub(super) fn is_for_others(&self) -> bool {
        matches!(self.request, Some(Request::Listen | Request::Exchange))
    }
}

/// What a carrier is asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request {
    /// To be ready to take over, and meanwhile to send samples.
    Standby,
    /// To send the asker its view, and to pass its updates on.
    Listen,
    /// By another carrier: to send it the updates of its listeners.
    Exchange,
}

/// Two avatars, as a standby has heard of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Samples {
    /// The listener itself, which it hears of only through that listener's carrier.
    pub echo: Option<Record>,
    /// One of those in the listener's view, at random.
    pub other: Option<Record>,
}
