//! The settings of a backbone, and its start.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use jostle_core::DEFAULT_VIEW_DISTANCE_M;
use jostle_core::backbone::{BackboneConfig, OpenDoor};
use jostle_core::pose::MAX_COORDINATE_M;
use jostle_core::trust::Standard;

use super::{Backbone, HttpServer};
use crate::net::{self, Clock, Endpoint, Reactor, Socket};

/// Holds the logins of a few thousand peers that arrive together. Linux caps it at `rmem_max`.
const SOCKET_BUFFER_BYTES: usize = 4 * 1024 * 1024;
/// A port that is free for UDP is nearly always free for TCP, so a few tries are plenty.
const PORT_TRIES: usize = 16;
/// Positions are rounded to the centimetre, so a view needs to be well above that.
const LEAST_VIEW_DISTANCE_M: f64 = 0.1;

/// The settings of a backbone. [`Backbone::development`] makes one.
#[derive(Debug, Clone)]
#[must_use]
pub struct BackboneBuilder {
    address: String,
    view_distance_m: f64,
}

/// Why a backbone could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// Another program holds this address, for UDP or for TCP.
    #[error("the port of {0} is taken (address in use); stop what holds it, or choose another")]
    PortTaken(SocketAddr),
    /// The address is malformed, is not this machine's, or needs privileges.
    #[error("cannot listen on {address:?}; give an address of this machine, as host:port")]
    #[non_exhaustive]
    Address {
        /// As it was given.
        address: String,
        /// What the system said.
        source: io::Error,
    },
    /// This view distance is out of range.
    #[error("the view distance is {0} m; it must be {LEAST_VIEW_DISTANCE_M} to {MAX_COORDINATE_M}")]
    ViewDistance(f64),
    /// The system gave no thread, or no randomness.
    #[error("cannot start the backbone")]
    System(#[source] io::Error),
}

impl BackboneBuilder {
    pub(super) fn new(address: String) -> Self {
        Self { address, view_distance_m: DEFAULT_VIEW_DISTANCE_M }
    }

    /// How far avatars see in every space, in metres; 35 unless set.
    pub fn view_distance(mut self, metres: f64) -> Self {
        self.view_distance_m = metres;
        self
    }

    /// Binds the address and starts serving.
    pub fn start(self) -> Result<Backbone, StartError> {
        if !(LEAST_VIEW_DISTANCE_M..=MAX_COORDINATE_M).contains(&self.view_distance_m) {
            return Err(StartError::ViewDistance(self.view_distance_m));
        }
        let unusable = |source| StartError::Address { address: self.address.clone(), source };
        let address = net::resolve(&self.address).map_err(unusable)?[0];
        let (socket, listener) = bind(address).map_err(|error| match error.kind() {
            ErrorKind::AddrInUse => StartError::PortTaken(address),
            _ => unusable(error),
        })?;
        self.serve(socket, listener).map_err(StartError::System)
    }

    fn serve(&self, socket: Socket, listener: TcpListener) -> io::Result<Backbone> {
        let mut core = jostle_core::Backbone::new(BackboneConfig {
            door: Arc::new(OpenDoor { view_distance_m: self.view_distance_m }),
            ..BackboneConfig::development(&Standard, net::secret_seed()?)
        });
        let clock = Clock::start();
        // The first tick sets the schedule by which `/healthz` judges.
        core.handle_timeout(clock.now());
        let reactor = Reactor::spawn("jostle-backbone")?;
        let node = Endpoint::start(&reactor, core, socket, clock)?;
        let http = HttpServer::start(listener, node.clone()).inspect_err(|_| node.close())?;
        Ok(Backbone { node, _http: http })
    }
}

/// Binds one port for both UDP and TCP.
fn bind(address: SocketAddr) -> io::Result<(Socket, TcpListener)> {
    let attempt = || {
        let socket = Socket::bind(address, SOCKET_BUFFER_BYTES)?;
        TcpListener::bind(socket.address()).map(|listener| (socket, listener))
    };
    let tries = if address.port() == 0 { PORT_TRIES } else { 1 };
    (1..tries).fold(attempt(), |outcome, _| outcome.or_else(|_| attempt()))
}
