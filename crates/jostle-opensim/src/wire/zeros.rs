//! Zero-coding: a run of zeros is written as one zero, and then its length.

use super::Malformed;

/// What a viewer makes room for. A datagram of zeros could otherwise swell 127-fold.
const MOST_UNPACKED: usize = 8192;

pub(super) fn pack(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::with_capacity(bytes.len());
    let runs = bytes.chunk_by(|&a, &b| a == 0 && b == 0);
    for run in runs.flat_map(|run| run.chunks(u8::MAX.into())) {
        match run {
            [0, ..] => packed.extend([0, run.len() as u8]),
            byte => packed.extend(byte),
        }
    }
    packed
}

pub(super) fn unpack(packed: &[u8]) -> Result<Vec<u8>, Malformed> {
    let (mut bytes, mut packed) = (Vec::with_capacity(packed.len()), packed.iter());
    while let Some(&byte) = packed.next() {
        let count = if byte == 0 { *packed.next().ok_or(Malformed::CutShort)? } else { 1 };
        bytes.resize(bytes.len() + usize::from(count), byte);
        if bytes.len() > MOST_UNPACKED {
            return Err(Malformed::TooLong { limit: MOST_UNPACKED });
        }
    }
    Ok(bytes)
}
