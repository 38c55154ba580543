//! The UDP socket to a region.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Instant;

/// Regions keep datagrams near 1,200 bytes, but let a large object overflow that.
const MOST_BYTES: usize = 8192;

/// To a circuit, a failure to send or receive is one more lost packet, so none is reported.
pub struct RegionSocket {
    socket: UdpSocket,
    buffer: [u8; MOST_BYTES],
}

impl RegionSocket {
    /// A socket that takes datagrams from `region` alone.
    pub fn open(region: SocketAddr) -> io::Result<Self> {
        let local: IpAddr = match region {
            SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((local, 0))?;
        socket.connect(region)?;
        Ok(Self { socket, buffer: [0; MOST_BYTES] })
    }

    pub fn send(&self, datagram: &[u8]) {
        let _ = self.socket.send(datagram);
    }

    /// The next datagram, if one comes before the deadline.
    pub fn receive(&mut self, deadline: Instant) -> Option<&[u8]> {
        // This refuses a wait of zero, which is what is left of a deadline that has passed.
        self.socket.set_read_timeout(Some(deadline - Instant::now())).ok()?;
        let length = self.socket.recv(&mut self.buffer).ok()?;
        Some(&self.buffer[..length])
    }
}
