//! Payloads that are too long for a packet, cut up and put together again.

use std::collections::VecDeque;

use smallvec::{SmallVec, smallvec};

use super::message::LinkMessage;
use crate::wire::{Kind, Message, Payload};

/// Short enough to fit a packet under the smallest upload budget.
const FRAGMENT_BYTES: usize = 640;
/// Room for the longest message, with its pass and signature.
const MAX_FRAGMENTS: u8 = 10;
/// Fragments go in order, so only losses leave more than one incomplete.
const MAX_INCOMPLETE: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Fragmenter {
    serial: u32,
}

impl Fragmenter {
    /// What carries `payload`, each part as it stands in a packet.
    pub(super) fn split(&mut self, payload: Payload) -> SmallVec<[Vec<u8>; 1]> {
        if payload.bytes.len() + Kind::HEADER <= FRAGMENT_BYTES {
            return smallvec![payload.framed()];
        }
        self.serial = self.serial.wrapping_add(1);
        let (serial, whole) = (self.serial, payload.framed());
        let count = whole.len().div_ceil(FRAGMENT_BYTES) as u8;
        let parts = (0..count).zip(whole.chunks(FRAGMENT_BYTES));
        parts
            .map(|(index, bytes)| LinkMessage::Fragment {
                serial,
                index,
                count,
                bytes: bytes.into(),
            })
            .map(|fragment| fragment.to_payload().framed())
            .collect()
    }
}

#[derive(Debug, Default)]
pub(super) struct Assembler {
    incomplete: VecDeque<(u32, Vec<Option<Vec<u8>>>)>,
}

impl Assembler {
    /// Keeps part `index` of `count`, and returns the payload that it completes.
    pub(super) fn add(
        &mut self,
        serial: u32,
        (index, count): (u8, u8),
        bytes: Vec<u8>,
    ) -> Option<Payload> {
        let known = self.incomplete.iter().position(|(known, _)| *known == serial);
        let mut parts = match known.and_then(|at| self.incomplete.remove(at)) {
            Some((_, parts)) => parts,
            None => vec![None; usize::from(count.min(MAX_FRAGMENTS))],
        };
        *parts.get_mut(usize::from(index))? = Some(bytes);
        if parts.iter().all(Option::is_some) {
            let whole: Vec<u8> = parts.into_iter().flatten().flatten().collect();
            return Payload::all_in(&whole).next();
        }
        self.incomplete.truncate(MAX_INCOMPLETE - 1);
        self.incomplete.push_front((serial, parts));
        None
    }
}
