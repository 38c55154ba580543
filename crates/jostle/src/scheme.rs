//! The choice of how peers meet and how state travels.

use std::fmt;
use std::str::FromStr;

/// Who reports, how peers meet, and how state travels. Everyone in a space must use the same.
///
/// ```
/// use jostle::Scheme;
///
/// assert_eq!("hybrid".parse(), Ok(Scheme::default()));
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Scheme(pub(crate) jostle_core::Scheme);

impl Scheme {
    /// The default: a few peers carry a crowd's traffic, and the backbone serves the rest.
    pub const HYBRID: Self = Self(jostle_core::Scheme::Hybrid);
    /// Plain client/server: no links, and all state goes through the backbone.
    pub const SERVER: Self = Self(jostle_core::Scheme::Server);
    /// For research: HyperVerse, under its sufficient condition. It has no link cap.
    pub const HYPERVERSE_SUFFICIENT: Self = Self(jostle_core::Scheme::HyperVerseSufficient);
    /// For research: HyperVerse, under its necessary condition. It has no link cap.
    pub const HYPERVERSE_NECESSARY: Self = Self(jostle_core::Scheme::HyperVerseNecessary);
    /// For research: everyone reports, and the backbone links each pair in view. It has no link cap.
    pub const TRACKER: Self = Self(jostle_core::Scheme::Tracker);
    /// For research: nobody reports, and updates are flooded over a Delaunay triangulation.
    pub const DELAUNAY: Self = Self(jostle_core::Scheme::Delaunay);
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Scheme {
    type Err = UnknownScheme;

    fn from_str(name: &str) -> Result<Self, UnknownScheme> {
        name.parse().map(Self).map_err(UnknownScheme)
    }
}

/// A name that is not a scheme's. The message lists those that are.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct UnknownScheme(jostle_core::schemes::UnknownScheme);
