//! The schemes by name, and the two halves of each.

use std::fmt;
use std::str::FromStr;

use super::delaunay::Delaunay;
use super::direct::{HyperVerse, Tracker};
use super::hybrid::Hybrid;
use super::server::Client;
use super::service::{Service, Tracking};
use super::strategy::Strategy;
use crate::base::Condition;
use crate::connectivity::SchemeId;

/// Who reports, how peers meet, and how state travels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scheme {
    /// Jostle's own: a few peers carry the crowd's traffic, and the backbone serves the rest.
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

    pub(crate) fn id(self) -> SchemeId {
        SchemeId(self as u8)
    }

    pub(crate) fn from_id(id: SchemeId) -> Option<Self> {
        Self::ALL.get(usize::from(id.0)).map(|&(scheme, _)| scheme)
    }

    /// The peer's half of the scheme. Only `delaunay` has an `update_rate`.
    pub(crate) fn strategy(self, update_rate: u32) -> Box<dyn Strategy> {
        match self {
            Self::Hybrid => Box::new(Hybrid::default()),
            Self::Server => Box::new(Client),
            Self::HyperVerseSufficient => Box::new(HyperVerse::new(Condition::Sufficient)),
            Self::HyperVerseNecessary => Box::new(HyperVerse::new(Condition::Necessary)),
            Self::Tracker => Box::new(Tracker::default()),
            Self::Delaunay => Box::new(Delaunay::new(update_rate)),
        }
    }

    /// The backbone's half of the scheme.
    pub(crate) fn service(self) -> Service {
        let (entry, tracking) = match self {
            Self::Hybrid => (false, Tracking::Hub),
            Self::Server => (false, Tracking::Stream),
            Self::HyperVerseSufficient | Self::HyperVerseNecessary => (true, Tracking::Connect),
            Self::Tracker => (false, Tracking::Connect),
            Self::Delaunay => (true, Tracking::Nothing),
        };
        Service { entry, tracking }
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
