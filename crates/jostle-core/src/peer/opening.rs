//! What a peer does with a handshake: a knock at its door, or the answer to its own.

use std::time::Duration;

use super::moderation::Regard;
use super::{Errand, Parts, Peer};
use crate::link::{AT_ONCE, Ending, Knock, Slot};
use crate::range::Range;
use crate::traffic::Dropped;
use crate::trust::Claims;
use crate::wire::{Arriving, Frame, Greeting, Refusal, Verdict, Welcome, codec};
use crate::{Time, VisitId};

/// A greeting older than this is a replay: its dialer has long given up.
const GREETING_LIFETIME: Duration = Duration::from_secs(5);
/// For this long after a peer has logged in again, the node that it left may still call it lost.
const LAST_NOTICE: Duration = Duration::from_millis(400);

impl Peer {
    pub(super) fn knocked(&mut self, knock: Knock) {
        let (claims, greeting) = match self.check(&knock) {
            Ok(checked) => checked,
            Err(cause) => return self.parts.links.traffic.count_dropped(cause),
        };
        let (parts, id, by) = (&mut self.parts, claims.visit(), knock.by);
        let welcome = match parts.links.find(id) {
            _ if parts.moderation.regard(parts.shared_now(), id, Some(&claims))
                == Regard::Expelled =>
            {
                false
            }
            // Both dialled at once. The lower id's handshake is the one that goes on, and the
            // other's has shown a path that works.
            Some(slot) if parts.links[slot].is_dialing() && parts.own.id() < id => {
                return parts.punched(slot, by);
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
        if !welcome {
            return parts.links.decline(parts.now, knock, id, &false);
        }
        let accepted = parts.links.accept(parts.now, knock, id, &true);
        if let (Some(slot), Some(arriving)) = (accepted, greeting.arriving) {
            self.settle_ended_links();
            self.take_in(slot, &claims, arriving);
        }
    }

    /// The dialer's claims and greeting, if it has a pass for this space.
    fn check(&self, knock: &Knock) -> Result<(Claims, Greeting), Dropped> {
        let (gate, now) = (&self.parts.uplink.gate, self.parts.shared_now());
        let greeting: Greeting = codec::decode(&knock.payload).ok_or(Dropped::Junk)?;
        // A hidden peer that answered a direct knock would show its address.
        if !self.is_admitted() || self.parts.reach.is_hidden() && knock.by.address().is_some() {
            return Err(Dropped::Stray);
        }
        let claims = gate.check(&greeting.pass, now).ok_or(Dropped::Forged)?;
        if !knock.is_from(gate.suite(), &claims.key) || claims.visit() == self.id() {
            Err(Dropped::Forged)
        } else if now - greeting.sent > GREETING_LIFETIME {
            Err(Dropped::Replayed)
        } else {
            Ok((claims, greeting))
        }
    }

    /// Serves a newcomer at once, if it has proved that it is where its knock came from.
    fn take_in(&mut self, slot: Slot, claims: &Claims, Arriving { record, salt }: Arriving) {
        let (id, suite) = (claims.visit(), self.parts.uplink.gate.suite());
        let from = self.parts.links[slot].path().address();
        self.strategy.expect_newcomer(id);
        if record.id == id
            && from.is_none_or(|from| salt.conceal(suite, from.ip()) == claims.address)
        {
            self.parts.links.at(slot).open(self.parts.now);
            self.learn(record, id);
            self.opened(slot);
        }
    }

    pub(super) fn answered(&mut self, slot: Slot, payload: &[u8], dialled: Time) {
        let accepted = match self.parts.links[slot].peer() {
            VisitId::BACKBONE => match codec::decode(payload) {
                Some(Verdict::Welcome(welcome)) => self.logged_in(&welcome, dialled).is_some(),
                Some(Verdict::Referral(node)) => {
                    let Parts { now, links, uplink, own, reach, .. } = &mut self.parts;
                    links.abandon(slot);
                    uplink.addresses.choose(*now, node);
                    return uplink.log_in(*now, links, own, reach);
                }
                Some(Verdict::Refusal(refusal)) => {
                    self.parts.links.abandon(slot);
                    if !self.parts.uplink.survives(self.parts.now, &refusal) {
                        self.refused(refusal);
                    }
                    return;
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

    fn logged_in(&mut self, welcome: &Welcome, dialled: Time) -> Option<()> {
        let parts = &mut self.parts;
        let is_resuming = parts.uplink.admission.is_some();
        let admission = parts.uplink.welcomed((dialled, parts.now), &mut parts.links, welcome)?;
        let has_user = admission.claims.user.is_some();
        parts.view.range = Range::new(f64::from(welcome.view_distance_m));
        parts.reach.observe(welcome.observed);
        self.mail.admitted(parts, has_user);
        parts.own.reassert();
        if is_resuming {
            parts.own.reassert_at(parts.now + LAST_NOTICE);
        }
        self.publish();
        for card in &welcome.entries {
            self.parts.dial(card, Errand::Entry);
        }
        self.look_around();
        Some(())
    }

    pub(super) fn refused(&mut self, refusal: Refusal) {
        self.parts.uplink.refused(refusal);
        self.end_visit();
    }

    pub(super) fn opened(&mut self, slot: Slot) {
        let parts = &mut self.parts;
        let sheltered =
            parts.view.get(parts.links[slot].peer()).is_none_or(|known| known.record.sheltered);
        let link = parts.links.at(slot);
        link.owe(parts.own.id(), AT_ONCE);
        if let Some(address) = link.path().address() {
            parts.reach.answered(address.ip());
            if sheltered {
                link.send(&Frame::Observed(address), AT_ONCE);
            }
        }
        self.strategy.link_opened(parts, slot);
    }
}
