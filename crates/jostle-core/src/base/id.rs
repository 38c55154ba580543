//! The name of a visit.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::geometry::Point;

/// Names one visit: the first 48 bits of the key that the peer made for it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "[u8; 6]", into = "[u8; 6]")]
pub struct VisitId(u64);

impl VisitId {
    /// Stands for the backbone wherever the other end of a link is named.
    pub const BACKBONE: Self = Self(0);

    /// The id as a number below 2^48.
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// How far this visit is displaced in all geometry: under 1 cm, and the same on every peer.
    ///
    /// Without it, avatars on one point would cover each other and have no triangulation.
    pub(crate) fn shift(self) -> Point {
        const REACH_M: f64 = 0.007;
        let spread = |bits: u64| ((bits & 0xff_ffff) as f64 / f64::from(1 << 23) - 1.0) * REACH_M;
        Point::new(spread(self.0), spread(self.0 >> 24))
    }
}

impl From<[u8; 6]> for VisitId {
    fn from([a, b, c, d, e, f]: [u8; 6]) -> Self {
        Self(u64::from_be_bytes([0, 0, a, b, c, d, e, f]))
    }
}

impl From<VisitId> for [u8; 6] {
    fn from(id: VisitId) -> Self {
        let [_, _, bytes @ ..] = id.0.to_be_bytes();
        bytes
    }
}

impl fmt::Display for VisitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:012x}", self.0)
    }
}

impl VisitId {
    /// The id that is displayed as `text`.
    pub fn parse(text: &str) -> Option<Self> {
        let is_hex = text.len() == 12 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        u64::from_str_radix(text, 16).ok().filter(|_| is_hex).map(Self)
    }
}

impl fmt::Debug for VisitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A table by visit, whose order depends only on its history, so that runs repeat exactly.
pub(crate) type IdMap<V> = indexmap::IndexMap<VisitId, V, rustc_hash::FxBuildHasher>;

/// A set of visits, ordered as an [`IdMap`] is.
pub(crate) type IdSet = indexmap::IndexSet<VisitId, rustc_hash::FxBuildHasher>;
