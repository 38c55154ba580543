//! Stands between one peer and its backbone, and keeps a copy of what the peer sends.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

pub struct Tap {
    socket: UdpSocket,
    backbone: SocketAddr,
    peer: Option<SocketAddr>,
    pub recorded: Vec<Vec<u8>>,
}

impl Tap {
    pub fn new(backbone: SocketAddr) -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_read_timeout(Some(Duration::from_millis(5))).unwrap();
        Self { socket, backbone, peer: None, recorded: Vec::new() }
    }

    pub fn address(&self) -> SocketAddr {
        self.socket.local_addr().unwrap()
    }

    /// Passes on a datagram, if one is waiting.
    pub fn relay(&mut self) {
        let mut buffer = [0; 1500];
        let Ok((length, from)) = self.socket.recv_from(&mut buffer) else { return };
        if from == self.backbone {
            self.socket.send_to(&buffer[..length], self.peer.unwrap()).unwrap();
        } else {
            self.peer = Some(from);
            self.recorded.push(buffer[..length].to_vec());
            self.inject(&buffer[..length]);
        }
    }

    /// Sends the backbone a datagram from where it takes the peer to be.
    pub fn inject(&self, datagram: &[u8]) {
        self.socket.send_to(datagram, self.backbone).unwrap();
    }
}
