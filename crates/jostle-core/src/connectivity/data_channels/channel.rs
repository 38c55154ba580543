//! One data channel, from its first signal until it is closed.

use std::collections::VecDeque;
use std::time::Duration;

use super::orders::ChannelOrder;
use crate::base::{Periodic, Time, VisitId, codec};
use crate::connectivity::messages::MeshMessage;
use crate::connectivity::parts::Parts;
use crate::connectivity::reach::{Reach, Router};
use crate::connectivity::signal::{Candidate, Description, MAX_CANDIDATES, Signal};
use crate::transport::{Attempt, Path, Slot};
use crate::wire::{Address, ChannelId};

/// Signalling, ICE, DTLS and SCTP take seven round trips, and a lost packet can add a second.
const OPENING: Duration = Duration::from_secs(6);
/// A STUN server has answered by then, if it will.
const GATHERING: Duration = Duration::from_secs(2);
/// If it has not, no link is tried for this long.
const SILENCE: Duration = Duration::from_secs(60);
/// An open channel that its link has not used for this long no longer delivers.
const DISUSE: Duration = Duration::from_secs(3);
/// One that has lasted this long worked, and whatever ended it is new.
const SERVICE: Duration = Duration::from_secs(15);
/// ICE checks this often that the other end still consents, and answers the same question.
const CONSENT_INTERVAL: Duration = Duration::from_millis(2500);
const CONSENT_BYTES: usize = 220;

#[derive(Debug)]
pub(super) struct Channel {
    pub(super) id: ChannelId,
    begun: Time,
    /// When its link last used it, or it opened.
    used: Option<Time>,
    description: Option<Description>,
    candidates: Vec<Candidate>,
    /// Whether the other end has yet to be told some of those.
    untold: bool,
    awaits_answer: bool,
    /// The other end's candidates that the driver has been given.
    tried: Vec<Candidate>,
    consent: Periodic,
}

impl Channel {
    pub(super) fn calling(parts: &Parts, id: ChannelId) -> Self {
        Self { awaits_answer: true, ..Self::answering(parts, id) }
    }

    pub(super) fn answering(parts: &Parts, id: ChannelId) -> Self {
        Self {
            id,
            begun: parts.now,
            used: None,
            description: None,
            candidates: parts.peer_address().sockets().map(Candidate::Socket).collect(),
            untold: false,
            awaits_answer: false,
            tried: Vec::new(),
            consent: Periodic::new(CONSENT_INTERVAL),
        }
    }

    fn path(&self) -> Path {
        Path::Direct(Address::Channel(self.id))
    }

    pub(super) fn describe(&mut self, description: Description) {
        (self.description, self.untold) = (Some(description), true);
    }

    pub(super) fn find(&mut self, candidate: Candidate) {
        if self.candidates.len() < MAX_CANDIDATES && !self.candidates.contains(&candidate) {
            self.candidates.push(candidate);
            self.untold = self.used.is_none();
        }
    }

    /// Hands the driver whatever is new in the other end's signal, and worth trying.
    pub(super) fn hear(
        &mut self,
        reach: &Reach,
        theirs: &Description,
        candidates: &[codec::Skippable<Candidate>],
        orders: &mut VecDeque<ChannelOrder>,
    ) {
        if self.description.is_some() && std::mem::take(&mut self.awaits_answer) {
            orders.push_back(ChannelOrder::Connect(self.id, theirs.clone()));
        }
        let candidates = || candidates.iter().filter_map(|candidate| candidate.0);
        let same_router = candidates().any(
            |candidate| matches!(candidate, Candidate::Socket(at) if reach.is_seen_at(at.ip())),
        );
        for candidate in candidates().filter(|_| !self.awaits_answer) {
            let plausible = match candidate {
                Candidate::Socket(socket) => reach.is_plausible(socket, same_router),
                Candidate::Named(..) => reach.is_browser(),
            };
            if plausible && self.tried.len() < MAX_CANDIDATES && !self.tried.contains(&candidate) {
                self.tried.push(candidate);
                orders.push_back(ChannelOrder::Try(self.id, candidate));
            }
        }
    }

    /// Offers the channel to the link in `slot`, which takes it once it has answered a challenge.
    pub(super) fn open(&mut self, parts: &mut Parts, slot: Slot) {
        self.used = Some(parts.now);
        parts.links.try_path(parts.now, slot, Attempt::on(self.path()));
    }

    /// Signals what is new since the last tick, and pays for the channel's upkeep.
    pub(super) fn tend(&mut self, parts: &mut Parts, slot: Slot, call: u32) {
        if self.description.is_some() && std::mem::take(&mut self.untold) {
            let candidates =
                self.candidates.iter().map(|&own| codec::Skippable(Some(own))).collect();
            let signal = Signal { call, description: self.description.clone(), candidates };
            parts.links.at(slot).send(&MeshMessage::Signal(signal), parts.now);
        }
        if parts.links[slot].path() == self.path() {
            self.used = Some(parts.now);
            if self.consent.fires(parts.now) {
                parts.links.pay_for_channel(parts.now, CONSENT_BYTES);
            }
        }
    }

    /// What its own candidates show of the router, once there has been time to find them. The first is
    /// the local one.
    pub(super) fn router(&self, now: Time, reach: &Reach) -> Option<Router> {
        let port = |candidate: &Candidate| match *candidate {
            Candidate::Socket(socket) => socket.port(),
            Candidate::Named(_, port) => port,
        };
        let is_public = |candidate: &Candidate| matches!(candidate, Candidate::Socket(socket) if reach.is_seen_at(socket.ip()));
        let index = self.candidates.iter().position(is_public);
        match index.map(|index| (port(&self.candidates[index]), &self.candidates[..index])) {
            Some((public, local))
                if local.is_empty() || local.iter().any(|local| port(local) == public) =>
            {
                Some(Router::KeepsPorts)
            }
            Some(_) => Some(Router::ChangesPorts),
            // It works, on a local network or in another family than the backbone sees.
            None if self.used.is_some() => Some(Router::KeepsPorts),
            None => (now - self.begun >= GATHERING).then_some(Router::Silent(now + SILENCE)),
        }
    }

    pub(super) fn is_useless(&self, now: Time) -> bool {
        self.used.map_or(now - self.begun >= OPENING, |used| now - used >= DISUSE)
    }

    /// Whether it has had most of its time, and not opened. Either end may be the first to give up.
    pub(super) fn has_failed(&self, now: Time) -> bool {
        self.used.is_none() && now - self.begun >= OPENING / 2
    }

    pub(super) fn has_served(&self, now: Time) -> bool {
        self.used.is_some() && now - self.begun >= SERVICE
    }

    /// Takes it away from the link to `peer`.
    pub(super) fn close(self, parts: &mut Parts, peer: VisitId) -> ChannelOrder {
        if let Some(link) = parts.links.to(peer) {
            link.lose_path(self.path());
        }
        ChannelOrder::Close(self.id)
    }
}
