//! Profiles and messages, from the game's calls to the game's events.

mod inbox;
mod outbox;

use std::collections::VecDeque;
use std::sync::Arc;

pub use outbox::{MAX_MESSAGE, MESSAGES_PER_SECOND, SendError};

use self::inbox::Inbox;
use self::outbox::Outbox;
use super::parts::next_hop;
use super::{Event, Known, Parts};
use crate::link::AT_ONCE;
use crate::parcels::{Content, Parcels, Profile};
use crate::trust::Identity;
use crate::wire::{Frame, Item, Parcel};
use crate::{Time, VisitId};

/// With this many events unread, messages are neither accepted nor confirmed, so that their
/// senders learn that they were not delivered.
const MAX_EVENTS: usize = 1024;
/// After this many unanswered requests, one goes to the backbone, past any forwarder at fault.
const ATTEMPTS_BEFORE_BACKBONE: u32 = 3;

/// The peer's key and its shelves: what both directions of the mail work with.
struct Desk {
    identity: Identity,
    parcels: Parcels,
    events: VecDeque<Event>,
}

impl Desk {
    fn is_full(&self) -> bool {
        self.events.len() >= MAX_EVENTS
    }

    /// Signs content, and shelves it for whoever asks. Fails before the first login.
    fn publish(&mut self, parts: &mut Parts, content: Content) -> Option<()> {
        let admission = parts.uplink.admission.as_ref()?;
        let parcel = content.sign(&self.identity, &admission.pass);
        let claims = admission.claims.clone();
        let askers = self.parcels.stock(parts.shared_now(), claims, content, parcel.clone());
        hand_out(parts, &askers, parcel);
        Some(())
    }
}

pub(super) struct Mail {
    desk: Desk,
    profile: Arc<[u8]>,
    inbox: Inbox,
    outbox: Outbox,
}

impl Mail {
    pub(super) fn new(now: Time, identity: Identity) -> Self {
        Self {
            desk: Desk { identity, parcels: Parcels::default(), events: VecDeque::new() },
            profile: Arc::default(),
            inbox: Inbox::default(),
            outbox: Outbox::new(now),
        }
    }

    pub(super) fn parcels(&self) -> &Parcels {
        &self.desk.parcels
    }

    pub(super) fn poll_event(&mut self) -> Option<Event> {
        self.desk.events.pop_front()
    }

    pub(super) fn has_message_from(&self, id: VisitId) -> bool {
        self.desk
            .events
            .iter()
            .any(|event| matches!(event, Event::Message { from, .. } if *from == id))
    }

    pub(super) fn set_profile(&mut self, parts: &mut Parts, bytes: &[u8]) {
        if *self.profile != *bytes {
            self.profile = bytes.into();
            parts.own.profile += 1;
            self.sign_profile(parts);
        }
    }

    /// The peer has a new pass, which its profile must carry.
    pub(super) fn admitted(&mut self, parts: &mut Parts, has_user: bool) {
        self.desk.parcels.users_required = has_user;
        parts.own.profile = parts.own.profile.max(has_user.into());
        self.sign_profile(parts);
    }

    fn sign_profile(&mut self, parts: &mut Parts) {
        let profile = Profile { version: parts.own.profile, bytes: self.profile.clone() };
        self.desk.publish(parts, Content::Profile(profile));
    }

    /// Queues a message for one avatar, or for those in view, and returns its number.
    pub(super) fn post(
        &mut self,
        parts: &mut Parts,
        to: Option<VisitId>,
        bytes: &[u8],
    ) -> Result<u32, SendError> {
        if self.desk.is_full() {
            return Err(SendError::Backlog);
        }
        let number = self.outbox.push(parts.now, to, bytes)?;
        self.pursue(parts);
        Ok(number)
    }

    /// Fetches whatever a current record mentions that the peer lacks.
    pub(super) fn notice(&mut self, shared_now: Time, known: &Known) {
        let record = &known.record;
        let parcels = &self.desk.parcels;
        let is_there = !known.lapsed && !record.is_ending();
        if is_there && (!parcels.can_show(record) || parcels.is_outdated(shared_now, record.id)) {
            self.desk.parcels.want(shared_now, record.id, Item::Profile(record.profile), None);
        }
        if known.shown.is_some() && !record.speech.is_empty() {
            self.inbox.listen_to(record.id);
        }
    }

    pub(super) fn asked(&mut self, parts: &mut Parts, from: VisitId, author: VisitId, item: Item) {
        if let Some(answer) = self.desk.parcels.ask(parts.shared_now(), author, item, from)
            && let Some(link) = parts.links.to(from)
        {
            link.send(&answer, AT_ONCE);
        }
    }

    /// Takes a parcel that was asked for, and returns its author if it is genuine.
    pub(super) fn received(&mut self, parts: &mut Parts, parcel: Parcel) -> Option<VisitId> {
        if !self.desk.parcels.awaits(&parcel) {
            return None;
        }
        let now = parts.shared_now();
        let Some((claims, content)) = Content::verify(&parcel, &parts.uplink.gate, now) else {
            parts.links.traffic.count_dropped(crate::traffic::Dropped::Forged);
            return None;
        };
        let author = claims.visit();
        let askers = self.desk.parcels.stock(now, claims, content, parcel.clone());
        hand_out(parts, &askers, parcel);
        Some(author)
    }

    pub(super) fn letter(&mut self, parts: &mut Parts, sealed: &[u8]) {
        self.inbox.open_letter(parts, &mut self.desk, sealed);
    }

    pub(super) fn receipt(&mut self, from: VisitId, number: u32) {
        self.outbox.confirm(from, number);
    }

    pub(super) fn reminder(&self, parts: &mut Parts, from: VisitId, number: u32) {
        self.inbox.confirm_again(parts, from, number);
    }

    /// Moves every message and request along as far as it can go.
    pub(super) fn pursue(&mut self, parts: &mut Parts) {
        self.inbox.collect_speech(parts, &mut self.desk);
        self.outbox.dispatch(parts, &mut self.desk);
        let (now, me, view) = (parts.shared_now(), parts.own.id(), &parts.view);
        self.desk.parcels.pursue(now, &mut parts.links, |links, author, attempts| {
            match attempts % (ATTEMPTS_BEFORE_BACKBONE + 1) {
                _ if author == me => None,
                ATTEMPTS_BEFORE_BACKBONE => Some(VisitId::BACKBONE),
                _ => next_hop(links, view, author, None),
            }
        });
    }

    pub(super) fn tidy(&mut self, parts: &Parts) {
        let matters =
            |author: VisitId| author == parts.own.id() || parts.view.find(author).is_some();
        self.desk.parcels.tidy(parts.shared_now(), matters);
        self.inbox.tidy(parts.now);
    }

    /// Whether every message has been confirmed or given up.
    pub(super) fn is_settled(&self) -> bool {
        self.outbox.is_empty()
    }

    /// The visit is over: reports what is still unconfirmed.
    pub(super) fn give_up(&mut self) {
        self.outbox.give_up(&mut self.desk, |_| true);
    }
}

fn hand_out(parts: &mut Parts, askers: &[VisitId], parcel: Parcel) {
    let frame = Frame::Parcel(parcel);
    for &asker in askers {
        if let Some(link) = parts.links.to(asker) {
            link.send(&frame, AT_ONCE);
        }
    }
}
