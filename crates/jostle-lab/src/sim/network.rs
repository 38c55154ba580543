//! The settings of the simulated internet.

use serde::Serialize;

use super::{Nat, Uplink};
use crate::run::SettingsError;

/// With a longer delay one way, in milliseconds, no handshake would finish in time.
const MOST_LATENCY_MS: f64 = 1000.0;
/// On a slower line, in kbit/s, one datagram would take ten seconds.
const LEAST_UPLINK_KBPS: f64 = 1.0;

/// The network, as it is without faults.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Network {
    /// The least and the most one-way delay, in milliseconds. Each pair of hosts draws one.
    pub latency: (f64, f64),
    /// Each datagram takes up to this much longer, in milliseconds.
    pub jitter: f64,
    /// The share of datagrams that are lost.
    pub loss: f64,
    /// Which routers the peers have.
    pub nat: Nat,
    /// The share of peers that reach nothing but the backbone, by WebSocket.
    pub udp_blocked: f64,
    /// The share of peers that run in a browser. If there are any, the others take data channels.
    pub browsers: f64,
    /// The share of peers that never carry.
    pub phones: f64,
    /// The share of peers that volunteer to carry, and then hide or move those whom they pass on.
    pub liars: f64,
    /// How fast the peers' lines send. They receive ten times as fast.
    pub uplink: Uplink,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            latency: (20.0, 80.0),
            jitter: 5.0,
            loss: 0.01,
            nat: Nat::Open,
            udp_blocked: 0.0,
            browsers: 0.0,
            phones: 0.0,
            liars: 0.0,
            uplink: Uplink::Unlimited,
        }
    }
}

impl Network {
    /// A model of real players: typical NATs and lines, half in browsers, a fifth on phones, and a few with no UDP.
    pub fn mixed() -> Self {
        Self {
            nat: Nat::Typical,
            udp_blocked: 0.05,
            browsers: 0.5,
            phones: 0.2,
            uplink: Uplink::Typical,
            ..Self::default()
        }
    }

    /// The same, all in browsers.
    pub fn web() -> Self {
        Self { browsers: 1.0, ..Self::mixed() }
    }

    pub(super) fn check(&self) -> Result<(), SettingsError> {
        let (low, high) = self.latency;
        SettingsError::unless_within("--latency's low end", low, 0.0, MOST_LATENCY_MS)?;
        SettingsError::unless_within("--latency's high end", high, low, MOST_LATENCY_MS)?;
        SettingsError::unless_within("--jitter", self.jitter, 0.0, MOST_LATENCY_MS)?;
        SettingsError::unless_within("--udp-blocked", self.udp_blocked, 0.0, 1.0)?;
        SettingsError::unless_within("--browsers", self.browsers, 0.0, 1.0)?;
        SettingsError::unless_within("--phones", self.phones, 0.0, 1.0)?;
        SettingsError::unless_within("--liars", self.liars, 0.0, 1.0)?;
        if let Uplink::Kbps(kbps) = self.uplink {
            SettingsError::unless_within("--uplink", kbps, LEAST_UPLINK_KBPS, f64::MAX)?;
        }
        SettingsError::unless_within("--loss", self.loss, 0.0, 1.0)
    }
}
