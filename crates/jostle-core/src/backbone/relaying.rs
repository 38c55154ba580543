//! Frames that the backbone carries between two visits, whichever nodes they are at.

use super::post::Post;
use super::space::Space;
use crate::link::{AT_ONCE, Slot};
use crate::parcels::Content;
use crate::wire::{Frame, Parcel};
use crate::{Time, VisitId};

impl Space {
    /// Gets a frame to the visit `to`, if that is in this space.
    pub(super) fn deliver(
        &mut self,
        now: Time,
        post: &mut Post,
        (from, to): (VisitId, VisitId),
        frame: Frame,
    ) {
        if self.members.contains_key(&to) {
            self.hand_over(now, post, (from, to), frame);
        } else if let Some(bus) = &mut post.bus {
            bus.deliver(self.key, (from, to), frame);
        }
    }

    /// Gives a frame to the member `to`, or answers for it.
    pub(super) fn hand_over(
        &mut self,
        now: Time,
        post: &mut Post,
        (from, to): (VisitId, VisitId),
        frame: Frame,
    ) {
        match frame {
            Frame::Ask { author, item } => match self.parcels.ask(now, author, item, from) {
                Some(answer) => self.deliver(now, post, (author, from), answer),
                None => self.pursue_parcels(now, post),
            },
            Frame::Forward { to, datagram } => post.links.pass_on(to, datagram),
            Frame::Nearby(_) => {
                post.links.to(to).into_iter().for_each(|link| link.send_lazily(&frame, now))
            }
            _ => post.links.to(to).into_iter().for_each(|link| link.send(&frame, AT_ONCE)),
        }
    }

    /// Carries a datagram of a forwarded link, which came over the link in `slot`.
    pub(super) fn forward(
        &mut self,
        now: Time,
        post: &mut Post,
        slot: Slot,
        to: VisitId,
        datagram: Vec<u8>,
    ) {
        if self.members.contains_key(&to) {
            post.links.forward(now, slot, to, datagram);
        } else if let Some(bus) = &mut post.bus
            && post.links.may_forward(now, slot, &datagram)
        {
            bus.deliver(self.key, (post.links[slot].peer(), to), Frame::Forward { to, datagram });
        } else {
            post.links.refuse_to_forward(now, slot, to);
        }
    }

    pub(super) fn take_parcel(&mut self, now: Time, post: &mut Post, parcel: Parcel) {
        if self.parcels.awaits(&parcel)
            && let Some((claims, content)) = Content::verify(&parcel, &self.gate, now)
        {
            let (author, frame) = (claims.visit(), Frame::Parcel(parcel.clone()));
            for asker in self.parcels.stock(now, claims, content, parcel) {
                self.deliver(now, post, (author, asker), frame.clone());
            }
        }
    }

    pub(super) fn pursue_parcels(&mut self, now: Time, post: &mut Post) {
        self.parcels.pursue(now, &mut post.links, |_, author, _| Some(author));
    }
}
