//! How much an endpoint takes from one address, and from one link.

use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::base::Time;

/// This long a share of any rate may come at once: an office that logs in together, or a snapshot.
const BURST: Duration = Duration::from_secs(5);
/// The most addresses that are rationed at once. The overall rate of handshakes fills no more.
const MAX_ADDRESSES: usize = 1 << 16;

/// Rates above which input is counted and dropped. Five seconds' worth of each may come at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// Handshakes a second, from everyone together.
    pub handshakes: u32,
    /// Handshakes a second from one IPv4 address, or one IPv6 network of 64 bits.
    pub handshakes_per_address: u32,
    /// Visits at once from one such address. Only the backbone counts them.
    pub visits_per_address: u32,
    /// Packets a second over one link.
    pub packets_per_peer: u32,
    /// Messages a second over one link that ask for work: routing, blobs and introductions.
    pub messages_per_peer: u32,
    /// Bytes a second that one link may have forwarded.
    pub forwarded_bytes_per_peer: u32,
    /// Handshakes of several datagrams that may be arriving at once.
    pub long_handshakes: usize,
    /// Whether the limits per address spare loopback.
    pub trust_loopback: bool,
}

impl Limits {
    /// A backbone's, unless others are set.
    pub const BACKBONE: Self = Self {
        // About half a core.
        handshakes: 2000,
        handshakes_per_address: 100,
        visits_per_address: 1000,
        packets_per_peer: 500,
        messages_per_peer: 400,

        forwarded_bytes_per_peer: 64_000,
        long_handshakes: 2048,
        trust_loopback: false,
    };

    /// A peer's. It forwards only the odd link of a neighbour.
    pub(crate) const PEER: Self = Self {
        handshakes: 200,
        handshakes_per_address: 50,
        forwarded_bytes_per_peer: 12_000,
        long_handshakes: 0,
        trust_loopback: true,
        ..Self::BACKBONE
    };

    /// The address under which `ip` is rationed, if it is.
    pub fn rationed(&self, ip: IpAddr) -> Option<IpAddr> {
        match ip {
            _ if self.trust_loopback && ip.is_loopback() => None,
            IpAddr::V4(_) => Some(ip),
            IpAddr::V6(ip) => Some(Ipv6Addr::from_bits(ip.to_bits() & !0 << 64).into()),
        }
    }
}

/// One rate's state: when the allowance will be whole again.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Allowance(Time);

impl Default for Allowance {
    fn default() -> Self {
        Self(Time::LONG_AGO)
    }
}

impl Allowance {
    /// Takes `amount` from an allowance of `per_second`, if that much is left.
    pub(crate) fn take(&mut self, now: Time, amount: usize, per_second: u32) -> bool {
        let cost = Duration::from_secs(amount as u64).checked_div(per_second);
        cost.is_some_and(|cost| self.take_time(now, cost, BURST))
    }

    /// Takes what it needs `cost` to earn back, from an allowance that holds `burst`.
    pub(crate) fn take_time(&mut self, now: Time, cost: Duration, burst: Duration) -> bool {
        let whole = self.0.max(now) + cost;
        let affordable = whole - now <= burst;
        if affordable {
            self.0 = whole;
        }
        affordable
    }

    pub(crate) fn is_whole(self, now: Time) -> bool {
        self.0 <= now
    }
}

/// What one link has used.
#[derive(Debug, Default)]
pub(super) struct Usage {
    pub(super) packets: Allowance,
    pub(super) messages: Allowance,
    pub(super) forwarded: Allowance,
}

/// Rations handshakes, which cost far more than anything else that a stranger can ask for.
#[derive(Debug, Default)]
pub(super) struct HandshakeLimiter {
    overall: Allowance,
    by_address: FxHashMap<IpAddr, Allowance>,
    swept: Time,
}

impl HandshakeLimiter {
    /// Whether to work on a handshake, which came from `ip` unless it was forwarded.
    pub(super) fn admits(&mut self, now: Time, ip: Option<IpAddr>, limits: &Limits) -> bool {
        if now - self.swept >= Duration::from_secs(1) {
            self.by_address.retain(|_, allowance| !allowance.is_whole(now));
            self.swept = now;
        }
        let by_address = match ip.and_then(|ip| limits.rationed(ip)) {
            Some(ip) if self.by_address.len() < MAX_ADDRESSES => {
                self.by_address.entry(ip).or_default().take(now, 1, limits.handshakes_per_address)
            }
            _ => true,
        };
        by_address && self.overall.take(now, 1, limits.handshakes)
    }
}
