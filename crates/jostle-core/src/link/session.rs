//! An open link's packets: numbered, encrypted and acknowledged.

use std::time::Duration;

use snow::StatelessTransportState;

use super::Budget;
use super::flight::Flight;
use super::liveness::Liveness;
use super::outbox::{Load, Outbox};
use super::received::{Ack, Received};
use crate::traffic::{Dropped, Traffic};
use crate::wire::{Datagram, Record, Urgency};
use crate::{Time, VisitId};

const TAG: usize = 16;
/// More than any record takes, since one is written before it is known to fit.
const MAX_RECORD: usize = 128;
/// What a packet takes besides its pieces, without IP and UDP.
pub const PACKET_OVERHEAD: usize = Datagram::DATA_HEADER + Ack::SIZE + TAG;

pub(super) struct Session {
    cipher: StatelessTransportState,
    remote_slot: u32,
    pub(super) received: Received,
    pub(super) flight: Flight,
    pub(super) liveness: Liveness,
}

/// A packet that decrypted.
pub(super) struct Opened {
    pub(super) pieces: Vec<u8>,
    pub(super) is_newest: bool,
}

impl Session {
    pub(super) fn new(
        now: Time,
        cipher: StatelessTransportState,
        remote_slot: u32,
        round_trip: Duration,
    ) -> Self {
        Self {
            cipher,
            remote_slot,
            received: Received::new(),
            flight: Flight::new(round_trip),
            liveness: Liveness::new(now),
        }
    }

    /// When a packet must go, even an empty one.
    pub(super) fn upkeep_due(&self) -> Time {
        self.received.ack_due().min(self.liveness.probe_due())
    }

    /// Makes the next packet, with up to `room` bytes from the outbox.
    pub(super) fn seal<'a>(
        &mut self,
        now: Time,
        outbox: &mut Outbox,
        room: usize,
        latest: impl Fn(VisitId) -> Option<&'a Record>,
        traffic: &mut Traffic,
    ) -> Vec<u8> {
        let mut plain = Vec::with_capacity(Ack::SIZE + room + MAX_RECORD);
        plain.extend(self.received.take_ack().to_bytes());
        let (load, mut urgency) = outbox.pack(now, &mut plain, room, latest, traffic);
        if now >= self.liveness.probe_due() {
            self.liveness.probed(now, self.flight.round_trip());
            urgency = Urgency::Probe;
        }
        let number = self.flight.launch(now, urgency, load);
        self.encrypt(number, urgency, &plain)
    }

    /// Makes a packet for a path that may not work, and so leaves everything that is due, due.
    pub(super) fn seal_aside(&mut self, now: Time, urgency: Urgency, pieces: &[u8]) -> Vec<u8> {
        let number = self.flight.launch(now, urgency, Load::default());
        self.encrypt(number, urgency, &[&self.received.ack().to_bytes(), pieces].concat())
    }

    fn encrypt(&self, number: u64, urgency: Urgency, plain: &[u8]) -> Vec<u8> {
        let length = Datagram::DATA_HEADER + plain.len() + TAG;
        let mut datagram = Vec::with_capacity(length);
        Datagram::Data { urgency, slot: self.remote_slot, number: number as u16, sealed: &[] }
            .write(&mut datagram);
        datagram.resize(length, 0);
        let (header, sealed) = datagram.split_at_mut(Datagram::DATA_HEADER);
        self.cipher
            .write_message_with_additional_data(number, header, plain, sealed)
            .expect("the buffer is sized for the message and its tag");
        datagram
    }

    /// Decrypts a packet whose header has been parsed, and acts on its acknowledgement.
    pub(super) fn open(
        &mut self,
        now: Time,
        datagram: &[u8],
        (number, urgency): (u16, Urgency),
        outbox: &mut Outbox,
        budget: &mut Budget,
    ) -> Result<Opened, Dropped> {
        let (header, sealed) = datagram.split_at(Datagram::DATA_HEADER);
        let length = datagram.len().checked_sub(PACKET_OVERHEAD).ok_or(Dropped::Junk)?;
        let number = self.received.fresh(number).ok_or(Dropped::Replayed)?;
        let mut plain = vec![0; Ack::SIZE + length];
        self.cipher
            .read_message_with_additional_data(number, header, sealed, &mut plain)
            .map_err(|_| Dropped::Forged)?;

        let ack = Ack::from_bytes(*plain.first_chunk().ok_or(Dropped::Junk)?);
        let (delivered, lost) = self.flight.acknowledge(now, ack, outbox);
        budget.observe(delivered, lost);
        plain.drain(..Ack::SIZE);
        Ok(Opened { pieces: plain, is_newest: self.received.insert(now, number, urgency) })
    }
}
