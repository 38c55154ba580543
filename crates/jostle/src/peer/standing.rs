//! Where a peer's view comes from.

use std::fmt;

use jostle_core::connectivity;

use super::VisitId;

/// Where a peer's view comes from. It displays as a phrase, such as "served by the backbone, since
/// few are in view".
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standing(pub(super) connectivity::Standing);

impl Standing {
    /// The peer that carries for it, if one does.
    pub fn carrier(&self) -> Option<VisitId> {
        self.0.carrier().map(VisitId)
    }

    /// How many it carries for, if it is a carrier.
    pub fn listeners(&self) -> Option<usize> {
        self.0.listeners()
    }

    /// Whether the backbone sends it its view.
    pub fn is_served(&self) -> bool {
        self.0.served().is_some()
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
