//! What a datagram turns out to be.

use super::handshake::Knock;
use super::{Links, Path, Slot, State};
use crate::traffic::Dropped;
use crate::wire::{self, Complaint, Datagram, Piece, Urgency};
use crate::{Time, VisitId};

/// What a datagram turned out to be.
pub(crate) enum Arrival {
    /// Nothing for the caller to act on.
    Nothing,
    /// Someone wants a link: [`Links::accept`] or [`Links::decline`] it.
    Knock(Box<Knock>),
    /// A link that this end dialled is open, and the other end answered with `payload`. The `early`
    /// datagrams overtook that answer, and can now be received.
    Answer { slot: Slot, payload: Vec<u8>, dialled: Time, early: Vec<(Path, Vec<u8>)> },
    /// A link that this end is dialling could not be read at the other.
    Complaint(Slot, Complaint),
    /// Someone says that a link which this end is dialling should try the path that this came by.
    Punch(Slot),
    /// A packet, which `opened` the link if the other end dialled it, or `moved` it to a new path.
    Packet { slot: Slot, opened: bool, moved: bool, pieces: Vec<Piece> },
}

impl Links {
    /// Takes in a datagram. One that is junk, forged or replayed is counted, and comes to nothing.
    pub(crate) fn receive(&mut self, now: Time, by: Path, bytes: &[u8]) -> Arrival {
        let dialing = |slot: &Slot| self.slots.get(*slot).is_some_and(|link| link.is_dialing());
        let arrival = match Datagram::parse(bytes).filter(|_| bytes.len() <= wire::MAX_DATAGRAM) {
            Some(Datagram::Data { urgency, slot, number, .. }) => {
                self.receive_packet(now, by, slot as Slot, (number, urgency), bytes)
            }
            Some(Datagram::Init { version, sender, echo, stamp, noise }) => {
                self.receive_init(now, by, (version, sender, echo, stamp), noise)
            }
            Some(Datagram::Reply { slot, sender, echo, noise }) => {
                self.receive_reply(now, slot as Slot, (sender, echo), noise)
            }
            Some(Datagram::Complaint { slot, complaint }) => Some(slot as Slot)
                .filter(|slot| dialing(slot) && self[*slot].is_trying(by))
                .map(|slot| Arrival::Complaint(slot, complaint))
                .ok_or(Dropped::Stray),
            Some(Datagram::Punch(from)) => {
                let slot =
                    self.find(from).filter(|slot| from != VisitId::BACKBONE && dialing(slot));
                Ok(slot.map_or(Arrival::Nothing, Arrival::Punch))
            }
            None => Err(Dropped::Junk),
        };
        arrival.unwrap_or_else(|cause| {
            self.traffic.count_dropped(cause);
            Arrival::Nothing
        })
    }

    /// Whether the link in `slot` may ask for work that is worth so many messages.
    pub(crate) fn allows(&mut self, now: Time, slot: Slot, messages: usize) -> bool {
        let allowed =
            self.slots[slot].usage.messages.take(now, messages, self.limits.messages_per_peer);
        if !allowed {
            self.traffic.count_dropped(Dropped::Limited);
        }
        allowed
    }

    fn receive_packet(
        &mut self,
        now: Time,
        by: Path,
        slot: Slot,
        header: (u16, Urgency),
        bytes: &[u8],
    ) -> Result<Arrival, Dropped> {
        let link = self.slots.get_mut(slot).ok_or(Dropped::Stray)?;
        if let State::Dialing(dialing) = &mut link.state {
            dialing.keep(by, bytes);
            return Ok(Arrival::Nothing);
        }
        let session = link.state.session().ok_or(Dropped::Stray)?;
        // Only a packet that decrypts is charged, or anyone could use up a link's allowance.
        let mut allowance = link.usage.packets;
        if !allowance.take(now, 1, self.limits.packets_per_peer) {
            return Err(Dropped::Limited);
        }
        let packet = session.open(now, bytes, header, &mut link.outbox, &mut self.budget)?;
        link.usage.packets = allowance;
        self.touched.push(slot);
        if matches!(link.state, State::Closing(..)) {
            return Ok(Arrival::Nothing);
        }

        let (opened, path) = (link.confirm(now, by), link.path);
        // A call for help takes a detour, so the probes that it follows may overtake it.
        if packet.is_newest || header.1 == Urgency::Distress {
            link.came_by(now, by, header.1, &mut self.rng);
        }
        link.state.session().into_iter().for_each(|session| session.liveness.hear(now));
        let for_the_caller = |piece: Piece| match piece {
            Piece::Frame(frame) => {
                let whole = link.assembler.add(*frame)?;
                link.steer(now, whole).map(|frame| Piece::Frame(frame.into()))
            }
            record => Some(record),
        };
        let pieces = wire::pieces(&packet.pieces).filter_map(for_the_caller).collect();
        Ok(Arrival::Packet { slot, opened, moved: link.path != path, pieces })
    }
}
