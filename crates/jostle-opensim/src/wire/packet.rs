//! The frame around a message: flags, a sequence number, and acknowledgements at the end.

use super::reader::Reader;
use super::{Kind, Malformed, zeros};

const ZERO_CODED: u8 = 0x80;
const RELIABLE: u8 = 0x40;
const RESENT: u8 = 0x20;
const ACKS_APPENDED: u8 = 0x10;

/// A list of acknowledgements is counted in one byte.
pub const MOST_ACKS: usize = u8::MAX as usize;

/// One datagram.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Packet {
    /// Its number. Each side counts its own, and a packet that is resent keeps it.
    pub sequence: u32,
    /// Whether it is resent until acknowledged.
    pub reliable: bool,
    /// Whether this is not the first copy.
    pub resent: bool,
    /// Whether the kind and the body travel zero-coded.
    pub zero_coded: bool,
    /// Which message it carries.
    pub kind: Kind,
    /// The message's fields.
    pub body: Vec<u8>,
    /// The other side's packets that it acknowledges in passing. At most [`MOST_ACKS`] are written.
    pub acks: Vec<u32>,
}

impl Packet {
    /// Reads a datagram, but does not look into the body.
    pub fn decode(datagram: &[u8]) -> Result<Self, Malformed> {
        let mut reader = Reader(datagram);
        let (flags, sequence) = (reader.u8()?, u32::from_be_bytes(reader.array()?));
        let extra_header = reader.u8()?;
        reader.skip(extra_header.into())?;

        let (message, acks) = match flags & ACKS_APPENDED {
            0 => (reader.0, Vec::new()),
            _ => split_acks(reader.0).ok_or(Malformed::CutShort)?,
        };
        let zero_coded = flags & ZERO_CODED != 0;
        let message = if zero_coded { &zeros::unpack(message)? } else { message };
        let mut reader = Reader(message);
        let kind = Kind::read(&mut reader)?;
        let (reliable, resent) = (flags & RELIABLE != 0, flags & RESENT != 0);
        Ok(Self { sequence, reliable, resent, zero_coded, kind, body: reader.0.into(), acks })
    }

    /// The datagram.
    pub fn encode(&self) -> Vec<u8> {
        let acks = &self.acks[..self.acks.len().min(MOST_ACKS)];
        let flag = |set: bool, bit: u8| if set { bit } else { 0 };
        let flags = flag(self.zero_coded, ZERO_CODED)
            | flag(self.reliable, RELIABLE)
            | flag(self.resent, RESENT)
            | flag(!acks.is_empty(), ACKS_APPENDED);
        let no_extra_header = [0];
        let mut datagram = [&[flags], &self.sequence.to_be_bytes()[..], &no_extra_header].concat();

        let message = [&self.kind.to_bytes()[..], &self.body].concat();
        datagram.extend(if self.zero_coded { zeros::pack(&message) } else { message });
        if !acks.is_empty() {
            datagram.extend(acks.iter().flat_map(|ack| ack.to_be_bytes()));
            datagram.push(acks.len() as u8);
        }
        datagram
    }
}

/// Appended acknowledgements are big-endian and never zero-coded, and their count comes last.
fn split_acks(bytes: &[u8]) -> Option<(&[u8], Vec<u32>)> {
    let (&count, rest) = bytes.split_last()?;
    let (message, acks) = rest.split_at(rest.len().checked_sub(4 * usize::from(count))?);
    Some((message, acks.as_chunks().0.iter().copied().map(u32::from_be_bytes).collect()))
}
