//! What the backbone knows of one visit.

use std::net::SocketAddr;
use std::time::Duration;

use rustc_hash::FxHashSet;

use crate::link::{Link, PATIENCE};
use crate::peer::COVERED_PATIENCE;
use crate::range::Place;
use crate::trust::{Claims, Role, User};
use crate::wire::{Address, Card, Record, Seek, Status, Tally};
use crate::{Stamp, Time, VisitId};

/// A position is not predicted further ahead than a reporting peer lets it be.
const MOST_PREDICTION_S: f64 = 4.0;
/// The backbone waits this much longer than a peer would, so that the peer is the one that probes.
const COURTESY: Duration = Duration::from_millis(150);

/// What a login settles about a visit.
#[derive(Debug)]
pub(super) struct Login {
    pub(super) claims: Claims,
    /// Where its datagrams come from.
    pub(super) address: Address,
    /// Its addresses on its own network, unless it shows none to other peers.
    pub(super) shown: Option<Vec<SocketAddr>>,
}

#[derive(Debug)]
pub(super) struct Member {
    pub(super) login: Login,
    /// When it first logged in here.
    pub(super) since: Time,
    /// The serial of its latest login or change of mode.
    pub(super) serial: u32,
    pub(super) reporting: bool,
    /// Its latest record, and when that was true.
    pub(super) record: Option<(Record, Time)>,
    /// Its links, as it last told of them.
    pub(super) tally: Tally,
    /// The others that it has been told of, and that are still in its range.
    pub(super) told: FxHashSet<VisitId>,
    pub(super) next_scan: Time,
    pub(super) next_check: Time,
}

impl Member {
    pub(super) fn new(now: Time, login: Login) -> Self {
        let (serial, reporting, record, tally, told) = Default::default();
        Self {
            login,
            since: now,
            serial,
            reporting,
            record,
            tally,
            told,
            next_scan: now,
            next_check: now,
        }
    }

    pub(super) fn user(&self) -> Option<&User> {
        self.login.claims.user.as_ref()
    }

    pub(super) fn is_speaker(&self) -> bool {
        self.user().is_some_and(|user| user.role == Role::Speaker)
    }

    /// Whether nobody should rely on it.
    pub(super) fn is_leaf(&self) -> bool {
        self.public().is_none() || self.record.as_ref().is_some_and(|(record, _)| record.leaf)
    }

    /// The address that other peers may be given.
    fn public(&self) -> Option<SocketAddr> {
        self.login.shown.as_ref().and(self.login.address.udp())
    }

    pub(super) fn card(&self) -> Card {
        Card::new(
            self.login.claims.key,
            self.public(),
            self.login.shown.as_deref().unwrap_or_default(),
        )
    }

    pub(super) fn place(&self, now: Time) -> Option<Place> {
        let (record, dated) = self.record.as_ref()?;
        Some(Place::of(record, now.seconds_since(*dated).min(MOST_PREDICTION_S)))
    }

    /// Where it was when it was last `heard`, on the backbone's word. Dated any later, a hint would
    /// keep a crashed avatar alive.
    pub(super) fn hint(&self, heard: Time) -> Option<Record> {
        self.record.as_ref().map(|(record, _)| record.restated(Status::Hint, Stamp::of(heard)))
    }

    /// The frame that starts a walk towards it.
    pub(super) fn seek(&self, link: &Link, arriving: bool) -> Option<Seek> {
        Some(Seek {
            card: self.card(),
            hint: self.hint(link.heard())?,
            hops: 0,
            arriving,
            dialling: false,
        })
    }

    /// How long its link may be silent.
    pub(super) fn patience(&self) -> Duration {
        COURTESY + if self.reporting { PATIENCE } else { COVERED_PATIENCE }
    }
}
