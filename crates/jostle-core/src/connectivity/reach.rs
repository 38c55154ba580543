//! Where this peer can be reached, and which of another's addresses are worth a datagram.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::peer_address::{MAX_ADDRESSES, PeerAddress};
use super::session::NodeAddress;
use crate::base::{Time, VisitId};
use crate::crypto::PublicKey;
use crate::replication::Links;
use crate::transport::Allowance;
use crate::wire::Address;

/// How many links' words on this peer's address are kept.
const SIGHTINGS: usize = 4;
/// An IP address that never answers is tried three times, and then once in this long, whoever
/// asks. So nobody can make a peer flood a stranger.
const STRANGER_INTERVAL: Duration = Duration::from_secs(20);
const STRANGER_BURST: Duration = Duration::from_secs(60);
/// More addresses than a peer tries in vain in that time.
const MAX_STRANGERS: usize = 512;

/// What a peer's driver has for reaching other peers.
pub(crate) struct Transports {
    pub(crate) has_udp: bool,
    pub(crate) has_channels: bool,
}

pub(crate) struct Reach {
    private: bool,
    has_udp: bool,
    has_channels: bool,
    /// Its addresses on its own network.
    local: Vec<SocketAddr>,
    /// Where the backbone sees it.
    observed: Option<Address>,
    /// Where its latest links see it.
    sightings: VecDeque<(VisitId, SocketAddr)>,
    strangers: IndexMap<IpAddr, Allowance, FxBuildHasher>,
    /// What a browser's channels have shown of its router.
    pub(super) router: Router,
    /// Whether a peer is being heard by UDP. A login after an outage may go by WebSocket all the same.
    pub(crate) has_udp_links: bool,
}

/// What a browser knows of its router.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Router {
    #[default]
    Unknown,
    /// STUN found nothing, so UDP is probably blocked. It is tried again at this time.
    Silent(Time),
    /// STUN found another port than the browser's own. Most routers that do so are symmetric.
    ChangesPorts,
    KeepsPorts,
    /// A peer behind a symmetric NAT has got through it.
    Open,
}

impl Reach {
    pub(crate) fn new(
        private: bool,
        Transports { has_udp, has_channels }: Transports,
        addresses: &[SocketAddr],
    ) -> Self {
        let (local, sightings, strangers, router) = Default::default();
        let mut reach = Self {
            private,
            has_udp,
            has_channels,
            local,
            observed: None,
            sightings,
            strangers,
            router,
            has_udp_links: false,
        };
        reach.set_local(addresses);
        reach
    }

    pub(crate) fn is_private(&self) -> bool {
        self.private
    }

    pub(crate) fn has_udp(&self) -> bool {
        self.has_udp
    }

    /// Whether it may open data channels.
    pub(crate) fn has_channels(&self) -> bool {
        self.has_channels && !self.is_hidden()
    }

    /// Whether to leave a node that works for this one. A page needs its URL. A native peer that has had to
    /// use a WebSocket may be behind a firewall that lets it reach no other.
    pub(crate) fn may_move_to(&self, node: &NodeAddress) -> bool {
        match self.has_udp {
            true => matches!(self.observed(), Some(Address::Udp(_))),
            false => node.page_url.is_some(),
        }
    }

    /// Whether data channels are its only direct paths.
    pub(crate) fn is_browser(&self) -> bool {
        self.has_channels && !self.has_udp && !self.private
    }

    /// Whether the direct path to the holder of `peer_address` is a data channel.
    pub(crate) fn needs_channel(&self, peer_address: &PeerAddress) -> bool {
        self.has_channels()
            && peer_address.has_channels()
            && (self.is_browser() || peer_address.sockets().next().is_none())
    }

    pub(crate) fn local(&self) -> &[SocketAddr] {
        &self.local
    }

    /// Returns whether they have changed.
    pub(crate) fn set_local(&mut self, local: &[SocketAddr]) -> bool {
        let local = &local[..if self.private { 0 } else { local.len().min(MAX_ADDRESSES - 1) }];
        let changed = self.local != local;
        local.clone_into(&mut self.local);
        changed
    }

    pub(crate) fn observed(&self) -> Option<Address> {
        self.observed
    }

    /// Takes the backbone's word on where this peer is.
    pub(crate) fn observe(&mut self, address: Address) {
        let before = self.observed.replace(address);
        if before != Some(address) {
            self.sightings.clear();
        }
        if before.map(Address::ip) != Some(address.ip()) {
            self.router = Router::Unknown;
        }
    }

    /// Takes a link's word on the same. Returns whether the backbone should be asked again.
    pub(crate) fn sight(&mut self, by: VisitId, socket: SocketAddr) -> bool {
        let Some(public) = self.public() else { return false };
        if is_private(socket.ip()) != is_private(public.ip()) || self.local.contains(&socket) {
            return false;
        }
        self.sightings.retain(|&(earlier, _)| earlier != by);
        self.sightings.truncate(SIGHTINGS - 1);
        self.sightings.push_front((by, socket));
        let agreeing = self.sightings.iter().filter(|&&(_, seen)| seen == socket).count();
        socket != public && agreeing == 2
    }

    /// The address that other peers may be given.
    fn public(&self) -> Option<SocketAddr> {
        self.observed?.udp().filter(|_| !self.private)
    }

    /// Whether it reaches, or may show itself to, nothing but the backbone.
    pub(crate) fn is_hidden(&self) -> bool {
        let is_streaming = self.observed.is_some_and(|observed| observed.udp().is_none());
        self.private || is_streaming && !self.is_browser() && !self.has_udp_links
    }

    pub(crate) fn is_behind_nat(&self) -> bool {
        self.is_browser() && self.router != Router::Open
            || self.public().is_some_and(|public| !self.local.contains(&public))
    }

    /// Whether its NAT shows each correspondent another port, so that no hole can be punched
    /// between it and a second NAT.
    pub(crate) fn is_symmetric(&self) -> bool {
        let Some(public) = self.public() else { return self.router == Router::ChangesPorts };
        let seen = self.sightings.iter().map(|&(_, seen)| seen);
        let mut others = seen.clone().filter(|seen| seen.ip() == public.ip() && *seen != public);
        let Some(first) = others.next() else { return false };
        // With few open peers about, a second opinion may never come.
        seen.count() == 1 || others.any(|second| second != first)
    }

    /// Whether it is a browser that has yet to find out if others can reach it.
    pub(crate) fn is_untried(&self) -> bool {
        self.is_browser() && self.router == Router::Unknown
    }

    /// Whether it is a browser whose UDP seems to be blocked.
    pub(crate) fn is_silenced(&self) -> bool {
        matches!(self.router, Router::Silent(_))
    }

    pub(crate) fn peer_address(&self, key: PublicKey) -> PeerAddress {
        PeerAddress::new(key, self.public(), &self.local).with_channels(self.has_channels())
    }

    /// The addresses on `peer_address` to try now.
    pub(crate) fn choose(
        &mut self,
        now: Time,
        links: &Links,
        peer_address: &PeerAddress,
    ) -> Vec<SocketAddr> {
        let same_router = peer_address.sockets().next().map(|seen| seen.ip())
            == self.public().map(|seen| seen.ip());
        peer_address
            .sockets()
            .filter(|&socket| self.may_try(now, links, socket, same_router))
            .collect()
    }

    /// Whether to send to a socket on another peer's word. It counts as tried.
    pub(crate) fn may_try(
        &mut self,
        now: Time,
        links: &Links,
        socket: SocketAddr,
        same_router: bool,
    ) -> bool {
        let ip = socket.ip().to_canonical();
        self.public().is_some()
            && self.is_plausible(socket, same_router)
            && (links.has_heard_from(ip) || self.ration(now, ip))
    }

    /// Whether the backbone sees this peer at `ip`.
    pub(crate) fn is_seen_at(&self, ip: IpAddr) -> bool {
        self.observed.is_some_and(|observed| observed.ip() == ip)
    }

    /// Whether another peer could be at `socket`, as seen from here.
    pub(crate) fn is_plausible(&self, socket: SocketAddr, same_router: bool) -> bool {
        let Some(public) = self.observed.map(Address::socket) else { return false };
        let ip = socket.ip().to_canonical();
        let has_family = self.is_browser()
            || self.local.iter().chain([&public]).any(|own| own.is_ipv4() == ip.is_ipv4());
        match ip {
            _ if socket.port() == 0 || !is_unicast(ip) || !has_family => false,
            _ if ip.is_loopback() => public.ip().is_loopback(),
            _ => !is_private(ip) || same_router || is_private(public.ip()),
        }
    }

    fn ration(&mut self, now: Time, ip: IpAddr) -> bool {
        self.strangers.retain(|_, allowance| !allowance.is_whole(now));
        if self.strangers.len() >= MAX_STRANGERS {
            self.strangers.shift_remove_index(0);
        }
        self.strangers.entry(ip).or_default().take_time(now, STRANGER_INTERVAL, STRANGER_BURST)
    }

    /// Notes that a link has opened to `ip`, which is therefore no stranger.
    pub(crate) fn answered(&mut self, ip: IpAddr) {
        self.strangers.shift_remove(&ip);
    }
}

/// Whether `ip` means something only on one network.
fn is_private(ip: IpAddr) -> bool {
    match ip {
        // The second test is for the addresses behind a carrier's NAT, 100.64/10.
        IpAddr::V4(ip) => ip.is_private() || ip.to_bits() >> 22 == 0x191 || ip.is_loopback(),
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_loopback(),
    }
}

fn is_unicast(ip: IpAddr) -> bool {
    let special = match ip {
        IpAddr::V4(ip) => ip.is_broadcast() || ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unicast_link_local(),
    };
    !(special || ip.is_multicast() || ip.is_unspecified())
}
