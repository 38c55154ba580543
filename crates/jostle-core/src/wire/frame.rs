//! What a packet holds once it is decrypted: records and frames, each with its length.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::codec::{self, put, take};
use super::{Account, Address, Card, Mark, Record, Refusal, Signal};
use crate::trust::{Pass, Revocation, Signature};
use crate::{Time, VisitId};

/// Everything on a link that is not a record.
///
/// A link resends nearly every frame until it is acknowledged, in no particular order, so each must
/// be harmless when late or repeated. Kinds are numbered by position: append, and never reorder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum Frame {
    /// The link is over; the visit need not be.
    Close,
    /// Part `index` of the `count` that make up a frame too long for a packet.
    Fragment { serial: u32, index: u8, count: u8, bytes: Vec<u8> },
    /// Which avatars the receiver owes the sender.
    Advert(Advert),
    /// Records that the receiver is owed, but has probably had from another link.
    Offer(Vec<Mark>),
    /// The offered records that the sender lacks after all.
    Request(Vec<Mark>),
    /// Asks for an avatar's latest record, since the one held may be out of date. The avatar
    /// itself answers with a new one.
    Query(VisitId),
    /// On its way to one avatar.
    Routed(Routed),
    /// On its way to whoever stands nearest a peer.
    Seek(Seek),
    /// Asks for a parcel, at once or when the receiver has it.
    Ask { author: VisitId, item: Item },
    /// The answer to an `Ask`.
    Parcel(Parcel),
    /// To the backbone: whether the peer now reports. The highest `serial` holds.
    Mode { serial: u32, reporting: bool },
    /// To the backbone: the peer has teleported or lost its links, and wants entry peers.
    Enter(Record),
    /// To the backbone: what time is it? `sent` is on the peer's clock.
    AskTime { sent: Time },
    /// From the backbone: the answer to `AskTime`.
    Time { sent: Time, now: Time },
    /// From the backbone or a common neighbour: a hint of a peer that is in view, or about to be.
    Nearby(Record),
    /// From the backbone: the visit is over.
    Dismiss(Refusal),
    /// In the scheme `delaunay`: the sender takes the receiver for one of its neighbours.
    Heartbeat,
    /// A datagram of a forwarded link, on its way `to` the other end. It is not resent.
    Forward { to: VisitId, datagram: Vec<u8> },
    /// The answer to a `Forward` for someone to whom the sender has no direct link.
    NoWay(VisitId),
    /// Sent over a path that is being tried. It is not resent.
    Challenge(u32),
    /// The answer to a `Challenge`, which proves that its path delivers. It is not resent.
    Response(u32),
    /// On a forwarded link: the sender is about to try a direct path, and this is where it is.
    Reach(Card),
    /// The address from which the receiver's datagrams come.
    Observed(Address),
    /// The sender has lost the backbone, or a node has died, so the receiver may have lost it too.
    Outage,
    /// To the backbone: the peer's links, for its metrics.
    Tally(Tally),
    /// The backbone's signed word that some passes no longer hold.
    Revocation(Revocation),
    /// From the backbone: an operator's words to everyone. `sent` tells one from the next.
    Announcement { sent: Time, bytes: Vec<u8> },
    /// From the backbone: an operator asks what the peer makes of an avatar.
    Inquiry { serial: u32, about: VisitId },
    /// The answer to an `Inquiry`.
    Account { serial: u32, account: Account },
    /// From the backbone: the node at this address should serve the peer from now on.
    Redirect(SocketAddr),
    /// From the backbone: other nodes, for when this one fails.
    Fallbacks(Vec<SocketAddr>),
    /// On a link with a browser at one end: about a data channel for it.
    Signal(Signal),
    /// A `Forward` that its relay could not deliver, and that may cross `hops` more links to one
    /// that can. It is not resent.
    Onward { to: VisitId, hops: u8, datagram: Vec<u8> },
}

/// How a peer is linked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// Its open links that are direct.
    pub direct: u16,
    /// Those that a neighbour or the backbone forwards.
    pub forwarded: u16,
    /// Whether it is a leaf.
    pub leaf: bool,
}

/// The receiver's Voronoi cell among the sender's links.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Advert {
    /// The highest holds.
    pub serial: u32,
    /// Whether the sender takes the receiver for one of its Delaunay neighbours.
    pub neighbour: bool,
    /// Whether the sender has been where it is for long enough to know who is around it.
    pub settled: bool,
    /// The sender's links that border the cell. The receiver owes whoever is nearer to it than to
    /// any of them; one that it does not know only makes the cell larger.
    pub rivals: SmallVec<[VisitId; 8]>,
}

/// Cargo that peers pass on until it reaches one avatar.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Routed {
    /// Whom it is for.
    pub to: VisitId,
    /// How many more links it may cross.
    pub hops: u8,
    /// An encoded [`Cargo`], which only the recipient needs to understand.
    pub cargo: Vec<u8>,
}

/// What is routed to one avatar.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the variants describe their fields")]
pub enum Cargo {
    /// Asks for a link to the holder of `card`, which the overlay may have `needed`.
    Invite { card: Card, needed: bool },
    /// A [`Parcel`] sealed for the recipient.
    Letter(Vec<u8>),
    /// The avatar `from` has been handed message `number`.
    Receipt { from: VisitId, number: u32 },
    /// The holder of the card is dialling the recipient, who must open its NAT to it.
    Punch(Card),
    /// The avatar `from` has had no receipt for message `number`.
    Reminder { from: VisitId, number: u32 },
    /// Someone takes the recipient for lost, and only a new record can put that right.
    Missed,
}

/// A peer that looks for its place in the overlay.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Seek {
    /// How to dial it.
    pub card: Card,
    /// Where it is.
    pub hint: Record,
    /// How many links the walk has crossed.
    pub hops: u8,
    /// Whether it has just arrived, rather than checking that it is in the same overlay.
    pub arriving: bool,
    /// Whether the seeker has been given the receiver's card, and is dialling it.
    pub dialling: bool,
}

/// Something that an avatar signs, and that others fetch when its record mentions it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Item {
    /// Its profile, of at least this version.
    Profile(u32),
    /// The thing that it said with this number.
    Speech(u32),
}

/// Content that proves its own author, whoever carried it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parcel {
    /// The author's pass.
    pub pass: Pass,
    /// The encoded content.
    pub content: Vec<u8>,
    /// The author's signature of the content.
    pub signature: Signature,
}

/// One element of a packet.
#[derive(Debug, Clone, PartialEq)]
pub enum Piece {
    /// An avatar's state.
    Record(Record),
    /// Anything else.
    Frame(Box<Frame>),
}

impl Frame {
    /// The frame as it stands in a packet.
    pub fn to_piece(&self) -> Vec<u8> {
        let body = codec::encode(self);
        let mut piece = codec::encode(&(body.len() << 1 | 1));
        piece.extend(body);
        piece
    }
}

impl Record {
    /// Appends the record as it stands in a packet.
    pub fn write_piece(&self, out: &mut Vec<u8>) {
        let start = out.len();
        self.write(out);
        let length = out.len() - start;
        put(out, &(length << 1));
        let header = out.len() - start - length;
        out[start..].rotate_right(header);
    }
}

/// The pieces of a packet, skipping those that this version cannot read.
pub fn pieces(mut packet: &[u8]) -> impl Iterator<Item = Piece> {
    let framed = std::iter::from_fn(move || {
        let header: usize = take(&mut packet)?;
        Some((header & 1 == 1, packet.split_off(..header >> 1)?))
    });
    framed.filter_map(|(is_frame, body)| match is_frame {
        true => codec::decode(body).map(Piece::Frame),
        false => Record::parse(body).map(Piece::Record),
    })
}
