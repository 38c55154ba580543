//! Why a peer does or does not show an avatar.

use std::fmt;
use std::time::Duration;

use jostle_core::connectivity as core;

use super::VisitId;

/// What a peer makes of one avatar. Its `Display` says so in a line.
#[derive(Debug, Clone, PartialEq)]
pub struct Account(pub(super) core::Account);

/// Whether a peer shows an avatar, and if not why.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sighting {
    /// It does.
    Shown,
    /// No pose of it has arrived lately. It is far away, offline, in another space or cut off.
    Unheard,
    /// It is beyond the view distance.
    OutOfView,
    /// An old pose puts it in view, but nobody has confirmed that.
    Unconfirmed,
    /// Its profile has not arrived.
    AwaitingProfile,
    /// It said goodbye.
    Left,
    /// A link to it timed out.
    TimedOut,
    /// This player has blocked it.
    Blocked,
    /// It was kicked or banned, or its pass has expired.
    Expelled,
}

/// How an avatar's pose reaches a peer. Where an id is `None`, the backbone is meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Way {
    /// Over a direct link to the avatar.
    Direct,
    /// Over a link to the avatar that this one forwards, and can neither read nor alter.
    Forwarded(Option<VisitId>),
    /// On the word of this one.
    SecondHand(Option<VisitId>),
}

impl Account {
    /// Whether the avatar is shown, and if not why.
    pub fn sighting(&self) -> Sighting {
        match self.0.sighting {
            core::Sighting::Shown => Sighting::Shown,
            core::Sighting::Unheard => Sighting::Unheard,
            core::Sighting::OutOfView => Sighting::OutOfView,
            core::Sighting::Unconfirmed => Sighting::Unconfirmed,
            core::Sighting::AwaitingProfile => Sighting::AwaitingProfile,
            core::Sighting::Left => Sighting::Left,
            core::Sighting::TimedOut => Sighting::TimedOut,
            core::Sighting::Blocked => Sighting::Blocked,
            core::Sighting::Expelled => Sighting::Expelled,
        }
    }

    /// How its latest pose came, if one has.
    pub fn way(&self) -> Option<Way> {
        let peer = |id| (id != jostle_core::VisitId::BACKBONE).then_some(VisitId(id));
        Some(match self.0.way? {
            core::Way::Direct => Way::Direct,
            core::Way::Forwarded(relay) => Way::Forwarded(peer(relay)),
            core::Way::SecondHand(link) => Way::SecondHand(peer(link)),
        })
    }

    /// How far away that pose puts it, in metres.
    pub fn distance(&self) -> Option<f64> {
        self.0.distance_m.map(f64::from)
    }

    /// How old that pose is. One that still predicts well is replaced only every few seconds.
    pub fn age(&self) -> Option<Duration> {
        self.0.age_s.map(Duration::from_secs_f32)
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
