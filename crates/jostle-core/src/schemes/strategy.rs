//! A peer's half of a scheme: the events that it takes, and the actions that it returns.

use std::time::Duration;

use crate::base::{Purpose, Time, VisitId};
use crate::connectivity::{Parts, PeerAddress, Seek};
use crate::replication::{Change, Entry, Learned, Record};
use crate::transport::{Ended, Slot};
use crate::wire::{Message, Payload, Urgency};

/// What a scheme decides for a peer. It reads the peer's parts, and changes them only by actions.
pub(crate) trait Strategy: Send + Sync {
    /// The link cap, given the one that the game asked for.
    fn link_cap(&self, asked: usize) -> usize;

    /// Whether the peer should be sending its positions to the backbone.
    fn is_reporting(&self) -> bool;

    /// The time between the peer's own records, if they go at a constant rate and predict nothing.
    fn update_interval(&self) -> Option<Duration> {
        None
    }

    /// Whether to take one more link, which the other end may have `needed`.
    fn room_for_link(&self, parts: &Parts, needed: bool) -> Room;

    fn handle(&mut self, parts: &Parts, event: SchemeEvent, actions: &mut Actions);
}

/// Whether a peer has room for a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Room {
    Full,
    Free,
    /// Once the link to this peer is closed.
    InPlaceOf(VisitId),
}

pub(crate) enum SchemeEvent {
    /// A tick without a survey.
    Tick,
    /// Every place in the view has just been brought up to date.
    Surveyed,
    /// There is a new record of the own avatar.
    Published(Change),
    /// The own avatar has jumped, and the view has been surveyed from where it landed.
    Teleported,
    /// The view has taken in a record, which the link to that peer leads towards.
    Learned(Learned, VisitId),
    /// The link to this peer that opens next is to a newcomer, who knows nobody yet.
    Newcomer(VisitId),
    LinkOpened(Slot),
    LinkEnded(Ended),
    /// A peer that is looking for its place has been passed here.
    Seek(Box<Seek>),
    /// A link asks for another avatar's latest record.
    Queried(Slot, VisitId),
    /// A link has sent one of the scheme's own messages.
    Message(Slot, Payload),
}

/// Links are named by the peer at their other end. An action on one that is gone does nothing.
pub(crate) enum Action {
    Send {
        to: VisitId,
        payload: Payload,
        purpose: Purpose,
        due: Time,
        urgency: Urgency,
    },
    /// The link is sent what it needs of a changed avatar; in a packet of its own from `earliest` on.
    Notify {
        to: VisitId,
        about: VisitId,
        earliest: Time,
    },
    /// The link is sent all of an avatar, whether it needs it or not.
    Enqueue {
        to: VisitId,
        about: VisitId,
        due: Time,
        urgency: Urgency,
    },
    /// Asks a peer to dial this one.
    Invite {
        id: VisitId,
        needed: bool,
    },
    Dial(Box<PeerAddress>),
    /// Opens the NAT to a peer that is dialling.
    Punch(Box<PeerAddress>),
    Close(VisitId),
    SetIdleTimeout(VisitId, Duration),
    /// Asks the backbone for entry peers.
    Enter,
    /// Takes the hint of the seeker in hand into the view, with the link that leads towards it.
    LearnHint(Box<Record>, VisitId),
    /// Stops believing a record until it is sent again.
    Lapse(Entry),
    /// Notes that a link has vouched for a record.
    Confirm(Entry),
    /// Notes whether an avatar has been found to pass nothing on.
    SetMute(Entry, bool),
}

/// What a strategy wants done, in order.
#[derive(Default)]
pub(crate) struct Actions(Vec<Action>);

impl Actions {
    pub(super) fn push(&mut self, action: Action) {
        self.0.push(action);
    }

    pub(super) fn send(&mut self, to: VisitId, message: &impl Message, due: Time) {
        self.queue(to, message, due, Urgency::Prompt);
    }

    /// For a message that probably changes nothing, and so is not worth a prompt acknowledgement.
    pub(super) fn send_lazily(&mut self, to: VisitId, message: &impl Message, due: Time) {
        self.queue(to, message, due, Urgency::Lazy);
    }

    fn queue(&mut self, to: VisitId, message: &impl Message, due: Time, urgency: Urgency) {
        self.push(Action::Send {
            to,
            payload: message.to_payload(),
            purpose: message.purpose(),
            due,
            urgency,
        });
    }

    pub(super) fn enqueue(&mut self, to: VisitId, about: VisitId, due: Time) {
        self.push(Action::Enqueue { to, about, due, urgency: Urgency::Prompt });
    }

    pub(super) fn enqueue_lazily(&mut self, to: VisitId, about: VisitId, due: Time) {
        self.push(Action::Enqueue { to, about, due, urgency: Urgency::Lazy });
    }

    /// Has every link sent what it needs of the own avatar's `change`.
    pub(super) fn notify_links(&mut self, parts: &Parts, change: Change) {
        let (about, earliest) = (parts.own.id(), parts.earliest_for(change));
        self.0.extend(parts.links.peers().map(|(_, link)| Action::Notify {
            to: link.peer(),
            about,
            earliest,
        }));
    }

    pub(crate) fn drain(&mut self) -> impl Iterator<Item = Action> {
        self.0.drain(..)
    }
}
