//! Counters of what a peer or a backbone has sent, received and dropped.

use jostle_core::base::{self as core, Dropped, Purpose};

/// Running totals since the start. Bytes include IP, UDP and encryption overhead.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Traffic {
    pub(crate) counters: core::Traffic,
    pub(crate) to_backbone: u64,
    pub(crate) from_backbone: u64,
    /// What a node has received from NATS, and sent to it.
    pub(crate) nats: (u64, u64),
}

impl Traffic {
    /// All bytes sent, a node's to NATS included.
    pub fn sent_bytes(&self) -> u64 {
        self.counters.sent() + self.nats.1
    }

    /// All bytes received, those dropped included.
    pub fn received_bytes(&self) -> u64 {
        self.counters.received() + self.nats.0
    }

    /// The part of a peer's [`sent_bytes`](Self::sent_bytes) that went to the backbone.
    pub fn bytes_to_backbone(&self) -> u64 {
        self.to_backbone
    }

    /// The part of a peer's [`received_bytes`](Self::received_bytes) that came from the backbone.
    pub fn bytes_from_backbone(&self) -> u64 {
        self.from_backbone
    }

    /// Bytes sent, by what they were spent on: `poses`, `adverts`, `headers`, `handshakes`,
    /// `control`, `content` and `forwarded`. Later releases may add to these.
    pub fn sent_by_purpose(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        Purpose::ALL.map(|(purpose, name)| (name, self.counters.sent_for(purpose))).into_iter()
    }

    /// Datagrams dropped, by cause: `junk`, `stray` (for a link that has closed), `forged`,
    /// `replayed` and `limited`. Later releases may add to these.
    pub fn dropped_by_cause(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        Dropped::ALL.map(|(cause, name)| (name, self.counters.dropped(cause))).into_iter()
    }
}
