//! The core's backbone, with the WebSockets that its datagrams may go by.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use jostle_core::Time;
use jostle_core::wire::{Address, Transmit};
use tokio::sync::{Notify, mpsc};

use crate::net::Machine;

pub(super) struct Node {
    pub(super) core: jostle_core::Backbone,
    /// The queue of each open WebSocket, by its other end.
    pub(super) streams: HashMap<SocketAddr, mpsc::Sender<Vec<u8>>>,
    /// Notified when the core has commands for the bus.
    pub(super) commands_ready: Arc<Notify>,
}

impl Machine for Node {
    fn handle_datagram(&mut self, now: Time, from: Address, bytes: &[u8]) {
        self.core.handle_datagram(now, from, bytes);
    }

    fn handle_timeout(&mut self, now: Time) {
        self.core.handle_timeout(now);
    }

    fn poll_timeout(&self) -> Option<Time> {
        Some(self.core.poll_timeout())
    }

    fn poll_transmit(&mut self, _: Time) -> Option<(SocketAddr, Vec<u8>)> {
        if self.core.has_commands() {
            self.commands_ready.notify_one();
        }
        loop {
            match self.core.poll_transmit()? {
                Transmit { to: Address::Udp(to), bytes } => return Some((to, bytes)),
                // A stream that has closed or fallen behind loses it, as a network might.
                Transmit { to: Address::Stream(to), bytes } => {
                    _ = self.streams.get(&to).map(|queue| queue.try_send(bytes))
                }
                Transmit { to: Address::Channel(_), .. } => {}
            }
        }
    }
}
