//! One version of one avatar's state: the thing that Jostle exists to deliver.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::codec::{put, take};
use crate::pose::{MAX_STATE, Rotation};
use crate::{Stamp, VisitId};

/// How often a moving avatar is sent although its prediction holds.
const REFRESH_MOVING: Duration = Duration::from_secs(3);
/// The same for a still one, which cannot drift. Links resend what they lose, so a refresh is only
/// the last line of defence.
const REFRESH_STILL: Duration = Duration::from_secs(6);
/// A hint must last until links have opened, and not make a ghost of more than 3 s if none does.
const HINT_LIFETIME: Duration = Duration::from_millis(2200);
/// An ending is remembered until every earlier pose has expired.
const ENDING_LIFETIME: Duration = Duration::from_secs(15);

// Which optional fields follow. The common ones fit the first byte of the varint.
const STATUS: u32 = 0b11;
const VELOCITY: u32 = 1 << 2;
const HEIGHT: u32 = 1 << 3;
const ROTATION: u32 = 1 << 4;
const JUMPS: u32 = 1 << 5;
const PROFILE: u32 = 1 << 6;
const STATE: u32 = 1 << 7;
const SPEECH: u32 = 1 << 8;
const LEAF: u32 = 1 << 9;
const SHELTERED: u32 = 1 << 10;

/// What a record says about its visit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// The backbone's word on where the avatar is, good until its own arrives.
    Hint,
    /// The avatar's own word.
    Present,
    /// A link to it timed out.
    Lost,
    /// It said goodbye.
    Left,
}

/// Tells one record from the others in a view, in a fifth of its bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mark([u8; 3]);

/// An avatar's state at one instant, from which receivers predict it until the next.
#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    /// Whose state it is.
    pub id: VisitId,
    /// When it was true.
    pub stamp: Stamp,
    /// Whether the avatar is there, and on whose word.
    pub status: Status,
    /// Ground, ground, height.
    pub position_cm: [i32; 3],
    /// Along the same axes.
    pub velocity_cm_s: [i16; 3],
    /// Which way it faces.
    pub rotation: Rotation,
    /// How many times it has teleported, wrapping.
    pub jumps: u8,
    /// The version of its profile; 0 when there is nothing to fetch.
    pub profile: u32,
    /// The numbers of the things that it has said lately.
    pub speech: Range<u32>,
    /// Whether nobody should rely on it.
    pub leaf: bool,
    /// Whether it is behind a NAT.
    pub sheltered: bool,
    /// The game's own bytes, if any.
    pub state: Option<Arc<[u8]>>,
}

impl Record {
    /// A present avatar that stands at `position`, in metres, with nothing else to say.
    pub fn standing(id: VisitId, stamp: Stamp, position: [f64; 3]) -> Self {
        Self {
            id,
            stamp,
            status: Status::Present,
            position_cm: centimetres(position),
            velocity_cm_s: [0; 3],
            rotation: Rotation::default(),
            jumps: 0,
            profile: 0,
            speech: 0..0,
            leaf: false,
            sheltered: false,
            state: None,
        }
    }

    /// The predicted position `seconds` after the stamp, in metres.
    pub fn position_after(&self, seconds: f64) -> [f64; 3] {
        let travelled = |axis: usize| f64::from(self.velocity_cm_s[axis]) * seconds;
        std::array::from_fn(|axis| (f64::from(self.position_cm[axis]) + travelled(axis)) * 0.01)
    }

    /// In metres a second.
    pub fn velocity(&self) -> [f64; 3] {
        self.velocity_cm_s.map(|speed| f64::from(speed) * 0.01)
    }

    /// The low bits of the id, which are random, mixed with what differs between its records.
    pub(crate) fn mark(&self) -> Mark {
        let ([.., a, b, c], [low, high]) =
            (self.id.to_bits().to_be_bytes(), self.stamp.0.to_le_bytes());
        Mark([a ^ self.status as u8, b ^ high, c ^ low])
    }

    pub(crate) fn is_moving(&self) -> bool {
        self.velocity_cm_s != [0; 3]
    }

    /// Whether the record says that the visit is over.
    pub(crate) fn is_ending(&self) -> bool {
        self.status >= Status::Lost
    }

    /// The same avatar as predicted for `stamp`, with another status.
    pub(crate) fn restated(&self, status: Status, stamp: Stamp) -> Self {
        let position = self.position_after(f64::from(stamp.millis_since(self.stamp)) * 1e-3);
        let moved = Self::standing(self.id, stamp, position);
        match status {
            Status::Lost | Status::Left => Self { status, leaf: self.leaf, ..moved },
            _ => Self { status, stamp, position_cm: moved.position_cm, ..self.clone() },
        }
    }

    /// Whether this record should replace `other`. A hint gives way to any word but an older hint.
    pub(crate) fn supersedes(&self, other: &Self) -> bool {
        let rank = |record: &Self| {
            (record.status != Status::Hint, record.stamp.millis_since(other.stamp), record.status)
        };
        rank(self) > rank(other)
    }

    /// Whether everything but the position and the velocity is as in `other`.
    pub(crate) fn looks_like(&self, other: &Self) -> bool {
        (self.status, self.rotation, self.jumps, self.profile, self.leaf, &self.state)
            == (other.status, other.rotation, other.jumps, other.profile, other.leaf, &other.state)
            && self.sheltered == other.sheltered
            && self.speech.end <= other.speech.end
    }

    /// How long after its stamp the avatar sends another at the latest.
    pub(crate) fn refresh(&self) -> Duration {
        if self.is_moving() { REFRESH_MOVING } else { REFRESH_STILL }
    }

    /// How long after its stamp the record is believed: through one missed refresh.
    pub(crate) fn lifetime(&self) -> Duration {
        match self.status {
            Status::Hint => HINT_LIFETIME,
            Status::Present => self.refresh() * 2 + Duration::from_secs(2),
            Status::Lost | Status::Left => ENDING_LIFETIME,
        }
    }

    /// Appends the record to `out`.
    pub fn write(&self, out: &mut Vec<u8>) {
        let ([x, y, z], [vx, vy, vz]) = (self.position_cm, self.velocity_cm_s);
        let flags = [
            (VELOCITY, (vx, vy) != (0, 0)),
            (HEIGHT, (z, vz) != (0, 0)),
            (ROTATION, self.rotation != Rotation::default()),
            (JUMPS, self.jumps != 0),
            (PROFILE, self.profile != 0),
            (STATE, self.state.is_some()),
            (SPEECH, !self.speech.is_empty()),
            (LEAF, self.leaf),
            (SHELTERED, self.sheltered),
        ];
        let set = flags.iter().filter(|(_, set)| *set);
        let flags = set.fold(self.status as u32, |flags, (flag, _)| flags | flag);
        put(out, &(self.id, self.stamp.0.to_le_bytes(), flags, x, y));
        put_if(out, flags & VELOCITY, &(vx, vy));
        put_if(out, flags & HEIGHT, &(z, vz));
        put_if(out, flags & ROTATION, &self.rotation.0.to_le_bytes());
        put_if(out, flags & JUMPS, &self.jumps);
        put_if(out, flags & PROFILE, &self.profile);
        put_if(out, flags & STATE, self.state.as_deref().unwrap_or_default());
        put_if(out, flags & SPEECH, &self.speech);
    }

    /// Reads a record. Flags and trailing fields from a later version are ignored.
    pub fn parse(mut bytes: &[u8]) -> Option<Self> {
        let input = &mut bytes;
        let (id, stamp, flags, x, y): (_, _, u32, _, _) = take(input)?;
        let (vx, vy) = take_if(input, flags & VELOCITY)?;
        let (z, vz) = take_if(input, flags & HEIGHT)?;
        let rotation = Rotation(u32::from_le_bytes(take_if(input, flags & ROTATION)?));
        let jumps = take_if(input, flags & JUMPS)?;
        let profile = take_if(input, flags & PROFILE)?;
        let state: &[u8] = take_if(input, flags & STATE)?;
        let speech = take_if(input, flags & SPEECH)?;
        let statuses = [Status::Hint, Status::Present, Status::Lost, Status::Left];
        (state.len() <= MAX_STATE && id != VisitId::BACKBONE).then(|| Self {
            id,
            stamp: Stamp(u16::from_le_bytes(stamp)),
            status: statuses[(flags & STATUS) as usize],
            position_cm: [x, y, z],
            velocity_cm_s: [vx, vy, vz],
            rotation,
            jumps,
            profile,
            speech,
            leaf: flags & LEAF != 0,
            sheltered: flags & SHELTERED != 0,
            state: (!state.is_empty()).then(|| state.into()),
        })
    }
}

/// A position in metres, rounded for the wire.
pub(crate) fn centimetres(position: [f64; 3]) -> [i32; 3] {
    position.map(|metres| (metres * 100.0).round() as i32)
}

fn put_if<T: Serialize + ?Sized>(out: &mut Vec<u8>, flag: u32, value: &T) {
    if flag != 0 {
        put(out, value);
    }
}

fn take_if<'a, T: Deserialize<'a> + Default>(input: &mut &'a [u8], flag: u32) -> Option<T> {
    if flag == 0 { Some(T::default()) } else { take(input) }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        serializer.serialize_bytes(&bytes)
    }
}

impl<'de> Deserialize<'de> for Record {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(<&[u8]>::deserialize(deserializer)?).ok_or(D::Error::custom("not a record"))
    }
}
