//! A UDP socket that never blocks, and shows IPv4 addresses as such even when it is dual-stack.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs};

use mio::{Interest, Registry, Token};
use socket2::{Domain, Type};

/// What one attempt to receive gave.
pub(super) enum Received<'a> {
    Datagram(SocketAddr, &'a [u8]),
    /// Some systems report here that an earlier datagram bounced. Links time out by themselves.
    Bounce,
    Nothing,
}

pub(crate) struct Socket {
    udp: mio::net::UdpSocket,
    address: SocketAddr,
}

impl Socket {
    /// Binds `address`, and asks the kernel for buffers of `buffer_bytes` each way.
    pub(crate) fn bind(address: SocketAddr, buffer_bytes: usize) -> io::Result<Self> {
        let socket = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
        socket.set_nonblocking(true)?;
        // A system that refuses any of these still gives a socket that works.
        let _ = socket.set_recv_buffer_size(buffer_bytes);
        let _ = socket.set_send_buffer_size(buffer_bytes);
        if address.is_ipv6() {
            let _ = socket.set_only_v6(false);
        }
        socket.bind(&address.into())?;
        let udp = mio::net::UdpSocket::from_std(socket.into());
        Ok(Self { address: udp.local_addr()?, udp })
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.address
    }

    pub(super) fn register(&mut self, registry: &Registry, token: Token) -> io::Result<()> {
        registry.register(&mut self.udp, token, Interest::READABLE)
    }

    /// A datagram that the system will not take is lost, like one that the network drops.
    pub(super) fn send(&self, to: SocketAddr, bytes: &[u8]) {
        let to = match to {
            SocketAddr::V4(v4) if self.address.is_ipv6() => {
                SocketAddr::from((v4.ip().to_ipv6_mapped(), v4.port()))
            }
            _ => to,
        };
        let _ = self.udp.send_to(bytes, to);
    }

    pub(super) fn receive<'a>(&self, buffer: &'a mut [u8]) -> Received<'a> {
        match self.udp.recv_from(buffer).map_err(|error| error.kind()) {
            Ok((length, from)) => Received::Datagram(canonical(from), &buffer[..length]),
            Err(
                ErrorKind::ConnectionRefused
                | ErrorKind::ConnectionReset
                | ErrorKind::HostUnreachable
                | ErrorKind::NetworkUnreachable,
            ) => Received::Bounce,
            // Any other failure is tried again at the next tick.
            Err(_) => Received::Nothing,
        }
    }
}

/// The address with an IPv4-mapped IP made plain, so that one host has one name.
fn canonical(mut address: SocketAddr) -> SocketAddr {
    address.set_ip(address.ip().to_canonical());
    address
}

/// The addresses of `host:port`, of which there is at least one. IPv4 comes first, since every
/// other peer can dial that.
pub(crate) fn resolve(address: &str) -> io::Result<Vec<SocketAddr>> {
    let mut found: Vec<SocketAddr> = address.to_socket_addrs()?.map(canonical).collect();
    found.sort_by_key(SocketAddr::is_ipv6);
    if found.is_empty() { Err(ErrorKind::NotFound.into()) } else { Ok(found) }
}
