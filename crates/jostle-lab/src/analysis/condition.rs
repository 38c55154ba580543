//! The paper's two conditions for cover.

use std::fmt;

use serde::Serialize;

/// When an avatar counts as covered.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Condition {
    /// Its neighbours' discs cover the whole fringe of its own.
    Sufficient,
    /// No newcomer's disc can touch its own without first touching a neighbour's.
    Necessary,
}

impl Condition {
    /// Both, in the paper's order.
    pub const BOTH: [Self; 2] = [Self::Sufficient, Self::Necessary];
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Sufficient => "sufficient",
            Self::Necessary => "necessary",
        })
    }
}
