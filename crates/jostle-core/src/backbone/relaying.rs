//! Messages that the backbone carries between two visits, whichever nodes they are at.

use super::federation::Relayed;
use super::outlets::Outlets;
use super::space::Space;
use crate::base::{AT_ONCE, Time, VisitId};
use crate::replication::{BlobMessage, Content, SignedBlob};
use crate::transport::Slot;

impl Space {
    /// Gets a message to the visit `to`, if that is in this space.
    pub(super) fn deliver(
        &mut self,
        now: Time,
        outlets: &mut Outlets,
        (from, to): (VisitId, VisitId),
        message: Relayed,
    ) {
        if self.members.contains_key(&to) {
            self.hand_over(now, outlets, (from, to), message);
        } else if let Some(bus) = &mut outlets.bus {
            bus.deliver(self.key, (from, to), message);
        }
    }

    /// Gives a message to the member `to`, or answers for it.
    pub(super) fn hand_over(
        &mut self,
        now: Time,
        outlets: &mut Outlets,
        (from, to): (VisitId, VisitId),
        message: Relayed,
    ) {
        match message {
            Relayed::Datagram(datagram) => outlets.links.pass_on(to, datagram),
            Relayed::Blob(BlobMessage::Ask { author, item }) => match self
                .blobs
                .ask(now, author, item, from)
            {
                Some(answer) => self.deliver(now, outlets, (author, from), Relayed::Blob(answer)),
                None => self.request_blobs(now, outlets),
            },
            Relayed::Blob(answer) => {
                outlets.links.to(to).into_iter().for_each(|link| link.send(&answer, AT_ONCE))
            }
            Relayed::Mesh(message) => {
                outlets.links.to(to).into_iter().for_each(|link| link.send(&*message, AT_ONCE))
            }
        }
    }

    /// Carries a datagram of a forwarded link, which came over the link in `slot`.
    pub(super) fn forward(
        &mut self,
        now: Time,
        outlets: &mut Outlets,
        slot: Slot,
        to: VisitId,
        datagram: Vec<u8>,
    ) {
        if self.members.contains_key(&to) {
            outlets.links.forward(now, slot, to, datagram);
        } else if let Some(bus) = &mut outlets.bus
            && outlets.links.may_forward(now, slot, &datagram)
        {
            bus.deliver(self.key, (outlets.links[slot].peer(), to), Relayed::Datagram(datagram));
        } else {
            outlets.links.refuse_to_forward(now, slot, to);
        }
    }

    pub(super) fn take_blob(&mut self, now: Time, outlets: &mut Outlets, blob: SignedBlob) {
        if self.blobs.awaits(&blob)
            && let Some((claims, content)) = Content::verify(&blob, &self.verifier, now)
        {
            let (author, answer) = (claims.visit(), Relayed::Blob(BlobMessage::Blob(blob.clone())));
            for asker in self.blobs.store(now, claims, content, blob) {
                self.deliver(now, outlets, (author, asker), answer.clone());
            }
        }
    }

    pub(super) fn request_blobs(&mut self, now: Time, outlets: &mut Outlets) {
        self.blobs.pursue(now, &mut outlets.links, |_, author, _| Some(author));
    }
}
