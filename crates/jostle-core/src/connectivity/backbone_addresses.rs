//! The backbone's addresses: those that the game gave, and those that its nodes have told of.

use std::net::SocketAddr;
use std::time::Duration;

use super::session::MAX_FALLBACKS;
use crate::base::Time;

/// A redirect to a node that has failed this lately is not followed. The peer may be unable to
/// reach it, and any node can serve it.
const SHUN: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy)]
struct Known {
    socket: SocketAddr,
    given: bool,
    failed: Time,
}

/// The one in use is first.
#[derive(Debug)]
pub(crate) struct Addresses(Vec<Known>);

impl Addresses {
    pub(crate) fn new(given: &[SocketAddr]) -> Self {
        Self(
            given
                .iter()
                .map(|&socket| Known { socket, given: true, failed: Time::LONG_AGO })
                .collect(),
        )
    }

    pub(crate) fn current(&self) -> SocketAddr {
        self.0[0].socket
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    /// Turns to the one that failed longest ago, or never.
    pub(crate) fn fail(&mut self, now: Time) {
        self.0[0].failed = now;
        self.0.rotate_left(1);
        self.0.sort_by_key(|known| known.failed);
    }

    /// Takes word of nodes that are alive. They are the next to be tried.
    pub(crate) fn learn(&mut self, nodes: &[SocketAddr]) {
        for &socket in nodes.iter().take(MAX_FALLBACKS) {
            let place = self.place_of(socket);
            if place > 0 {
                self.0[1..=place].rotate_right(1);
            }
        }
    }

    /// Turns to `socket`, and returns whether that is a change.
    pub(crate) fn choose(&mut self, now: Time, socket: SocketAddr) -> bool {
        let place = self.place_of(socket);
        let changes = place > 0 && now - self.0[place].failed >= SHUN;
        if changes {
            self.0[..=place].rotate_right(1);
        }
        changes
    }

    /// Adds `socket` if it is new, in place of the last that was learned if there are too many.
    fn place_of(&mut self, socket: SocketAddr) -> usize {
        self.0.iter().position(|known| known.socket == socket).unwrap_or_else(|| {
            let mut learned = self.0.iter().enumerate().filter(|(_, known)| !known.given);
            if let Some((last, _)) = learned.nth(2 * MAX_FALLBACKS) {
                self.0.remove(last);
            }
            self.0.push(Known { socket, given: false, failed: Time::LONG_AGO });
            self.0.len() - 1
        })
    }
}
