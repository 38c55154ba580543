//! The one exchange of STUN (RFC 8489) by which a browser learns its public address.

use std::net::{IpAddr, SocketAddr};

const BINDING_REQUEST: [u8; 2] = [0x00, 0x01];
const BINDING_SUCCESS: [u8; 2] = [0x01, 0x01];
const XOR_MAPPED_ADDRESS: [u8; 2] = [0x00, 0x20];
const COOKIE: [u8; 4] = [0x21, 0x12, 0xa4, 0x42];
const HEADER: usize = 20;

/// A binding request, as a browser sends it.
pub fn request(transaction: [u8; 12]) -> Vec<u8> {
    [&BINDING_REQUEST[..], &[0, 0], &COOKIE, &transaction].concat()
}

/// The answer to `datagram`, if that is a binding request. It is at most 24 bytes longer.
pub fn answer(datagram: &[u8], from: SocketAddr) -> Option<Vec<u8>> {
    let (header, attributes) = datagram.split_first_chunk::<HEADER>()?;
    let (length, mask) = (u16::from_be_bytes([header[2], header[3]]), &header[4..]);
    if header[..2] != BINDING_REQUEST
        || !mask.starts_with(&COOKIE)
        || usize::from(length) != attributes.len()
    {
        return None;
    }
    let (family, ip) = match from.ip().to_canonical() {
        IpAddr::V4(ip) => (1, ip.octets().to_vec()),
        IpAddr::V6(ip) => (2, ip.octets().to_vec()),
    };
    let masked = |bytes: &[u8]| bytes.iter().zip(mask).map(|(a, b)| a ^ b).collect::<Vec<u8>>();
    let value = [vec![0, family], masked(&from.port().to_be_bytes()), masked(&ip)].concat();
    let size = value.len() as u8;
    let attribute = [&XOR_MAPPED_ADDRESS[..], &[0, size], &value].concat();
    Some([&BINDING_SUCCESS[..], &[0, size + 4], mask, &attribute].concat())
}
