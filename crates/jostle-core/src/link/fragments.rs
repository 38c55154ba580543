//! Frames that are too long for a packet, cut up and put together again.

use std::collections::VecDeque;

use smallvec::{SmallVec, smallvec};

use crate::wire::{Frame, codec};

/// Short enough to fit a packet under the smallest upload budget.
const FRAGMENT_BYTES: usize = 640;
/// Room for the longest message, with its pass and signature.
const MAX_FRAGMENTS: u8 = 10;
/// Frames go in order, so only losses leave more than one incomplete.
const MAX_INCOMPLETE: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Fragmenter {
    serial: u32,
}

impl Fragmenter {
    /// The pieces that carry `frame`.
    pub(super) fn split(&mut self, frame: &Frame) -> SmallVec<[Vec<u8>; 1]> {
        let whole = frame.to_piece();
        if whole.len() <= FRAGMENT_BYTES {
            return smallvec![whole];
        }
        self.serial = self.serial.wrapping_add(1);
        let (serial, body) = (self.serial, codec::encode(frame));
        let count = body.len().div_ceil(FRAGMENT_BYTES) as u8;
        let parts = (0..count).zip(body.chunks(FRAGMENT_BYTES));
        parts
            .map(|(index, bytes)| Frame::Fragment { serial, index, count, bytes: bytes.into() })
            .map(|fragment| fragment.to_piece())
            .collect()
    }
}

#[derive(Debug, Default)]
pub(super) struct Assembler {
    incomplete: VecDeque<(u32, Vec<Option<Vec<u8>>>)>,
}

impl Assembler {
    /// Passes a whole frame through. Keeps a fragment, and returns the frame that it completes.
    pub(super) fn add(&mut self, frame: Frame) -> Option<Frame> {
        let Frame::Fragment { serial, index, count, bytes } = frame else {
            return Some(frame);
        };
        let known = self.incomplete.iter().position(|(known, _)| *known == serial);
        let mut parts = match known.and_then(|at| self.incomplete.remove(at)) {
            Some((_, parts)) => parts,
            None => vec![None; usize::from(count.min(MAX_FRAGMENTS))],
        };
        *parts.get_mut(usize::from(index))? = Some(bytes);
        if parts.iter().all(Option::is_some) {
            let body: Vec<u8> = parts.into_iter().flatten().flatten().collect();
            return codec::decode(&body);
        }
        self.incomplete.truncate(MAX_INCOMPLETE - 1);
        self.incomplete.push_front((serial, parts));
        None
    }
}
