//! The schemes: ways for peers to meet and for state to travel, as settings of one peer and backbone.

mod delaunay;
mod direct;
mod hybrid;
mod seeker;
mod server;
mod suitor;

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::VisitId;
use crate::geometry::Condition;
use crate::haste::Haste;
use crate::link::{Ended, Slot};
use crate::peer::{Learned, Parts, PeerConfig};
use crate::wire::{Frame, Record, Seek};

/// Who reports, how peers meet, and how state travels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scheme {
    /// Jostle's own: the uncovered report, and state is relayed over a capped Delaunay overlay.
    #[default]
    Hybrid,
    /// Plain client/server: no links, and all state goes through the backbone.
    Server,
    /// HyperVerse: direct links to everyone in view, and those whose fringe is covered go silent.
    HyperVerseSufficient,
    /// The same, but a gap in the fringe is allowed if no newcomer fits through it.
    HyperVerseNecessary,
    /// Direct links to everyone in view, all of them made by the backbone.
    Tracker,
    /// Nobody reports, and updates are flooded over the Delaunay triangulation at a constant rate.
    Delaunay,
}

impl Scheme {
    /// Every scheme, with its name.
    pub const ALL: [(Self, &'static str); 6] = [
        (Self::Hybrid, "hybrid"),
        (Self::Server, "server"),
        (Self::HyperVerseSufficient, "hyperverse-sufficient"),
        (Self::HyperVerseNecessary, "hyperverse-necessary"),
        (Self::Tracker, "tracker"),
        (Self::Delaunay, "delaunay"),
    ];

    /// The peer's half of the scheme.
    pub(crate) fn strategy(self, config: &PeerConfig) -> Box<dyn Strategy> {
        match self {
            Self::Hybrid => Box::new(hybrid::Hybrid::default()),
            Self::Server => Box::new(server::Client),
            Self::HyperVerseSufficient => Box::new(direct::HyperVerse::new(Condition::Sufficient)),
            Self::HyperVerseNecessary => Box::new(direct::HyperVerse::new(Condition::Necessary)),
            Self::Tracker => Box::new(direct::Tracker::default()),
            Self::Delaunay => Box::new(delaunay::Delaunay::new(config.update_rate)),
        }
    }

    /// The backbone's half of the scheme.
    pub(crate) fn service(self) -> Service {
        match self {
            Self::Hybrid => Service {
                entry: true,
                tends_overlay: true,
                tracking: Tracking::Introduce { nearest: 2 },
            },
            Self::Server => {
                Service { entry: false, tends_overlay: false, tracking: Tracking::Stream }
            }
            Self::HyperVerseSufficient | Self::HyperVerseNecessary => {
                Service { entry: true, tends_overlay: false, tracking: Tracking::Connect }
            }
            Self::Tracker => {
                Service { entry: false, tends_overlay: false, tracking: Tracking::Connect }
            }
            Self::Delaunay => Service {
                entry: true,
                tends_overlay: false,
                tracking: Tracking::Introduce { nearest: 0 },
            },
        }
    }
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::ALL[*self as usize].1)
    }
}

/// A name that is not a scheme's.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("there is no scheme {0:?}; the schemes are {names}", names = Scheme::ALL.map(|(_, name)| name).join(", "))]
pub struct UnknownScheme(String);

impl FromStr for Scheme {
    type Err = UnknownScheme;

    fn from_str(name: &str) -> Result<Self, UnknownScheme> {
        let found = Self::ALL.into_iter().find(|(_, known)| known.eq_ignore_ascii_case(name));
        found.map(|(scheme, _)| scheme).ok_or_else(|| UnknownScheme(name.into()))
    }
}

/// What the backbone does for a space.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Service {
    /// Whether it walks newcomers into an overlay.
    pub(crate) entry: bool,
    /// Whether the overlay is Jostle's own. Newcomers then dial their entry peers, the backbone
    /// checks that there is only one overlay, and it streams what leaves cannot get from that.
    pub(crate) tends_overlay: bool,
    pub(crate) tracking: Tracking,
}

/// What the backbone does when two reporting peers come into each other's view.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Tracking {
    /// It tells each of the other once, if the other is among the `nearest` to it.
    Introduce { nearest: usize },
    /// It tells each how to dial the other.
    Connect,
    /// It sends each every record of the other.
    Stream,
}

/// What a scheme decides for a peer.
pub(crate) trait Strategy: Send + Sync {
    /// The link cap, given the one that the game asked for.
    fn link_cap(&self, asked: usize) -> usize;

    /// Whether the peer should be sending its positions to the backbone.
    fn is_reporting(&self) -> bool;

    /// The time between the peer's own records, if they go at a constant rate and predict nothing.
    fn update_interval(&self) -> Option<Duration> {
        None
    }

    /// There is a new record of the own avatar.
    fn published(&mut self, parts: &mut Parts, haste: Haste) {
        parts.tell_links(haste.at_source(parts.links.budget.pressure()));
    }

    /// Every place in the view has just been brought up to date.
    fn surveyed(&mut self, _parts: &mut Parts) {}

    /// A tick without a survey.
    fn tick(&mut self, _parts: &mut Parts) {}

    /// Whether to take one more link, closing another if it is `needed` and the peer is full.
    fn make_room(&mut self, _parts: &mut Parts, _needed: bool) -> bool {
        false
    }

    /// The link to this peer that opens next is to a newcomer, who knows nobody yet.
    fn expect_newcomer(&mut self, _id: VisitId) {}

    fn link_opened(&mut self, _parts: &mut Parts, _slot: Slot) {}

    fn link_ended(&mut self, _parts: &mut Parts, _ended: Ended) {}

    /// The view has taken in a record from the link to `via`.
    fn learned(&mut self, _parts: &mut Parts, _learned: Learned, _via: VisitId) {}

    /// The own avatar has jumped, and the view has been surveyed from where it landed.
    fn teleported(&mut self, _parts: &mut Parts) {}

    /// Takes a seeker one step on. May return its hint for the view, with the link that leads to it.
    fn seek(&mut self, _parts: &mut Parts, _seek: Seek) -> Option<(Record, VisitId)> {
        None
    }

    /// Handles a frame that only some schemes use.
    fn handle_frame(&mut self, _parts: &mut Parts, _slot: Slot, _frame: Frame) {}
}
