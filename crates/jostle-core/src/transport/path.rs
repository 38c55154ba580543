//! The ways by which a link's datagrams can go, and the trials that find out which of them do.
//!
//! Each end chooses its own. It sends on a UDP path only once a random number that it sent there
//! has come back, so nobody can aim a link at an address that has not answered.

use std::time::Duration;

use smallvec::SmallVec;

use crate::base::{AT_ONCE, Time, VisitId};
use crate::wire::Address;

/// The wait before a trial is repeated; each later wait is this much longer.
const RETRY_STEP: Duration = Duration::from_millis(250);
/// A trial is forgotten this long after it was last sent.
const ANSWER_WITHIN: Duration = Duration::from_millis(2200);
/// Every address on a peer's address, one seen in a punch, two neighbours and the backbone.
const MAX_TRIALS: usize = 7;
/// However often a path is put on trial, it is sent no more than this before it is forgotten.
const MOST_SENDS: u8 = 5;

/// How a link's datagrams travel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Path {
    /// Straight to this address.
    Direct(Address),
    /// Inside the direct link to a common neighbour, or to the backbone.
    Via(VisitId),
}

impl Path {
    /// Through the backbone: the last resort.
    pub const BACKBONE: Self = Self::Via(VisitId::BACKBONE);

    /// The address, if the path is direct.
    pub fn address(self) -> Option<Address> {
        if let Self::Direct(address) = self { Some(address) } else { None }
    }

    /// Whether it is a WebRTC data channel.
    pub fn is_channel(self) -> bool {
        matches!(self, Self::Direct(Address::Channel(_)))
    }

    /// Whether a datagram that came this way may have had its source forged.
    pub(super) fn can_be_forged(self) -> bool {
        matches!(self, Self::Direct(Address::Udp(_)))
    }

    /// The higher, the better.
    pub(super) fn rank(self) -> u8 {
        match self {
            Self::BACKBONE => 0,
            Self::Via(_) => 1,
            Self::Direct(Address::Stream(_) | Address::Channel(_)) => 2,
            Self::Direct(Address::Udp(_)) => 3,
        }
    }
}

/// A path to try.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Attempt {
    pub(crate) path: Path,
    /// How long better paths have to answer first.
    pub(crate) after: Duration,
    /// How many times to send on it.
    pub(crate) sends: u8,
}

impl Attempt {
    /// Four tries span a second and a half, which outlasts a hole punch and a lost packet or two.
    pub(crate) fn on(path: Path) -> Self {
        Self { path, after: Duration::ZERO, sends: if path.address().is_some() { 4 } else { 2 } }
    }

    pub(crate) fn after(self, after: Duration) -> Self {
        Self { after, ..self }
    }
}

#[derive(Debug)]
struct Trial {
    path: Path,
    echo: u32,
    /// When it is next sent or, once it has no sends left, forgotten.
    next: Time,
    sent: u8,
    sends: u8,
}

/// The paths that one link is trying.
#[derive(Debug, Default)]
pub(super) struct Trials(SmallVec<[Trial; 1]>);

impl Trials {
    /// Starts a trial or, if the path is on trial already, hurries that.
    pub(super) fn start(&mut self, now: Time, Attempt { path, after, sends }: Attempt, echo: u32) {
        let next = if after.is_zero() { AT_ONCE } else { now + after };
        if let Some(trial) = self.0.iter_mut().find(|trial| trial.path == path) {
            if trial.sent < MOST_SENDS {
                trial.sends = trial.sends.max(trial.sent + sends).min(MOST_SENDS);
                trial.next = trial.next.min(next);
            }
        } else if self.0.len() < MAX_TRIALS {
            self.0.push(Trial { path, echo, next, sent: 0, sends });
        }
    }

    pub(super) fn has(&self, path: Path) -> bool {
        self.0.iter().any(|trial| trial.path == path)
    }

    /// When one is next to be sent.
    pub(super) fn due(&self) -> Time {
        let unfinished = self.0.iter().filter(|trial| trial.sent < trial.sends);
        unfinished.map(|trial| trial.next).min().unwrap_or(Time::NEVER)
    }

    /// The path and echo of one that is due, which then counts as sent.
    pub(super) fn send(&mut self, now: Time) -> Option<(Path, u32)> {
        let trial =
            self.0.iter_mut().find(|trial| trial.sent < trial.sends && trial.next <= now)?;
        trial.sent += 1;
        let finished = trial.sent == trial.sends;
        trial.next = now + if finished { ANSWER_WITHIN } else { RETRY_STEP * trial.sent.into() };
        Some((trial.path, trial.echo))
    }

    /// The path that `echo` was sent on.
    pub(super) fn path_of(&self, echo: u32) -> Option<Path> {
        self.0.iter().find(|trial| trial.echo == echo).map(|trial| trial.path)
    }

    pub(super) fn end(&mut self, ends: impl Fn(Path) -> bool) {
        self.0.retain(|trial| !ends(trial.path));
    }

    pub(super) fn expire(&mut self, now: Time) {
        self.0.retain(|trial| trial.sent < trial.sends || now < trial.next);
    }
}
