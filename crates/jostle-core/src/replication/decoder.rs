//! The receiving half of a link's codec: the registers that updates are differences from.

use super::delta::{Baseline, Delta, Origin};
use super::encoder::ShortId;
use super::record::Record;
use crate::base::codec;

/// What a link has said of one entity.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Update {
    /// Every channel, as far as the sender has seen fit to send it.
    pub record: Record,
    /// Whether this is its last word on the entity for now.
    pub withdrawn: bool,
}

#[derive(Debug, Default)]
struct Registers {
    /// Each record, with the number of the packet that it came in.
    kept: [Option<(u64, Record)>; 2],
    /// The latest packet that had an update for this short id.
    newest: u64,
}

/// Reads the updates of one [`Encoder`](super::Encoder), in whatever order their packets come.
#[derive(Debug, Default)]
pub struct Decoder {
    /// By short id.
    registers: Vec<Registers>,
}

impl Decoder {
    /// The updates in a payload of the packet with this `number`, but for those that later ones have
    /// overtaken. It stops at anything malformed, and at a short id of `most` or more.
    pub fn read(&mut self, number: u64, mut payload: &[u8], most: usize) -> Vec<Update> {
        let (mut updates, mut origin) = (Vec::new(), Origin::default());
        while let Some(short) =
            codec::take::<ShortId>(&mut payload).map(usize::from).filter(|&short| short < most)
            && let Some(delta) = Delta::take(&mut payload)
        {
            self.registers.resize_with(self.registers.len().max(short + 1), Registers::default);
            let (Registers { kept, newest }, header) = (&mut self.registers[short], delta.header);
            let is_whole = delta.id.is_some();
            let baseline = match &kept[usize::from(header.register)] {
                _ if is_whole => Baseline::Origin(origin),
                Some((since, record)) if *since < number => Baseline::Acknowledged(record),
                // The register has been reused, so the sender has said more since.
                _ => continue,
            };
            let Some(record) = delta.apply(baseline) else { break };
            if is_whole {
                origin = Origin::of(&record);
            }
            let other = &mut kept[usize::from(!header.register)];
            if header.keep && other.as_ref().is_none_or(|&(since, _)| since < number) {
                *other = Some((number, record.clone()));
            }
            if number > *newest {
                *newest = number;
                updates.push(Update { record, withdrawn: header.withdrawn });
            }
        }
        updates
    }
}
