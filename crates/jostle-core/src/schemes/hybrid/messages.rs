//! What the peers of this scheme say to each other.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::base::{Purpose, VisitId};
use crate::replication::Mark;
use crate::wire::{Kind, Message};

/// The scheme's message of [`Kind::Scheme`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum HybridMessage {
    /// Which avatars the receiver owes the sender.
    Advert(Advert),
    /// Records that the receiver is owed, but has probably had from another link.
    Offer(Vec<Mark>),
    /// The offered records that the sender lacks after all.
    Request(Vec<Mark>),
}

impl Message for HybridMessage {
    const KIND: Kind = Kind::Scheme;

    fn purpose(&self) -> Purpose {
        match self {
            Self::Advert(_) => Purpose::Adverts,
            Self::Offer(_) | Self::Request(_) => Purpose::Poses,
        }
    }
}

/// The receiver's Voronoi cell among the sender's links.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Advert {
    /// The highest holds.
    pub serial: u32,
    /// Whether the sender takes the receiver for one of its Delaunay neighbours.
    pub neighbour: bool,
    /// Whether the sender has been where it is for long enough to know who is around it.
    pub settled: bool,
    /// The sender's links that border the cell. The receiver owes whoever is nearer to it than to
    /// any of them; one that it does not know only makes the cell larger.
    pub rivals: SmallVec<[VisitId; 8]>,
}
