//! The peer's link to the backbone: logging in, staying logged in, and reporting.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use rand::Rng;

use super::own::Own;
use super::{Connection, PeerConfig};
use crate::haste::Haste;
use crate::link::{AT_ONCE, Links, PATIENCE};
use crate::time::{Clock, Periodic};
use crate::trust::{Claims, Gate, Pass};
use crate::wire::{Card, Complaint, Frame, Hello, Refusal, Status, Welcome};
use crate::{Scheme, Stamp, Time, VisitId};

/// How long a covered peer leaves the backbone alone: just short of when NATs forget a mapping.
pub(crate) const COVERED_PATIENCE: Duration = Duration::from_secs(25);
/// Peers spread their return to a restarted backbone over this long.
const RETURN_SPREAD: Duration = Duration::from_millis(1500);
/// Clocks that drift by 100 parts in a million part by 12 ms in this time.
const CLOCK_CHECK: Duration = Duration::from_secs(120);
/// A reading that took longer than this may have been resent, and is checked at once.
const DOUBTFUL_READING: Duration = Duration::from_millis(240);
/// On a path that is simply slow, every reading is doubtful; so there are only this many such checks.
const RECHECKS: u8 = 6;
/// Changes of state that the game has not read; older ones are dropped.
const MAX_CHANGES: usize = 16;

/// What a peer has from its latest login.
pub(crate) struct Admission {
    pub(crate) pass: Pass,
    pub(crate) claims: Claims,
    pub(crate) card: Card,
    /// When to log in again, for a new pass.
    renewal: Time,
}

pub(crate) struct Uplink {
    addresses: Vec<SocketAddr>,
    /// Which of them is in use.
    current: usize,
    token: Option<String>,
    scheme: Scheme,
    pub(crate) gate: Gate,
    pub(crate) admission: Option<Admission>,
    pub(crate) clock: Clock,
    clock_check: Periodic,
    /// The round trip of the reading that set the clock.
    clock_doubt: Duration,
    /// How many more times a doubtful reading is followed by another at once.
    rechecks: u8,
    next_attempt: Time,
    complaint: Option<Complaint>,
    /// Numbers logins and changes of mode.
    serial: u32,
    reporting: bool,
    /// Whether the backbone takes the peer to be reporting.
    told_reporting: bool,
    connection: Connection,
    changes: VecDeque<Connection>,
}

impl Uplink {
    pub(super) fn new(now: Time, config: &PeerConfig) -> Self {
        Self {
            addresses: config.backbones.clone(),
            current: 0,
            token: config.token.clone(),
            scheme: config.scheme,
            gate: Gate::new(config.suite, config.backbone_key, &config.space),
            admission: None,
            clock: Clock::default(),
            clock_check: Periodic::new(CLOCK_CHECK),
            clock_doubt: Duration::MAX,
            rechecks: RECHECKS,
            next_attempt: now,
            complaint: None,
            serial: 0,
            reporting: true,
            told_reporting: true,
            connection: Connection::Connecting,
            changes: VecDeque::new(),
        }
    }

    pub(super) fn connection(&self) -> &Connection {
        &self.connection
    }

    pub(super) fn poll_change(&mut self) -> Option<Connection> {
        self.changes.pop_front()
    }

    pub(super) fn is_reporting(&self) -> bool {
        self.reporting
    }

    /// Logs in if that is due, and keeps the backbone told whether the peer is `reporting`.
    pub(super) fn tick(&mut self, now: Time, links: &mut Links, own: &Own, reporting: bool) {
        self.reporting = reporting;
        let Some(slot) = links.find(VisitId::BACKBONE) else {
            return self.log_in(now, links, own);
        };
        if !links[slot].is_open() {
            return;
        }
        if self.admission.as_ref().is_some_and(|admission| now >= admission.renewal) {
            links.abandon(slot);
            return self.log_in(now, links, own);
        }
        if reporting != self.told_reporting {
            (self.told_reporting, self.serial) = (reporting, self.serial + 1);
            let link = links.at(slot);
            link.send(&Frame::Mode { serial: self.serial, reporting }, now);
            link.set_patience(self.patience());
            self.report(now, links, own.id(), Haste::Urgent);
        }
        if self.clock_check.fires(now) {
            links.at(slot).send(&Frame::AskTime { sent: now }, now);
        }
    }

    /// Passes the peer's new record to the backbone, if it is reporting.
    pub(super) fn report(&self, now: Time, links: &mut Links, id: VisitId, haste: Haste) {
        if self.told_reporting
            && let Some(link) = links.to(VisitId::BACKBONE)
        {
            haste.owe(link, id, now);
        }
    }

    fn patience(&self) -> Duration {
        if self.told_reporting { PATIENCE } else { COVERED_PATIENCE }
    }

    fn log_in(&mut self, now: Time, links: &mut Links, own: &Own) {
        if now < self.next_attempt {
            return;
        }
        let arriving = links.count() == 0;
        (self.told_reporting, self.serial) = (self.reporting, self.serial + 1);
        let record = (self.reporting || arriving).then(|| own.draft(now, Stamp::default()));
        let hello = Hello {
            key: links.key(),
            serial: self.serial,
            space: self.gate.space().into(),
            scheme: self.scheme,
            token: self.token.clone(),
            record,
            reporting: self.reporting,
            arriving,
        };
        let backbone = (VisitId::BACKBONE, self.gate.backbone());
        links.dial(now, backbone, self.addresses[self.current], &hello);
    }

    /// Takes the backbone's consent to a login that was `dialled` then. Fails if its pass is not valid.
    pub(super) fn welcomed(
        &mut self,
        (dialled, now): (Time, Time),
        links: &mut Links,
        welcome: Welcome,
    ) -> Option<&Admission> {
        let claims = self.gate.check(&welcome.pass, welcome.now)?;
        let reading = now - dialled;
        if self.admission.is_none() {
            self.set_clock(dialled, welcome.now, now);
        }
        self.clock_check.postpone(now);
        if reading > DOUBTFUL_READING || self.admission.is_some() {
            self.clock_check.hurry();
        }
        links.to(VisitId::BACKBONE)?.set_patience(self.patience());
        self.complaint = None;
        self.change_to(Connection::Connected);
        let renewal = now + (claims.expiry - welcome.now) / 2;
        let card = Card::udp(claims.key, welcome.observed);
        Some(self.admission.insert(Admission { pass: welcome.pass, claims, card, renewal }))
    }

    /// Takes a reading of the backbone's clock, unless it was much slower than the one in use.
    pub(super) fn set_clock(&mut self, sent: Time, reading: Time, now: Time) {
        // The doubt grows with each reading refused, so that a slower path is accepted in the end.
        self.clock_doubt = self.clock_doubt.saturating_add(self.clock_doubt / 4);
        if now - sent <= self.clock_doubt {
            (self.clock, self.clock_doubt) =
                (Clock::from_round_trip(sent, reading, now), now - sent);
        }
        if self.clock_doubt > DOUBTFUL_READING && self.rechecks > 0 {
            self.rechecks -= 1;
            self.clock_check.hurry();
        }
    }

    /// Asks the backbone for entry peers around where the avatar now is.
    pub(crate) fn enter(&self, now: Time, links: &mut Links, own: &Own) {
        if let Some(link) = links.to(VisitId::BACKBONE) {
            let hint = own.record().restated(Status::Hint, self.clock.stamp(now));
            link.send(&Frame::Enter(hint), AT_ONCE);
        }
    }

    /// Makes the next login, if one is needed, go without the usual wait.
    pub(super) fn hurry(&mut self) {
        self.next_attempt = Time::LONG_AGO;
    }

    pub(super) fn complained(&mut self, complaint: Complaint) {
        self.complaint = Some(complaint);
    }

    pub(super) fn refused(&mut self, refusal: Refusal) {
        self.change_to(Connection::Refused(refusal));
    }

    /// The link has ended, or never opened: tries the next address in a while.
    pub(super) fn lost(&mut self, now: Time, rng: &mut impl Rng) {
        self.current = (self.current + 1) % self.addresses.len();
        self.next_attempt = now + RETURN_SPREAD.mul_f64(rng.random());
        self.change_to(match self.admission {
            Some(_) => Connection::Reconnecting,
            None => Connection::Unreachable(self.complaint),
        });
    }

    fn change_to(&mut self, connection: Connection) {
        if connection != self.connection {
            if self.changes.len() == MAX_CHANGES {
                self.changes.pop_front();
            }
            self.changes.push_back(connection.clone());
            self.connection = connection;
        }
    }
}
