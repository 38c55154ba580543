//! A peer's routes to the backbone: which networks its socket is on, and a WebSocket if it needs one.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use jostle_core::Time;

use super::{Connection, Unreachable};
use crate::net::{self, Stream, StreamEnd, Url};

/// How often the system is asked whether the machine has changed networks. Links survive that
/// anyway; this only lets them become direct again.
const ADDRESS_CHECK: Duration = Duration::from_secs(3);

/// Takes a datagram that has come by WebSocket from this address.
type Receiver = Arc<dyn Fn(SocketAddr, &[u8]) + Send + Sync>;

pub(super) struct Routes {
    bound: SocketAddr,
    backbones: Vec<(SocketAddr, Url)>,
    next_check: Time,
    stream: Option<(SocketAddr, Stream)>,
    failure: Option<StreamEnd>,
    receiver: Receiver,
}

impl Routes {
    pub(super) fn new(now: Time, bound: SocketAddr, backbones: Vec<(SocketAddr, Url)>) -> Self {
        Self {
            bound,
            backbones,
            next_check: now + ADDRESS_CHECK,
            stream: None,
            failure: None,
            receiver: Arc::new(|_, _| {}),
        }
    }

    /// Says who gets what a WebSocket brings.
    pub(super) fn deliver_to(&mut self, receiver: Receiver) {
        self.receiver = receiver;
    }

    pub(super) fn lead_to(&self, socket: SocketAddr) -> bool {
        self.backbones.iter().any(|(backbone, _)| *backbone == socket)
    }

    /// Why the latest WebSocket ended.
    pub(super) fn failure(&self) -> Option<String> {
        self.failure.as_ref().map(|failure| failure.cause.clone())
    }

    /// Adds to the core's word on the connection what only the WebSocket knows.
    pub(super) fn explain(&self, connection: &mut Connection) {
        if let Connection::Unreachable(cause @ Unreachable::NoAnswer) = connection
            && self.failure.as_ref().is_some_and(|failure| failure.was_rejected)
        {
            *cause = Unreachable::NoWebSocket;
        }
    }

    /// The socket's addresses, now and then, unless the machine is on no network.
    pub(super) fn poll_local_addresses(&mut self, now: Time) -> Option<Vec<SocketAddr>> {
        if now < self.next_check {
            return None;
        }
        self.next_check = now + ADDRESS_CHECK;
        self.notice_failure();
        let backbones: Vec<SocketAddr> = self.backbones.iter().map(|(socket, _)| *socket).collect();
        Some(net::local_addresses(self.bound, &backbones)).filter(|addresses| !addresses.is_empty())
    }

    /// Sends a datagram by WebSocket, opening one if need be.
    pub(super) fn stream(&mut self, to: SocketAddr, bytes: Vec<u8>) {
        self.notice_failure();
        if self.stream.as_ref().is_none_or(|(address, _)| *address != to) {
            self.stream = self.open(to).map(|stream| (to, stream));
        }
        if let Some((_, stream)) = &self.stream {
            stream.send(bytes);
        }
    }

    fn open(&mut self, to: SocketAddr) -> Option<Stream> {
        // A node that the game did not name is taken to have the same certificate as the first that it did.
        let (_, url) = self
            .backbones
            .iter()
            .find(|(backbone, _)| *backbone == to)
            .or(self.backbones.first())?;
        let receiver = self.receiver.clone();
        Stream::open(to, url.clone(), move |bytes| receiver(to, bytes))
            .map_err(|error| {
                self.failure = Some(StreamEnd { cause: error.to_string(), was_rejected: false })
            })
            .ok()
    }

    fn notice_failure(&mut self) {
        if let Some(failure) = self.stream.as_mut().and_then(|(_, stream)| stream.poll_ended()) {
            (self.stream, self.failure) = (None, Some(failure));
        }
    }
}
