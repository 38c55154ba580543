//! The schemes: ways for peers to meet and for state to travel, as settings of one peer and backbone.

mod hybrid;
mod server;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::VisitId;
use crate::link::{Ended, Slot};
use crate::peer::{Learned, Parts};
use crate::wire::{Frame, Record, Seek};

/// Who reports, how peers meet, and how state travels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scheme {
    /// Jostle's own: the uncovered report, and state is relayed over a capped Delaunay overlay.
    #[default]
    Hybrid,
    /// Plain client/server: no links, and all state goes through the backbone.
    Server,
}

impl Scheme {
    /// Every scheme, with its name.
    pub const ALL: [(Self, &'static str); 2] = [(Self::Hybrid, "hybrid"), (Self::Server, "server")];

    /// The peer's half of the scheme.
    pub(crate) fn strategy(self) -> Box<dyn Strategy> {
        match self {
            Self::Hybrid => Box::new(hybrid::Hybrid::default()),
            Self::Server => Box::new(server::Client),
        }
    }

    /// The backbone's half of the scheme.
    pub(crate) fn service(self) -> Service {
        match self {
            Self::Hybrid => Service { entry: true, tracking: Tracking::Introduce { nearest: 2 } },
            Self::Server => Service { entry: false, tracking: Tracking::Stream },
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
    /// Whether it walks newcomers into an overlay, and checks that there is only one.
    pub(crate) entry: bool,
    pub(crate) tracking: Tracking,
}

/// What the backbone does when two reporting peers come into each other's view.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Tracking {
    /// It tells each of the other once, if the other is among the `nearest` to it.
    Introduce { nearest: usize },
    /// It sends each every record of the other.
    Stream,
}

/// What a scheme decides for a peer. The peer itself sends its own records over every link.
pub(crate) trait Strategy: Send + Sync {
    /// The link cap, given the one that the game asked for.
    fn link_cap(&self, asked: usize) -> usize;

    /// Whether the peer should be sending its positions to the backbone.
    fn is_reporting(&self) -> bool;

    /// Every place in the view has just been brought up to date.
    fn surveyed(&mut self, _parts: &mut Parts) {}

    /// A tick without a survey.
    fn tick(&mut self, _parts: &mut Parts) {}

    /// Whether to take one more link, closing another if it is `needed` and the peer is full.
    fn make_room(&mut self, _parts: &mut Parts, _needed: bool) -> bool {
        false
    }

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
