//! Why a peer does or does not show an avatar.

use std::fmt;
use std::time::Duration;

use jostle_core::wire;

use super::VisitId;

/// What a peer makes of one avatar. Its `Display` says so in a line.
#[derive(Debug, Clone, PartialEq)]
pub struct Account(pub(super) wire::Account);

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
            wire::Sighting::Shown => Sighting::Shown,
            wire::Sighting::Unheard => Sighting::Unheard,
            wire::Sighting::OutOfView => Sighting::OutOfView,
            wire::Sighting::Unconfirmed => Sighting::Unconfirmed,
            wire::Sighting::AwaitingProfile => Sighting::AwaitingProfile,
            wire::Sighting::Left => Sighting::Left,
            wire::Sighting::TimedOut => Sighting::TimedOut,
            wire::Sighting::Blocked => Sighting::Blocked,
            wire::Sighting::Expelled => Sighting::Expelled,
        }
    }

    /// How its latest pose came, if one has.
    pub fn way(&self) -> Option<Way> {
        let peer = |id| (id != jostle_core::VisitId::BACKBONE).then_some(VisitId(id));
        Some(match self.0.way? {
            wire::Way::Direct => Way::Direct,
            wire::Way::Forwarded(relay) => Way::Forwarded(peer(relay)),
            wire::Way::SecondHand(link) => Way::SecondHand(peer(link)),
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
