//! The paper's Figure 2: a session with the region, a twin in the overlay, and the tables of both.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jostle_core::geometry::Point;

use super::tables::{Table, TableLog};
use super::twin::Twin;
use super::{Rows, Stage, Trouble, Who};
use crate::motion::Motion;
use crate::pilot::{Course, Pilot};
use crate::session::Session;

/// A client's two views at one instant, and where it stands.
pub struct Sight {
    /// Where its avatar is, by the region's word.
    pub own: Point,
    /// How long that has been in the region.
    pub stayed: Duration,
    /// The C/S-AoI table.
    pub server: Rows,
    /// The P2P-AoI table.
    pub peers: Rows,
    /// Whether its peer is reporting to the backbone.
    pub reporting: bool,
}

/// All that a client has from its login on.
pub struct Stay {
    pub session: Session,
    /// How far behind its peer's thread was at the latest step.
    pub peer_lag: Duration,
    visit: usize,
    stage: Arc<Stage>,
    /// Exists exactly while the avatar is in the region, so that both views have the same to show.
    twin: Option<Twin>,
    pilot: Option<Pilot>,
    log: TableLog,
}

impl Stay {
    pub fn new(visit: usize, stage: Arc<Stage>, session: Session, log: TableLog) -> Self {
        let peer_lag = Duration::ZERO;
        Self { session, peer_lag, visit, stage, twin: None, pilot: None, log }
    }

    pub fn handle_datagram(&mut self, now: Instant, datagram: &[u8]) -> Result<(), Trouble> {
        self.session.handle_datagram(now, datagram);
        let Some(own) = self.mirror(now)? else { return Ok(()) };
        self.record(now, Table::ServerAoi, self.server_aoi(now, own.ground()))
    }

    /// One frame of a game. Without a `course`, the avatar leaves.
    pub fn step(&mut self, now: Instant, course: Option<Course>) -> Result<(), Trouble> {
        match (course, self.session.own(now).map(Motion::ground)) {
            (None, _) => self.session.leave(now),
            (Some(course), Some(here)) if self.session.can_steer() => {
                let pilot = self.pilot.get_or_insert_with(|| Pilot::new(now, here));
                if let Some(order) = pilot.steer(now, here, course) {
                    self.session.steer(now, order);
                }
            }
            _ => {}
        }
        self.session.tick(now);
        self.mirror(now)?;

        let (Some(twin), Some(sight)) = (&self.twin, self.sight(now)) else { return Ok(()) };
        let neighbours;
        (neighbours, self.peer_lag) = twin.neighbourhood(&self.stage.roster);
        self.record(now, Table::Own, [(Who::Visit(self.visit), Some(sight.own))].into())?;
        self.record(now, Table::ServerAoi, sight.server)?;
        self.record(now, Table::PeerAoi, sight.peers)?;
        self.record(now, Table::Neighbourhood, neighbours)
    }

    /// What it sees, for as long as its avatar is in the region.
    pub fn sight(&self, now: Instant) -> Option<Sight> {
        let (twin, own) = (self.twin.as_ref()?, self.session.own(now)?.ground());
        Some(Sight {
            own,
            stayed: now - twin.joined,
            server: self.server_aoi(now, own),
            peers: twin.aoi(&self.stage.roster),
            reporting: twin.peer.is_reporting(),
        })
    }

    pub fn is_in_region(&self) -> bool {
        self.twin.is_some()
    }

    pub fn finish(self) -> Result<(), Trouble> {
        self.log.finish().map_err(Trouble::Log)
    }

    /// Has the twin join, move and leave with the avatar. Gives the avatar's state.
    fn mirror(&mut self, now: Instant) -> Result<Option<Motion>, Trouble> {
        let own = self.session.own(now);
        match (own, &mut self.twin) {
            (Some(own), Some(twin)) => twin.copy(now, own)?,
            (Some(own), None) => {
                self.stage.check_region(self.session.region().unwrap_or_default())?;
                let twin = self.twin.insert(Twin::join(now, own, self.stage.entrance(self.visit))?);
                self.stage.roster.enrol_peer(twin.peer.id(), self.visit);
            }
            (None, _) => self.twin = None,
        }
        Ok(own)
    }

    /// A region tells every client of every avatar, so the view distance is applied here.
    fn server_aoi(&self, now: Instant, own: Point) -> Rows {
        let rows = self.session.others(now).map(|other| {
            (self.stage.roster.agent(other.agent, other.name), other.motion.map(Motion::ground))
        });
        rows.filter(|(_, at)| at.is_some_and(|at| at.distance(own) <= self.stage.view)).collect()
    }

    fn record(&mut self, now: Instant, table: Table, rows: Rows) -> Result<(), Trouble> {
        let Some(t) = self.stage.trace_time(now) else { return Ok(()) };
        self.log.record(t, table, rows).map_err(Trouble::Log)
    }
}
