//! A state machine, joined to its socket and its clock.

use std::io;
use std::net::SocketAddr;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

use jostle_core::{Time, Transmit};

use super::reactor::{Driven, Turn};
use super::socket::Received;
use super::{Clock, Reactor, Socket};

/// The most datagrams in one turn, so that a flood starves neither the game nor other sockets.
const BATCH: usize = 16;

/// What the core's peer and backbone have in common.
pub(crate) trait Machine: Send + 'static {
    fn handle_datagram(&mut self, now: Time, from: SocketAddr, bytes: &[u8]);

    fn handle_timeout(&mut self, now: Time);

    /// When the next timeout is due, or `None` once the machine has no more use for its socket.
    fn poll_timeout(&self) -> Option<Time>;

    fn poll_transmit(&mut self) -> Option<Transmit>;

    /// The tasks for which there is news.
    fn poll_wakers(&mut self) -> Vec<Waker> {
        Vec::new()
    }
}

pub(crate) struct Endpoint<M> {
    clock: Clock,
    address: SocketAddr,
    state: Mutex<State<M>>,
}

struct State<M> {
    machine: M,
    /// Taken when the endpoint closes, which frees the port at once.
    socket: Option<Socket>,
}

impl<M: Machine> Endpoint<M> {
    /// Hands `machine` to `reactor`, which drives it until it is closed or has finished.
    pub(crate) fn start(
        reactor: &Reactor,
        machine: M,
        mut socket: Socket,
        clock: Clock,
    ) -> io::Result<Arc<Self>> {
        let (address, token) = (socket.address(), reactor.watch(&mut socket)?);
        let state = Mutex::new(State { machine, socket: Some(socket) });
        let endpoint = Arc::new(Self { clock, address, state });
        reactor.drive(token, endpoint.clone())?;
        Ok(endpoint)
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.address
    }

    /// Reads from the machine.
    pub(crate) fn look<T>(&self, read: impl FnOnce(&M, Time) -> T) -> T {
        read(&self.lock().machine, self.clock.now())
    }

    /// Acts on the machine, and sends whatever that gives rise to.
    pub(crate) fn act<T>(&self, action: impl FnOnce(&mut M, Time) -> T) -> T {
        self.change(|state| action(&mut state.machine, self.clock.now()))
    }

    /// Closes the socket, without a word to anyone.
    pub(crate) fn close(&self) {
        self.lock().socket = None;
    }

    /// The clock must be read inside `change`, or two threads could make it run backwards.
    fn change<T>(&self, change: impl FnOnce(&mut State<M>) -> T) -> T {
        let mut state = self.lock();
        let result = change(&mut state);
        state.flush();
        let wakers = state.machine.poll_wakers();
        // An executor may poll a task from within `wake`.
        drop(state);
        wakers.into_iter().for_each(Waker::wake);
        result
    }

    fn lock(&self) -> MutexGuard<'_, State<M>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<M: Machine> State<M> {
    fn turn(&mut self, clock: Clock, buffer: &mut [u8]) -> Option<Turn> {
        self.socket.as_ref()?;
        // Reading comes first, so that a late tick takes no waiting answer for silence.
        let unread = self.receive(clock, buffer);
        self.machine.handle_timeout(clock.now());
        self.flush();
        Some(Turn { unread, rest: self.machine.poll_timeout()? - clock.now() })
    }

    fn flush(&mut self) {
        let Some(socket) = &self.socket else { return };
        while let Some(transmit) = self.machine.poll_transmit() {
            socket.send(transmit.to, &transmit.bytes);
        }
    }

    /// Takes in up to a [`BATCH`] of datagrams, and says whether more may be waiting.
    fn receive(&mut self, clock: Clock, buffer: &mut [u8]) -> bool {
        for _ in 0..BATCH {
            match self.socket.as_ref().map(|socket| socket.receive(buffer)) {
                Some(Received::Datagram(from, bytes)) => {
                    self.machine.handle_datagram(clock.now(), from, bytes);
                    self.flush();
                }
                Some(Received::Bounce) => {}
                Some(Received::Nothing) | None => return false,
            }
        }
        true
    }
}

impl<M: Machine> Driven for Endpoint<M> {
    fn turn(&self, buffer: &mut [u8]) -> Option<Turn> {
        let turn = AssertUnwindSafe(|| self.change(|state| state.turn(self.clock, buffer)));
        // A panic is a bug, but it should end only this endpoint, not all that share the thread.
        let next = panic::catch_unwind(turn).unwrap_or(None);
        if next.is_none() {
            self.close();
        }
        next
    }
}
