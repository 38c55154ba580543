//! What a region says, laid out by hand from the message template.

use jostle_opensim::Uuid;
use jostle_opensim::wire::{Kind, Packet};

pub type Message = (Kind, Vec<u8>);

/// The `PCode`s of an avatar and of a box.
pub const AVATAR: u8 = 47;
pub const BOX: u8 = 9;

pub fn reliable(sequence: u32, (kind, body): Message) -> Packet {
    Packet { sequence, reliable: true, resent: false, zero_coded: true, kind, body, acks: vec![] }
}

pub fn handshake(region: &str) -> Message {
    (Kind::REGION_HANDSHAKE, [&[0; 5][..], &short(&text(region)), &[0; 200]].concat())
}

pub fn arrival(at: [f64; 2]) -> Message {
    (Kind::AGENT_MOVEMENT_COMPLETE, [&[0; 32][..], &vector(at), &[0; 26]].concat())
}

/// A full description of one object at rest, on the `seat` with that local id unless it is 0.
pub fn object(
    code: u8,
    (local_id, id): (u32, Uuid),
    name: &str,
    at: [f64; 2],
    seat: u32,
) -> Message {
    let foot_plane = vec![0; if code == AVATAR { 16 } else { 0 }];
    let (first, last) = name.split_once(' ').unwrap_or_default();
    let names = format!("FirstName STRING RW SV {first}\nLastName STRING RW SV {last}");
    let fields: [&[u8]; _] = [
        &[0; 10],
        &[1],
        &local_id.to_le_bytes(),
        &[0],
        id.as_bytes(),
        &[0; 4],
        &[code],
        &[0; 14],
        &short(&[foot_plane, vector(at), vec![0; 48]].concat()),
        &seat.to_le_bytes(),
        &[0; 27],
        &long(b"textures"),
        &short(b""),
        &long(&text(&names)),
        &long(b""),
        &short(b"floating text"),
        &[0; 4 + 3 + 66],
    ];
    (Kind::OBJECT_UPDATE, fields.concat())
}

pub fn moved(local_id: u32, at: [f64; 2], [east, north]: [f64; 2]) -> Message {
    let speed = |value: f64| (((value + 128.0) / 256.0 * 65535.0) as u16).to_le_bytes();
    let velocity = [speed(east), speed(north), speed(0.0)].concat();
    let rest = speed(0.0).repeat(10);
    let data = [&local_id.to_le_bytes()[..], &[0, 1], &[0; 16], &vector(at), &velocity, &rest];
    let body = [&[0; 10][..], &[1], &short(&data.concat()), &long(b"")].concat();
    (Kind::IMPROVED_TERSE_OBJECT_UPDATE, body)
}

pub fn gone(local_id: u32) -> Message {
    (Kind::KILL_OBJECT, [&[1][..], &local_id.to_le_bytes()].concat())
}

pub fn kick(reason: &str) -> Message {
    (Kind::KICK_USER, [vec![0; 38], long(&text(reason))].concat())
}

pub fn farewell() -> Message {
    (Kind::LOGOUT_REPLY, vec![0; 33])
}

fn vector([x, y]: [f64; 2]) -> Vec<u8> {
    [x as f32, y as f32, 22.0].map(f32::to_le_bytes).concat()
}

fn text(text: &str) -> Vec<u8> {
    format!("{text}\0").into_bytes()
}

fn short(bytes: &[u8]) -> Vec<u8> {
    [&[bytes.len() as u8], bytes].concat()
}

fn long(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u16).to_le_bytes(), bytes].concat()
}
