//! What a peer does with a datagram, and with the end of a link.

use std::net::SocketAddr;
use std::time::Duration;

use super::{Entry, Learned, Peer, Stage};
use crate::haste::Haste;
use crate::link::{AT_ONCE, Arrival, Ended, Ending, Knock, PATIENCE, Slot};
use crate::range::Range;
use crate::traffic::Dropped;
use crate::wire::{Cargo, Frame, Greeting, Piece, Record, Refusal, Routed, Status, Welcome, codec};
use crate::{Time, VisitId};

/// A greeting older than this is a replay: its dialer has long given up.
const GREETING_LIFETIME: Duration = Duration::from_secs(5);
/// A smaller correction of the clock is not worth a new record.
const CLOCK_NOISE_MICROS: u64 = 20_000;
/// A notice of a lost avatar is dated this long after it was last heard: more than clocks differ.
const NOTICE_LEAD: Duration = Duration::from_millis(100);

impl Peer {
    /// Takes in a datagram. One that is junk, forged or replayed is counted and dropped.
    pub fn handle_datagram(&mut self, now: Time, from: SocketAddr, bytes: &[u8]) {
        self.wake(now);
        let arrival = self.parts.links.receive(now, from, bytes);
        self.act(now, |peer| {
            match arrival {
                Arrival::Nothing => {}
                Arrival::Knock(knock) => peer.knocked(*knock),
                Arrival::Answer { slot, payload, dialled } => {
                    peer.answered(slot, &payload, dialled)
                }
                Arrival::Complaint(slot, complaint) => {
                    if peer.parts.links[slot].peer() == VisitId::BACKBONE {
                        peer.parts.uplink.complained(complaint);
                    }
                }
                Arrival::Packet { slot, first, pieces } => peer.unpack(slot, first, pieces),
            }
            if peer.stage != Stage::Over {
                peer.mail.pursue(&mut peer.parts);
            }
        });
    }

    fn knocked(&mut self, knock: Knock) {
        let (id, greeting) = match self.check(&knock) {
            Ok(checked) => checked,
            Err(cause) => return self.parts.links.traffic.count_dropped(cause),
        };
        let parts = &mut self.parts;
        let welcome = match parts.links.find(id) {
            // Both dialled at once. The lower id's handshake is the one that goes on.
            Some(slot) if parts.links[slot].is_dialing() && parts.own.id() < id => {
                return parts.links.redial(slot, knock.from);
            }
            Some(slot) if parts.links[slot].is_dialing() => true,
            Some(slot) if greeting.sent <= parts.uplink.clock.shared(parts.links[slot].since()) => {
                return parts.links.traffic.count_dropped(Dropped::Replayed);
            }
            Some(_) => true,
            None => {
                self.strategy.make_room(parts, greeting.needed)
                    && parts.links.count() < parts.max_links
            }
        };
        if welcome {
            parts.links.accept(parts.now, knock, id, &true);
        } else {
            parts.links.decline(parts.now, knock, &false);
        }
    }

    /// The dialer and its greeting, if it has a pass for this space.
    fn check(&self, knock: &Knock) -> Result<(VisitId, Greeting), Dropped> {
        let (gate, now) = (&self.parts.uplink.gate, self.parts.shared_now());
        let greeting: Greeting = codec::decode(&knock.payload).ok_or(Dropped::Junk)?;
        if !self.is_admitted() {
            return Err(Dropped::Stray);
        }
        let claims = gate.check(&greeting.pass, now).ok_or(Dropped::Forged)?;
        if !knock.is_from(gate.suite(), &claims.key) || claims.visit() == self.id() {
            Err(Dropped::Forged)
        } else if now - greeting.sent > GREETING_LIFETIME {
            Err(Dropped::Replayed)
        } else {
            Ok((claims.visit(), greeting))
        }
    }

    fn answered(&mut self, slot: Slot, payload: &[u8], dialled: Time) {
        let accepted = match self.parts.links[slot].peer() {
            VisitId::BACKBONE => match codec::decode::<Result<Welcome, Refusal>>(payload) {
                Some(Ok(welcome)) => self.logged_in(welcome, dialled).is_some(),
                Some(Err(refusal)) => {
                    self.parts.links.abandon(slot);
                    return self.refused(refusal);
                }
                None => false,
            },
            _ => {
                codec::decode(payload) == Some(true) && {
                    self.opened(slot);
                    true
                }
            }
        };
        if !accepted {
            self.parts.links.remove(slot, Ending::NeverOpened);
        }
    }

    fn logged_in(&mut self, welcome: Welcome, dialled: Time) -> Option<()> {
        let parts = &mut self.parts;
        let range = Range::new(f64::from(welcome.view_distance_m));
        let admission = parts.uplink.welcomed((dialled, parts.now), &mut parts.links, welcome)?;
        let has_user = admission.claims.user.is_some();
        parts.view.range = range;
        self.mail.admitted(parts, has_user);
        parts.own.reassert();
        self.publish();
        self.look_around();
        Some(())
    }

    fn refused(&mut self, refusal: Refusal) {
        self.parts.uplink.refused(refusal);
        self.end_visit();
    }

    fn opened(&mut self, slot: Slot) {
        self.parts.links.at(slot).owe(self.parts.own.id(), AT_ONCE);
        self.strategy.link_opened(&mut self.parts, slot);
    }

    fn unpack(&mut self, slot: Slot, first: bool, pieces: Vec<Piece>) {
        let from = self.parts.links[slot].peer();
        if first {
            self.opened(slot);
        }
        // Records go first: a frame may rely on them, or end the link.
        let mut frames = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Record(record) => self.learn(record, from),
                Piece::Frame(frame) => frames.push(*frame),
            }
        }
        for frame in frames {
            if self.parts.links.find(from) == Some(slot) {
                self.handle_frame(slot, from, frame);
            }
        }
    }

    fn handle_frame(&mut self, slot: Slot, from: VisitId, frame: Frame) {
        let parts = &mut self.parts;
        match (frame, from) {
            (Frame::Close, _) => parts.links.closed_by_peer(parts.now, slot),
            (Frame::Routed(routed), _) if routed.to == parts.own.id() => self.unload(&routed),
            (Frame::Routed(routed), _) => parts.forward(routed, Some(from)),
            (Frame::Ask { author, item }, _) => self.mail.asked(parts, from, author, item),
            (Frame::Parcel(parcel), _) => {
                let author = self.mail.received(parts, parcel);
                if let Some(entry) = author.and_then(|author| parts.view.find(author)) {
                    self.reconsider(entry, true);
                }
            }
            (Frame::Seek(seek), _) => {
                if let Some((hint, via)) = self.strategy.seek(parts, seek) {
                    self.learn(hint, via);
                }
            }
            (Frame::Nearby(hint), _) => self.learn(hint, from),
            (Frame::Time { sent, now }, VisitId::BACKBONE) => self.set_clock(sent, now),
            (Frame::Query(id), _) if id == parts.own.id() => {
                parts.own.reassert_at(parts.now + NOTICE_LEAD)
            }
            (Frame::Dismiss(refusal), VisitId::BACKBONE) => self.refused(refusal),
            (frame, _) => self.strategy.handle_frame(parts, slot, frame),
        }
    }

    /// Takes a reading of the backbone's clock, and corrects what was dated by the last one.
    fn set_clock(&mut self, sent: Time, reading: Time) {
        let parts = &mut self.parts;
        let before = parts.shared_now();
        parts.uplink.set_clock(sent, reading, parts.now);
        let step = parts.shared_now().as_micros().saturating_sub(before.as_micros());
        if step.unsigned_abs() > CLOCK_NOISE_MICROS {
            parts.view.iter_mut().for_each(|known| known.dated = known.dated.shifted(-step));
            // Stamps only go forward, so a clock that was set back must first catch up.
            parts.own.reassert_at(parts.now + (before - parts.shared_now()));
        }
    }

    fn unload(&mut self, routed: &Routed) {
        match codec::decode(&routed.cargo) {
            Some(Cargo::Invite { card, needed }) => {
                let unlinked = self.parts.links.find(card.visit()).is_none();
                if unlinked && self.strategy.make_room(&mut self.parts, needed) {
                    self.parts.dial(&card, true);
                }
            }
            Some(Cargo::Letter(sealed)) => self.mail.letter(&mut self.parts, &sealed),
            Some(Cargo::Receipt { from, number }) => self.mail.receipt(from, number),
            None => {}
        }
    }

    /// Takes in a record that came over the link to `via`, and passes it on.
    fn learn(&mut self, record: Record, via: VisitId) {
        let parts = &mut self.parts;
        if record.id == parts.own.id() {
            return;
        }
        if record.status == Status::Lost
            && parts
                .view
                .get(record.id)
                .is_some_and(|known| known.linked && record.supersedes(&known.record))
            && let Some(link) = parts.links.to(record.id)
        {
            // If the avatar is alive after all, only a newer pose of its own can put that right.
            link.send(&Frame::Query(record.id), parts.now);
        }
        let dated = parts.uplink.clock.date(record.stamp, parts.now);
        let learned = parts.view.learn(parts.now, record, dated, via);
        match learned {
            Learned::News(entry, haste) => self.reconsider(entry, haste == Haste::Urgent),
            Learned::Repeat(entry) => self.reconsider(entry, false),
            Learned::Nothing => return,
        }
        self.strategy.learned(&mut self.parts, learned, via);
    }

    /// Shows or hides an avatar of which there is news, without waiting for the next survey.
    fn reconsider(&mut self, entry: Entry, eventful: bool) {
        let (now, shared_now, view) =
            (self.parts.now, self.parts.shared_now(), &mut self.parts.view);
        let (centre, range) = (view.centre, view.range);
        let known = &mut view[entry];
        self.sight.review(now, known, (&centre, &range), self.mail.parcels());
        self.mail.notice(shared_now, known);
        if eventful {
            self.sight.recheck(known.record.id);
        }
    }

    pub(super) fn settle_ended_links(&mut self) {
        while let Some(ended) = self.parts.links.poll_ended() {
            match ended.peer {
                _ if self.stage == Stage::Over => {}
                VisitId::BACKBONE => self.parts.uplink.lost(self.parts.now, &mut self.parts.rng),
                _ => self.link_ended(ended),
            }
        }
    }

    fn link_ended(&mut self, ended: Ended) {
        let hearsay = self.parts.view.unlink(ended.peer);
        self.strategy.link_ended(&mut self.parts, ended);
        if let Some(record) = hearsay {
            self.learn(record, self.id());
        }
        if matches!(ended.how, Ending::Silent(_) | Ending::Replaced) {
            // If only the path has failed, the other end spreads a notice about this avatar too.
            self.parts.own.reassert_at(self.parts.now + 4 * NOTICE_LEAD);
        }
        let Ending::Silent(heard) = ended.how else { return };
        if let Some(known) =
            self.parts.view.get(ended.peer).filter(|known| !known.record.is_ending())
        {
            // Any pose from after the silence began overrides the notice.
            let mut stamp = self.parts.uplink.clock.stamp(heard + NOTICE_LEAD);
            if self.parts.now - known.dated > PATIENCE {
                // Its last pose reached others but not this peer, and they have heard nothing since.
                stamp = stamp.after(known.record.stamp);
            }
            self.learn(known.record.restated(Status::Lost, stamp), self.id());
        }
    }
}
