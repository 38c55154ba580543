//! Opening a link to another peer, through whatever stands in front of the two.
//!
//! One end dials, and the other, if it is behind a NAT, is asked to punch a hole for that. A link
//! that an overlay needs is also dialled through a common neighbour and through the backbone, each
//! after the better path has had its chance.

use std::time::Duration;

use super::data_channels::forwarded_starts;
use super::greeting::{Arriving, DialReason, Greeting};
use super::messages::Cargo;
use super::parts::Parts;
use super::peer_address::PeerAddress;
use super::routing::next_hop;
use crate::base::VisitId;
use crate::replication::{Known, Status};
use crate::transport::{Attempt, Path, Slot};
use crate::wire::{Address, Datagram};

/// A request to punch, the punch and the handshake take about this long together.
pub(crate) const PUNCHING: Duration = Duration::from_millis(450);
/// A link to an avatar that is seen without it can wait this much longer, for a second request.
const SECOND_PUNCH: Duration = Duration::from_millis(250);
/// A forwarded handshake takes about this long.
const FORWARDING: Duration = Duration::from_millis(300);

impl Parts {
    /// What it takes to dial this peer.
    pub(crate) fn peer_address(&self) -> PeerAddress {
        self.reach.peer_address(self.links.key())
    }

    /// Opens a link to the holder of `peer_address`, unless there is one or the cap is reached.
    pub(crate) fn dial(&mut self, peer_address: &PeerAddress, reason: DialReason) -> Option<Slot> {
        let id = peer_address.visit();
        let unwanted =
            id == self.own.id() || self.links.find(id).is_some() || self.moderation.bars(id);
        if unwanted || self.links.count() >= self.max_links {
            return None;
        }
        let admission = self.uplink.admission.as_ref()?;
        let arriving = (reason == DialReason::Entry)
            .then(|| Arriving { record: self.own.record().clone(), salt: admission.salt });
        let greeting = Greeting {
            pass: admission.pass.clone(),
            sent: self.shared_now(),

            arriving,
            download_kbps: self.uplink.download_kbps,
        };

        let sockets = self.reach.choose(self.now, &self.links, peer_address);
        let mut attempts: Vec<Attempt> =
            sockets.iter().map(|&to| Attempt::on(Path::Direct(Address::Udp(to)))).collect();
        match reason {
            _ if !peer_address.behind_nat || sockets.is_empty() => {}
            DialReason::Neighbour => self.route(id, &Cargo::Punch(self.peer_address())),
            DialReason::Direct | DialReason::Entry => _ = self.give_address(&peer_address.key),
        }
        if self.reach.needs_channel(peer_address) {
            attempts.extend(forwarded_starts(self, id, reason));
        } else if reason == DialReason::Neighbour {
            let hopeless =
                sockets.is_empty() || peer_address.behind_nat && self.reach.is_symmetric();
            let is_seen =
                |known: &Known| known.shown.is_some() && known.record.status() == Status::Present;
            let mut after = match self.view.get(id) {
                _ if hopeless => Duration::ZERO,
                Some(known) if is_seen(known) => PUNCHING + SECOND_PUNCH,
                _ => PUNCHING,
            };
            if let Some(relay) =
                self.relay_to(id).filter(|_| peer_address.sockets().next().is_some())
            {
                attempts.push(Attempt::on(Path::Via(relay)).after(after));
                after += FORWARDING;
            }
            attempts.push(Attempt::on(Path::BACKBONE).after(after));
        }
        self.links.dial(self.now, (id, &peer_address.key), &attempts, &greeting)
    }

    /// Opens this peer's NAT to the holder of `peer_address`, who is dialling it.
    pub(crate) fn punch(&mut self, peer_address: &PeerAddress) {
        if self.reach.is_behind_nat() && self.links.direct(peer_address.visit()).is_none() {
            for socket in self.reach.choose(self.now, &self.links, peer_address) {
                let punch = Datagram::Punch(self.own.id()).to_vec();
                self.links.send_unlinked(self.now, Address::Udp(socket), punch);
            }
        }
    }

    /// A link that is being dialled has been punched for, `from` an address that may be on no peer address.
    pub(crate) fn punched(&mut self, slot: Slot, from: Path) {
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
    pub(crate) fn relay_to(&self, id: VisitId) -> Option<VisitId> {
        next_hop(&self.links, &self.view, id, None)
            .filter(|&relay| relay != VisitId::BACKBONE && self.links.direct(relay).is_some())
    }
}
