//! How fast the peers' lines are.

use std::str::FromStr;

use serde::Serialize;

/// How fast each peer's line sends. The peer is not told.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Uplink {
    /// Nothing ever queues.
    #[default]
    Unlimited,
    /// A model: 20% have 1 Mbit/s, 30% have 5 and 50% have 20.
    Typical,
    /// Every peer has this many kbit/s.
    #[serde(untagged)]
    Kbps(f64),
}

impl Uplink {
    /// The kbit/s of a peer whose random `draw` is from 0 to 1. Infinite if there is no limit.
    pub(super) fn kbps(self, draw: f64) -> f64 {
        match self {
            Self::Unlimited => f64::INFINITY,
            Self::Typical if draw < 0.2 => 1000.0,
            Self::Typical if draw < 0.5 => 5000.0,
            Self::Typical => 20_000.0,
            Self::Kbps(kbps) => kbps,
        }
    }
}

impl FromStr for Uplink {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "unlimited" => Ok(Self::Unlimited),
            "typical" => Ok(Self::Typical),
            _ => {
                let kbps = text.parse().ok().filter(|kbps: &f64| kbps.is_finite());
                kbps.map(Self::Kbps).ok_or("give unlimited, typical, or a number of kbit/s")
            }
        }
    }
}
