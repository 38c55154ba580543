//! Opening a link to another peer, through whatever stands in front of the two.
//!
//! One end dials, and the other, if it is behind a NAT, is asked to punch a hole for that. A link
//! that the overlay needs is also dialled through a common neighbour and through the backbone, each
//! after the better path has had its chance.

use std::time::Duration;

use super::channels::forwarded_starts;
use super::parts::next_hop;
use super::{Known, Parts};
use crate::VisitId;
use crate::link::{Attempt, Path, Slot};
use crate::wire::{Address, Arriving, Card, Cargo, Datagram, Greeting, Status};

/// A request to punch, the punch and the handshake take about this long together.
pub(super) const PUNCHING: Duration = Duration::from_millis(450);
/// A link to an avatar that is seen without it can wait this much longer, for a second request.
const SECOND_PUNCH: Duration = Duration::from_millis(250);
/// A forwarded handshake takes about this long.
const FORWARDING: Duration = Duration::from_millis(300);

/// Why a link is dialled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Errand {
    /// It is of use only if it is direct.
    ShortCut,
    /// The overlay needs it.
    Neighbour,
    /// This peer has just logged in, and the backbone has told the other to expect it.
    Entry,
}

impl Parts {
    /// What it takes to dial this peer.
    pub(crate) fn card(&self) -> Card {
        self.reach.card(self.links.key())
    }

    /// Opens a link to the holder of `card`, unless there is one or the cap is reached.
    pub(crate) fn dial(&mut self, card: &Card, errand: Errand) -> Option<Slot> {
        let id = card.visit();
        let unwanted =
            id == self.own.id() || self.links.find(id).is_some() || self.moderation.bars(id);
        if unwanted || self.links.count() >= self.max_links {
            return None;
        }
        let admission = self.uplink.admission.as_ref()?;
        let arriving = (errand == Errand::Entry)
            .then(|| Arriving { record: self.own.record().clone(), salt: admission.salt });
        let greeting = Greeting {
            pass: admission.pass.clone(),
            sent: self.shared_now(),
            needed: true,
            arriving,
        };

        let sockets = self.reach.choose(self.now, &self.links, card);
        let mut attempts: Vec<Attempt> =
            sockets.iter().map(|&to| Attempt::on(Path::Direct(Address::Udp(to)))).collect();
        if card.sheltered && !sockets.is_empty() && errand != Errand::Entry {
            self.route(id, &Cargo::Punch(self.card()));
        }
        if self.reach.needs_channel(card) {
            attempts.extend(forwarded_starts(self, id, errand));
        } else if errand != Errand::ShortCut {
            let hopeless = sockets.is_empty() || card.sheltered && self.reach.is_symmetric();
            let is_seen =
                |known: &Known| known.shown.is_some() && known.record.status == Status::Present;
            let mut after = match self.view.get(id) {
                _ if hopeless => Duration::ZERO,
                Some(known) if is_seen(known) => PUNCHING + SECOND_PUNCH,
                _ => PUNCHING,
            };
            if let Some(relay) = self.relay_to(id).filter(|_| card.sockets().next().is_some()) {
                attempts.push(Attempt::on(Path::Via(relay)).after(after));
                after += FORWARDING;
            }
            attempts.push(Attempt::on(Path::BACKBONE).after(after));
        }
        self.links.dial(self.now, (id, &card.key), &attempts, &greeting)
    }

    /// Opens this peer's NAT to the holder of `card`, who is dialling it.
    pub(crate) fn punch(&mut self, card: &Card) {
        if self.reach.is_sheltered() && self.links.carrier(card.visit()).is_none() {
            for socket in self.reach.choose(self.now, &self.links, card) {
                let punch = Datagram::Punch(self.own.id()).to_vec();
                self.links.send_unlinked(self.now, Address::Udp(socket), punch);
            }
        }
    }

    /// A link that is being dialled has been punched for, `from` an address that may be on no card.
    pub(super) fn punched(&mut self, slot: Slot, from: Path) {
        let worth_trying = match from {
            _ if self.links[slot].is_trying(from) => true,
            Path::Direct(Address::Udp(socket)) => {
                self.reach.may_try(self.now, &self.links, socket, false)
            }
            Path::Direct(Address::Stream(_) | Address::Channel(_)) => false,
            Path::Via(_) => true,
        };
        if worth_trying {
            self.links.try_path(self.now, slot, Attempt { sends: 2, ..Attempt::on(from) });
        }
    }

    /// The direct link that `id`'s records come over, if they do: most often a common neighbour.
    pub(super) fn relay_to(&self, id: VisitId) -> Option<VisitId> {
        next_hop(&self.links, &self.view, id, None)
            .filter(|&relay| relay != VisitId::BACKBONE && self.links.carrier(relay).is_some())
    }
}
