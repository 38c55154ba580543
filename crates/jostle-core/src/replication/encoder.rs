//! The sending half of a link's codec: short ids, and the baseline that each entity is sent against.
//!
//! The receiver has two *registers* for each short id. One holds the baseline. Now and then an update
//! is marked to be kept in the other, and once that is acknowledged the two change roles. So an update
//! can be read whatever else was lost, and tells all that the lost ones did.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::delta;
use super::delta::{Baseline, Header, Origin};
use super::record::Record;
use crate::base::codec;

/// Stands for an entity on one link.
pub type ShortId = u16;

#[derive(Debug, Default)]
struct Registers {
    baseline: Option<Record>,
    /// Which of the two holds that.
    register: bool,
    /// Whether an update that is to be kept is on its way.
    is_awaited: bool,
    /// The packet that last carried the entity.
    last_packet: u64,
}

/// One update in a packet, and the record if it was to be kept.
type Carried = (ShortId, Option<Box<Record>>);

/// Writes updates for one [`Decoder`](super::Decoder).
#[derive(Debug, Default)]
pub struct Encoder {
    /// By short id.
    registers: Vec<Registers>,
    /// The packets whose fate is unknown, by number.
    in_flight: VecDeque<(u64, SmallVec<[Carried; 2]>)>,
    /// For the packet that is being written.
    origin: Origin,
}

impl Encoder {
    /// Appends an update to the packet with this `number`, unless that would grow beyond `limit`.
    /// Returns whether it did.
    pub fn write(
        &mut self,
        (number, packet, limit): (u64, &mut Vec<u8>, usize),
        short: ShortId,
        record: &Record,
        withdrawn: bool,
    ) -> bool {
        let is_first = self.in_flight.back().is_none_or(|&(last, _)| last != number);
        if is_first {
            self.origin = Origin::default();
        }
        let index = usize::from(short);
        self.registers.resize_with(self.registers.len().max(index + 1), Registers::default);
        let (registers, start) = (&mut self.registers[index], packet.len());
        let header =
            Header { register: registers.register, keep: !registers.is_awaited, withdrawn };
        let baseline = registers
            .baseline
            .as_ref()
            .map_or(Baseline::Origin(self.origin), Baseline::Acknowledged);
        codec::put(packet, &short);
        delta::write(packet, header, baseline, record);
        if packet.len() > limit {
            packet.truncate(start);
            return false;
        }

        if registers.baseline.is_none() {
            self.origin = Origin::of(record);
        }
        (registers.is_awaited, registers.last_packet) = (true, number);
        if is_first {
            self.in_flight.push_back((number, SmallVec::new()));
        }
        if let Some((_, carried)) = self.in_flight.back_mut() {
            carried.push((short, header.keep.then(|| record.clone().into())));
        }
        true
    }

    /// A packet has been `delivered`, or given up for lost. Returns the entities that must be sent again.
    pub fn settle(&mut self, number: u64, delivered: bool) -> Vec<ShortId> {
        let place = self.in_flight.iter().position(|&(sent, _)| sent == number);
        let (_, carried) = place.and_then(|place| self.in_flight.remove(place)).unwrap_or_default();
        let mut missed = Vec::new();
        for (short, kept) in carried {
            let registers = &mut self.registers[usize::from(short)];
            if let Some(kept) = kept {
                registers.is_awaited = false;
                if delivered {
                    (registers.baseline, registers.register) = (Some(*kept), !registers.register);
                }
            }
            missed.extend((!delivered && registers.last_packet == number).then_some(short));
        }
        missed
    }

    /// Frees a short id for another entity, unless an update of it may yet become a baseline.
    /// Returns whether it did.
    pub fn release(&mut self, short: ShortId) -> bool {
        match self.registers.get_mut(usize::from(short)) {
            Some(registers) if registers.is_awaited => return false,
            Some(registers) => *registers = Registers::default(),
            None => {}
        }
        true
    }
}
