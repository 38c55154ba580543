//! The core's peer, with what only a real runtime needs: tasks to wake, and its routes to the backbone.

use std::mem;
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use jostle_core::Time;
use jostle_core::connectivity::Connection;
use jostle_core::peer::Event;
use jostle_core::wire::{Address, Transmit};

use super::routes::{NOT_YET_KNOWN, Routes};
use crate::Traffic;
#[cfg(feature = "webrtc")]
use crate::net::webrtc::{Outcome, WebRtc};
use crate::net::{Endpoint, Machine};

/// A cancelled task leaves its waker behind. Past this many, the next tick wakes them all, and
/// only those that still wait come back.
const MAX_WAITING: usize = 64;

pub(super) struct Visit {
    pub(super) core: jostle_core::Peer,
    pub(super) routes: Routes,
    #[cfg(feature = "webrtc")]
    webrtc: WebRtc,
    to_backbone: u64,
    from_backbone: u64,
    /// The next event, if it has been taken from the core to find out whether there is one.
    peeked: Option<Event>,
    waiting: Vec<Waker>,
    overcrowded: bool,
}

impl Visit {
    pub(super) fn new(core: jostle_core::Peer, routes: Routes) -> Self {
        Self {
            core,
            routes,
            #[cfg(feature = "webrtc")]
            webrtc: WebRtc::default(),
            to_backbone: 0,
            from_backbone: 0,
            peeked: None,
            waiting: Vec::new(),
            overcrowded: false,
        }
    }

    /// Has the visit in `endpoint` take what its WebSockets bring, for as long as it lives.
    pub(super) fn receive_streams(endpoint: &Arc<Endpoint<Self>>) {
        let weak = Arc::downgrade(endpoint);
        let receiver = move |from, bytes: &[u8]| {
            if let Some(endpoint) = weak.upgrade() {
                endpoint.act(|visit, now| visit.handle_datagram(now, Address::Stream(from), bytes));
            }
        };
        endpoint.act(|visit, _| visit.routes.deliver_to(Arc::new(receiver)));
    }

    pub(super) fn take_event(&mut self) -> Option<Event> {
        self.peeked.take().or_else(|| self.core.poll_event())
    }

    pub(super) fn poll_event(&mut self, task: &Context<'_>) -> Poll<Option<Event>> {
        let event = self.take_event();
        if event.is_some() || self.core.is_over() {
            return Poll::Ready(event);
        }
        if !self.waiting.iter().any(|waker| waker.will_wake(task.waker())) {
            self.waiting.push(task.waker().clone());
        }
        Poll::Pending
    }

    pub(super) fn traffic(&self) -> Traffic {
        let Self { to_backbone, from_backbone, .. } = *self;
        Traffic { counters: self.core.traffic(), to_backbone, from_backbone, nats: (0, 0) }
    }

    /// Passes orders and news between the core and its channels, until they have a datagram to send.
    #[cfg(feature = "webrtc")]
    fn poll_webrtc(&mut self, now: Time) -> Option<(SocketAddr, Vec<u8>)> {
        loop {
            match self.webrtc.poll() {
                Some(Outcome::Transmit(to, bytes)) => return Some((to, bytes)),
                Some(Outcome::Datagram(id, bytes)) => {
                    self.core.handle_datagram(now, Address::Channel(id), &bytes)
                }
                Some(Outcome::News(id, news)) => self.core.handle_channel(now, id, news),
                None => self.webrtc.obey(self.core.poll_channel()?),
            }
        }
    }

    #[cfg(not(feature = "webrtc"))]
    fn poll_webrtc(&mut self, _: Time) -> Option<(SocketAddr, Vec<u8>)> {
        None
    }

    /// The size of a datagram on the wire if `other_end` is the backbone, and otherwise zero.
    fn backbone_share(&self, other_end: Address, payload: &[u8]) -> u64 {
        let size = payload.len() + other_end.overhead();

        if other_end.socket() == self.core.node().socket || self.routes.lead_to(other_end.socket())
        {
            size as u64
        } else {
            0
        }
    }
}

impl Machine for Visit {
    fn handle_datagram(&mut self, now: Time, from: Address, bytes: &[u8]) {
        #[cfg(feature = "webrtc")]
        if from.udp().is_some_and(|from| self.webrtc.receive(from, bytes)) {
            return;
        }
        self.from_backbone += self.backbone_share(from, bytes);
        self.core.handle_datagram(now, from, bytes);
    }

    fn handle_timeout(&mut self, now: Time) {
        self.overcrowded = self.waiting.len() > MAX_WAITING;
        let is_connected = *self.core.connection() == Connection::Connected;
        if let Some(addresses) = self.routes.poll_backbones(now, is_connected) {
            self.core.set_backbones(&addresses);
        }
        if let Some(addresses) = self.routes.poll_local_addresses(now) {
            self.core.set_local_addresses(&addresses);
        }
        #[cfg(feature = "webrtc")]
        self.webrtc.handle_timeout();
        self.core.handle_timeout(now);
    }

    fn poll_timeout(&self) -> Option<Time> {
        (!self.core.is_gone()).then(|| self.core.poll_timeout())
    }

    fn poll_transmit(&mut self, now: Time) -> Option<(SocketAddr, Vec<u8>)> {
        loop {
            if let Some(datagram) = self.poll_webrtc(now) {
                return Some(datagram);
            }
            let Transmit { to, bytes } = self.core.poll_transmit()?;
            if to.socket() == NOT_YET_KNOWN && !matches!(to, Address::Channel(_)) {
                continue;
            }
            self.to_backbone += self.backbone_share(to, &bytes);
            match to {
                Address::Udp(to) => return Some((to, bytes)),
                Address::Stream(to) => self.routes.stream(to, bytes),
                #[cfg(feature = "webrtc")]
                Address::Channel(id) => self.webrtc.send(id, &bytes),
                #[cfg(not(feature = "webrtc"))]
                Address::Channel(_) => {}
            }
        }
    }

    fn poll_wakers(&mut self) -> Vec<Waker> {
        if self.waiting.is_empty() {
            return Vec::new();
        }
        self.peeked = self.take_event();
        let due = mem::take(&mut self.overcrowded) || self.peeked.is_some() || self.core.is_over();
        if due { mem::take(&mut self.waiting) } else { Vec::new() }
    }
}
