//! What a peer does with a datagram, and with the end of a link.

use std::time::Duration;

use super::channels::hand_on;
use super::{Errand, Learned, Peer, Stage};
use crate::haste::Haste;
use crate::link::{AT_ONCE, Arrival, Ended, Ending, PATIENCE, Path, Slot};
use crate::trust::Revocation;
use crate::wire::{Address, Cargo, Frame, Piece, Record, Routed, Status, codec};
use crate::{Time, VisitId};

/// A smaller correction of the clock is not worth a new record.
const CLOCK_NOISE_MICROS: u64 = 20_000;
/// A notice of a lost avatar is dated this long after it was last heard: more than clocks differ.
const NOTICE_LEAD: Duration = Duration::from_millis(100);
/// A revocation is passed on for this long, for the sake of peers that have lost the backbone.
const REVOCATION_NEWS: Duration = Duration::from_secs(10);

impl Peer {
    /// Takes in a datagram. One that is junk, forged or replayed is counted and dropped.
    pub fn handle_datagram(&mut self, now: Time, from: Address, bytes: &[u8]) {
        self.wake(now);
        self.parts.links.traffic.count_received(bytes.len() + from.overhead());
        self.receive(Path::Direct(from), bytes);
        self.act(now, |peer| peer.mail.pursue(&mut peer.parts));
    }

    fn receive(&mut self, by: Path, bytes: &[u8]) {
        match self.parts.links.receive(self.parts.now, by, bytes) {
            _ if self.stage == Stage::Over => {}
            Arrival::Nothing => {}
            Arrival::Knock(knock) => self.knocked(*knock),
            Arrival::Answer { slot, payload, dialled, early } => {
                self.answered(slot, &payload, dialled);
                early.into_iter().for_each(|(by, bytes)| self.receive(by, &bytes));
            }
            Arrival::Complaint(slot, complaint) => {
                if self.parts.links[slot].peer() == VisitId::BACKBONE {
                    self.parts.uplink.complained(complaint);
                }
            }
            Arrival::Punch(slot) => self.parts.punched(slot, by),
            Arrival::Packet { slot, opened, pieces, .. } => self.unpack(slot, opened, pieces),
        }
    }

    fn unpack(&mut self, slot: Slot, opened: bool, pieces: Vec<Piece>) {
        let from = self.parts.links[slot].peer();
        if opened {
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
        let (now, me) = (parts.now, parts.own.id());
        let asks_for_work = matches!(
            frame,
            Frame::Routed(_)
                | Frame::Seek(_)
                | Frame::Signal(_)
                | Frame::Ask { .. }
                | Frame::Revocation(_)
        );
        if asks_for_work && from != VisitId::BACKBONE && !parts.links.allows(now, slot, 1) {
            return;
        }
        if matches!(frame, Frame::Forward { .. }) {
            parts.links.at(slot).carried = now;
        }
        match frame {
            Frame::Close => parts.links.closed_by_peer(now, slot),
            Frame::Routed(routed) if routed.to == me => self.unload(&routed),
            Frame::Routed(routed) => parts.forward(routed, Some(from)),
            // Forwarded links carry no others, which bounds the depth.
            Frame::Forward { to, datagram } if to == me => {
                if parts.links.carrier(from).is_some() && !self.unwrapping {
                    self.unwrapping = true;
                    self.receive(Path::Via(from), &datagram);
                    self.unwrapping = false;
                }
            }
            Frame::Forward { to, .. } if parts.own.leaf => {
                parts.links.refuse_to_forward(now, slot, to)
            }
            Frame::Forward { to, datagram } => hand_on(parts, slot, (to, None), datagram),
            Frame::Onward { to, hops, datagram } if !parts.own.leaf => {
                hand_on(parts, slot, (to, Some(hops)), datagram)
            }
            Frame::NoWay(to) => parts.links.no_way(from, to),
            Frame::Reach(card) => {
                self.detours.reached_for(parts, slot, &card);
                self.channels.shown(parts, from, &card);
            }
            Frame::Signal(signal) if from != VisitId::BACKBONE => {
                self.channels.signalled(parts, slot, &signal)
            }
            Frame::Ask { author, item } => self.mail.asked(parts, from, author, item),
            Frame::Parcel(parcel) => {
                let author = self.mail.received(parts, parcel);
                if let Some((id, entry)) = author.and_then(|id| Some((id, parts.view.find(id)?))) {
                    self.reconsider(entry);
                    self.sight.recheck(id);
                }
            }
            Frame::Seek(seek) => {
                if let Some((hint, via)) = self.strategy.seek(parts, seek) {
                    self.learn(hint, via);
                }
            }
            Frame::Nearby(hint) => self.learn(hint, from),
            Frame::Query(id) if id == me => parts.own.reassert_at(now + NOTICE_LEAD),
            Frame::Revocation(revocation) => self.enforce(revocation),
            frame if from == VisitId::BACKBONE => self.obey(slot, frame),
            Frame::Outage => parts.uplink.check(now, &mut parts.links),
            Frame::Observed(Address::Udp(socket)) => {
                if parts.reach.sight(from, socket) {
                    parts.uplink.check(now, &mut parts.links);
                }
            }
            frame => self.strategy.handle_frame(parts, slot, frame),
        }
    }

    /// Handles a frame that only the backbone may send.
    fn obey(&mut self, slot: Slot, frame: Frame) {
        match frame {
            Frame::Time { sent, now } => self.set_clock(sent, now),
            Frame::Redirect(node) => self.parts.uplink.redirect(self.parts.now, node),
            Frame::Fallbacks(nodes) => self.parts.uplink.addresses.learn(&nodes),
            Frame::Outage => self.parts.tell_everyone(&Frame::Outage),
            Frame::Dismiss(refusal) => self.refused(refusal),
            Frame::Announcement { sent, bytes } => self.parts.uplink.announced(sent, bytes),
            Frame::Observed(address) => {
                self.parts.reach.observe(address);
                self.detours.start_afresh(&mut self.parts);
            }
            Frame::Inquiry { serial, about } => {
                let account = self.account_of(self.parts.now, about);
                self.parts.links.at(slot).send(&Frame::Account { serial, account }, AT_ONCE);
            }
            _ => {}
        }
    }

    fn enforce(&mut self, revocation: Revocation) {
        let (now, parts) = (self.parts.shared_now(), &mut self.parts);
        if let Some(revoked) = parts.moderation.learn(now, &revocation, &parts.uplink.gate) {
            self.survey.hurry();
            if now - revoked.issued < REVOCATION_NEWS {
                parts.tell_everyone(&Frame::Revocation(revocation));
            }
        }
    }

    /// Takes a reading of the backbone's clock, and corrects what was dated by the last one.
    fn set_clock(&mut self, sent: Time, reading: Time) {
        let parts = &mut self.parts;
        let before = parts.shared_now();
        parts.uplink.clock.take(sent, reading, parts.now);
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
                    self.parts
                        .dial(&card, if needed { Errand::Neighbour } else { Errand::ShortCut });
                }
            }
            Some(Cargo::Missed) => self.parts.own.reassert_at(self.parts.now + NOTICE_LEAD),
            Some(Cargo::Punch(card)) => self.parts.punch(&card),
            Some(Cargo::Letter(sealed)) => self.mail.letter(&mut self.parts, &sealed),
            Some(Cargo::Receipt { from, number }) => self.mail.receipt(from, number),
            Some(Cargo::Reminder { from, number }) => {
                self.mail.reminder(&mut self.parts, from, number)
            }
            None => {}
        }
    }

    /// Takes in a record that came over the link to `via`, and passes it on.
    pub(super) fn learn(&mut self, record: Record, via: VisitId) {
        let parts = &mut self.parts;
        if record.id == parts.own.id() || parts.moderation.bars(record.id) {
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
        let (Learned::News(entry, _) | Learned::Repeat(entry)) = learned else { return };
        self.reconsider(entry);
        if matches!(learned, Learned::News(_, Haste::Urgent)) {
            self.sight.recheck(self.parts.view[entry].record.id);
        }
        self.strategy.learned(&mut self.parts, learned, via);
    }

    pub(super) fn settle_ended_links(&mut self) {
        while let Some(ended) = self.parts.links.poll_ended() {
            match ended.peer {
                _ if self.stage == Stage::Over => {}
                VisitId::BACKBONE => {
                    self.parts.uplink.lost(self.parts.now, &self.parts.reach, &mut self.parts.rng);
                    if matches!(ended.how, Ending::Silent(_)) {
                        // Covered peers would otherwise take half a minute to find out.
                        self.parts.tell_everyone(&Frame::Outage);
                    }
                }
                _ => self.link_ended(ended),
            }
        }
    }

    fn link_ended(&mut self, ended: Ended) {
        self.channels.link_ended(self.parts.now, ended.peer);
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
            if self.parts.own.leaf {
                // A leaf's notice goes no further, so nobody else would ask whether it is true.
                self.parts.route_by_backbone(ended.peer, &Cargo::Missed);
            }
        }
    }
}
