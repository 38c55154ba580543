//! One player's side of the protocol.
//!
//! [`Peer`] only conducts. Its parts own the state: the links, the view, the own avatar, the
//! uplink to the backbone, the mail, and the scheme's strategy. This file holds the game's calls.
//! `ticking` holds what timers set off, `opening` handshakes, `receiving` packets, and `leaving` the end.

mod addresses;
mod channels;
mod config;
mod detours;
mod dialling;
mod event;
mod insight;
mod leaving;
mod mail;
mod moderation;
mod opening;
mod own;
mod parts;
mod reach;
mod receiving;
mod reckoning;
mod sight;
mod smoothing;
mod ticking;
mod timekeeper;
mod uplink;
mod view;

use std::net::SocketAddr;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha20Rng;

pub(crate) use self::addresses::MAX_FALLBACKS;
use self::channels::Channels;
pub use self::channels::{ChannelNews, ChannelOrder};
pub use self::config::*;
use self::detours::Detours;
pub(crate) use self::dialling::Errand;
pub use self::event::{Connection, Departure, Event, Seen};
pub use self::insight::{Insight, LinkInsight};
use self::leaving::Stage;
use self::mail::Mail;
pub use self::mail::{MAX_MESSAGE, MESSAGES_PER_SECOND, SendError};
pub use self::moderation::MAX_BLOCKED;
pub(crate) use self::moderation::MAX_REVOCATIONS;
use self::moderation::Moderation;
use self::own::Own;
pub(crate) use self::parts::{Parts, nearer_link};
use self::reach::Reach;
pub use self::reckoning::Reckoning;
use self::sight::Sight;
pub(crate) use self::ticking::SURVEY;
pub(crate) use self::uplink::COVERED_PATIENCE;
use self::uplink::Uplink;
pub use self::view::MAX_KNOWN;
pub(crate) use self::view::{Entry, Known, Learned, View};
use crate::link::{Budget, Limits, Links, Transmit};
use crate::pose::{Pose, PoseError};
use crate::range::Range;
use crate::scheme::Strategy;
use crate::time::Periodic;
use crate::traffic::Traffic;
use crate::trust::{Identity, Party};
use crate::{DEFAULT_VIEW_DISTANCE_M, TICK, Time, VisitId};

/// Slots beyond the link cap: for the backbone, and for links that are saying goodbye.
pub(crate) const SPARE_SLOTS: usize = 16;

/// One visit of one avatar, as a state machine with no I/O.
///
/// A driver passes in datagrams, the game's calls and the time; after each of those it sends
/// whatever [`poll_transmit`](Self::poll_transmit) gives, and it calls
/// [`handle_timeout`](Self::handle_timeout) when [`poll_timeout`](Self::poll_timeout) says.
pub struct Peer {
    parts: Parts,
    strategy: Box<dyn Strategy>,
    sight: Sight,
    mail: Mail,
    detours: Detours,
    channels: Channels,
    /// Whether the game wants it to be a leaf.
    leaf: bool,
    /// Whether a forwarded datagram is being handled.
    unwrapping: bool,
    tick: Periodic,
    survey: Periodic,
    stage: Stage,
}

impl Peer {
    /// Starts a visit at `pose`. The login is ready to transmit at once.
    pub fn new(now: Time, config: &PeerConfig, pose: Pose) -> Result<Self, ConfigError> {
        config.check()?;
        pose.check()?;
        let mut rng = ChaCha20Rng::from_seed(config.seed);
        let identity = Identity::new(config.suite, rng.random());
        let strategy = config.scheme.strategy(config);
        let max_links = strategy.link_cap(config.max_links);
        let interval = strategy.update_interval();
        let budget = Budget::new(f64::from(config.upload_kbps) * 1000.0 / 8.0);
        let budget = if config.has_udp { budget } else { budget.in_browser() };
        let parts = Parts {
            now,
            links: Links::new(
                identity.clone(),
                ChaCha20Rng::from_rng(&mut rng),
                max_links + SPARE_SLOTS,
                budget,
                Limits::PEER,
            ),
            view: View::new(now, Range::new(DEFAULT_VIEW_DISTANCE_M), interval.is_none()),
            own: Own::new(now, VisitId::of(&identity.key()), pose, interval),
            uplink: Uplink::new(now, config),
            reach: Reach::new(config),
            moderation: Moderation::default(),
            rng,
            max_links,
        };
        let mut peer = Self {
            parts,
            strategy,
            sight: Sight::default(),
            mail: Mail::new(now, identity),
            detours: Detours::default(),
            channels: Channels::default(),
            leaf: config.leaf,
            unwrapping: false,
            tick: Periodic::new(TICK),
            survey: Periodic::new(SURVEY),
            stage: Stage::Visiting,
        };
        peer.mail.set_profile(&mut peer.parts, &config.profile);
        peer.handle_timeout(now);
        Ok(peer)
    }

    /// The visit's id, which stays the same through every reconnection.
    pub fn id(&self) -> VisitId {
        self.parts.own.id()
    }

    /// Moves the avatar. A record goes out only if the last one no longer predicts it.
    pub fn set_pose(&mut self, now: Time, pose: Pose) -> Result<(), PoseError> {
        pose.check()?;
        self.parts.own.set_pose(now, pose);
        self.act(now, Self::publish);
        Ok(())
    }

    /// Moves the avatar in one jump.
    pub fn teleport(&mut self, now: Time, pose: Pose) -> Result<(), PoseError> {
        pose.check()?;
        self.parts.own.teleport(now, pose);
        self.act(now, |peer| {
            if peer.is_admitted() {
                peer.publish();
                peer.look_around();
                peer.strategy.teleported(&mut peer.parts);
            }
        });
        Ok(())
    }

    /// Replaces the profile.
    pub fn set_profile(&mut self, now: Time, profile: &[u8]) -> Result<(), ConfigError> {
        config::within("profile", profile.len(), MAX_PROFILE)?;
        self.act(now, |peer| peer.mail.set_profile(&mut peer.parts, profile));
        Ok(())
    }

    /// Replaces the token, and has the pass renewed with it.
    pub fn set_token(&mut self, token: String) -> Result<(), ConfigError> {
        config::within("token", token.len(), MAX_TOKEN)?;
        self.parts.uplink.set_token(token);
        Ok(())
    }

    /// Says whether others may rely on the peer. One that few can reach is a leaf regardless.
    pub fn set_leaf(&mut self, now: Time, leaf: bool) {
        self.leaf = leaf;
        self.act(now, Self::publish);
    }

    /// Gives the socket's addresses on the peer's own network, whenever they may have changed.
    pub fn set_local_addresses(&mut self, addresses: &[SocketAddr]) {
        if self.parts.reach.set_local(addresses) {
            self.parts.uplink.refresh();
            self.detours.start_afresh(&mut self.parts);
        }
    }

    /// Stops or resumes showing someone, and taking their messages. They are not told.
    pub fn set_blocked(
        &mut self,
        now: Time,
        party: Party,
        blocked: bool,
    ) -> Result<(), ConfigError> {
        self.parts.moderation.set_blocked(party, blocked)?;
        self.act(now, Self::look_around);
        Ok(())
    }

    /// Sends a message to one avatar or, with `None`, to those in view. Returns its number.
    pub fn send(&mut self, now: Time, to: Option<VisitId>, bytes: &[u8]) -> Result<u32, SendError> {
        if self.stage != Stage::Visiting {
            return Err(SendError::Over);
        }
        self.wake(now);
        let number = self.mail.post(&mut self.parts, to, bytes)?;
        self.act(now, Self::publish);
        Ok(number)
    }

    /// The next datagram to send.
    pub fn poll_transmit(&mut self) -> Option<Transmit> {
        self.parts.links.poll_transmit()
    }

    /// The next thing that the game should know.
    pub fn poll_event(&mut self) -> Option<Event> {
        let from_backbone = self.parts.uplink.poll_event();
        from_backbone
            .or_else(|| {
                self.sight.poll_event(&self.parts.view, self.mail.parcels(), |id| {
                    self.mail.has_message_from(id)
                })
            })
            .or_else(|| self.mail.poll_event())
    }

    /// The avatars in view, as they should be drawn at `now`.
    pub fn nearby(&self, now: Time) -> impl Iterator<Item = Seen<'_>> {
        sight::nearby(now, &self.parts.view, self.mail.parcels())
    }

    /// How the peer stands with the backbone.
    pub fn connection(&self) -> &Connection {
        self.parts.uplink.connection()
    }

    /// The space's view distance in metres, once the backbone has said.
    pub fn view_distance(&self) -> Option<f64> {
        self.is_admitted().then_some(self.parts.view.range.view)
    }

    /// Whether the peer sends its positions to the backbone.
    pub fn is_reporting(&self) -> bool {
        self.parts.uplink.is_reporting()
    }

    /// Whether nobody relies on it: because the game said so, or because few can reach it.
    pub fn is_leaf(&self) -> bool {
        let reach = &self.parts.reach;
        let is_walled_in = reach.is_browser() && self.channels.mostly_fail();
        self.leaf || reach.is_hidden() || reach.is_symmetric() || is_walled_in
    }

    /// How many links to other peers it holds, those still opening included.
    pub fn link_count(&self) -> usize {
        self.parts.links.count()
    }

    /// What it has sent, received and dropped.
    pub fn traffic(&self) -> Traffic {
        self.parts.links.traffic
    }

    fn is_admitted(&self) -> bool {
        self.parts.uplink.admission.is_some()
    }
}
