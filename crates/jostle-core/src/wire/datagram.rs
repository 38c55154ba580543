//! The part of a datagram that is in the clear.

use crate::base::VisitId;

/// The largest UDP payload that Jostle sends: it fits any path on the internet.
pub const MAX_DATAGRAM: usize = 1200;

// First bytes lie outside the ranges of STUN, DTLS and RTP, so that those can share the socket.
const INIT: u8 = 0xd0;
const REPLY: u8 = 0xd1;
const COMPLAINT: u8 = 0xd2;
const PUNCH: u8 = 0xd3;
const PART: u8 = 0xd4;
const DATA: u8 = 0xe0;

/// How soon the sender of a packet wants it acknowledged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// With whatever the receiver sends next.
    Lazy,
    /// Soon, in a packet of its own if need be.
    Prompt,
    /// At once: the sender doubts that the link is alive.
    Probe,
    /// At once, and over the path that this came by: the usual one has stopped working.
    Distress,
}

/// Why a handshake could not even be read. Anyone can forge one, so it only explains a failure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub enum Complaint {
    /// The other end speaks this version of the wire format instead.
    Version(u8),
    /// The handshake was encrypted for another key.
    Key,
    /// It was over a limit on handshakes.
    Busy,
}

/// One UDP payload. A *slot* is the 24-bit number by which one end knows a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum Datagram<'a> {
    /// The first Noise message, from the dialer's `sender` slot. Each path that it is tried on has
    /// its own `echo`. The `stamp` shows cheaply that the dialer knows whom it is dialling.
    Init { version: u8, sender: u32, echo: u32, stamp: u32, noise: &'a [u8] },
    /// The second Noise message, to the dialer's `slot` from the `sender` slot.
    Reply { slot: u32, sender: u32, echo: u32, noise: &'a [u8] },
    /// The answer to an unreadable `Init`.
    Complaint { slot: u32, complaint: Complaint },
    /// Opens the sender's NAT to an `Init` that is on its way, and shows where to send it.
    Punch(VisitId),
    /// Part `index` of `count` of an `Init` that is too long for one datagram, and has this `echo`.
    Part { echo: u32, index: u8, count: u8, bytes: &'a [u8] },
    /// A packet on an open link: the low bits of its number, and its encrypted payloads.
    Data { urgency: Urgency, slot: u32, number: u16, sealed: &'a [u8] },
}

impl<'a> Datagram<'a> {
    /// The length of a `Data` datagram's header, which the encryption authenticates.
    pub(crate) const DATA_HEADER: usize = 6;

    /// Splits a datagram into its fields, if it is one of Jostle's.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let slot = |a: u8, b: u8, c: u8| u32::from_le_bytes([a, b, c, 0]);
        Some(match *bytes {
            [INIT, version, a, b, c, ref rest @ ..] => {
                let (echo, rest) = word(rest)?;
                let (stamp, noise) = word(rest)?;
                Self::Init { version, sender: slot(a, b, c), echo, stamp, noise }
            }
            [REPLY, a, b, c, d, e, f, ref rest @ ..] => {
                let (echo, noise) = word(rest)?;
                Self::Reply { slot: slot(a, b, c), sender: slot(d, e, f), echo, noise }
            }
            [COMPLAINT, a, b, c, version] => Self::Complaint {
                slot: slot(a, b, c),
                complaint: match version {
                    0 => Complaint::Key,
                    u8::MAX => Complaint::Busy,
                    _ => Complaint::Version(version),
                },
            },
            [PART, index, count, ref rest @ ..] => {
                let (echo, bytes) = word(rest)?;
                Self::Part { echo, index, count, bytes }
            }
            [PUNCH, a, b, c, d, e, f] => Self::Punch([a, b, c, d, e, f].into()),
            [kind, a, b, c, low, high, ref sealed @ ..] => Self::Data {
                urgency: *[Urgency::Lazy, Urgency::Prompt, Urgency::Probe, Urgency::Distress]
                    .get(usize::from(kind.checked_sub(DATA)?))?,
                slot: slot(a, b, c),
                number: u16::from_le_bytes([low, high]),
                sealed,
            },
            _ => return None,
        })
    }

    /// Appends the datagram to `out`.
    pub fn write(&self, out: &mut Vec<u8>) {
        let bytes = |slot: u32| slot.to_le_bytes().into_iter().take(3);
        match *self {
            Self::Init { version, sender, echo, stamp, noise } => {
                out.extend([INIT, version].into_iter().chain(bytes(sender)));
                out.extend([echo, stamp].into_iter().flat_map(u32::to_le_bytes));
                out.extend(noise);
            }
            Self::Reply { slot, sender, echo, noise } => {
                out.extend([REPLY].into_iter().chain(bytes(slot)).chain(bytes(sender)));
                out.extend(echo.to_le_bytes());
                out.extend(noise);
            }
            Self::Complaint { slot, complaint } => {
                let version = match complaint {
                    Complaint::Version(version) => version,
                    Complaint::Key => 0,
                    Complaint::Busy => u8::MAX,
                };
                out.extend([COMPLAINT].into_iter().chain(bytes(slot)).chain([version]));
            }
            Self::Part { echo, index, count, bytes } => {
                out.extend([PART, index, count].into_iter().chain(echo.to_le_bytes()));
                out.extend(bytes);
            }
            Self::Punch(from) => out.extend([PUNCH].into_iter().chain(<[u8; 6]>::from(from))),
            Self::Data { urgency, slot, number, sealed } => {
                out.extend([DATA + urgency as u8].into_iter().chain(bytes(slot)));
                out.extend(number.to_le_bytes());
                out.extend(sealed);
            }
        }
    }

    pub(crate) fn to_vec(self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write(&mut out);
        out
    }
}

fn word(bytes: &[u8]) -> Option<(u32, &[u8])> {
    bytes.split_first_chunk().map(|(word, rest)| (u32::from_le_bytes(*word), rest))
}
