//! A UDP socket that never blocks, and shows IPv4 addresses as such even when it is dual-stack.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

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

/// The addresses that a socket which is `bound` so has on the networks that lead to `others`.
pub(crate) fn local_addresses(bound: SocketAddr, others: &[SocketAddr]) -> Vec<SocketAddr> {
    // Connecting a UDP socket sends nothing. It only makes the system choose a route.
    let towards = |other: &SocketAddr| {
        let any: IpAddr = if other.is_ipv4() {
            Ipv4Addr::UNSPECIFIED.into()
        } else {
            Ipv6Addr::UNSPECIFIED.into()
        };
        let probe = std::net::UdpSocket::bind((any, 0)).ok()?;
        probe.connect(other).ok()?;
        Some(SocketAddr::new(probe.local_addr().ok()?.ip(), bound.port()))
    };
    let of_family =
        |is_ipv4: bool| others.iter().filter(|other| other.is_ipv4() == is_ipv4).find_map(towards);
    match bound.ip().is_unspecified() {
        true => [true, false]
            .into_iter()
            .filter(|&is_ipv4| is_ipv4 || bound.is_ipv6())
            .filter_map(of_family)
            .collect(),
        false => vec![bound],
    }
}
