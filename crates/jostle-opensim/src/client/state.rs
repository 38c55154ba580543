//! The paper's Figure 2: a session with the region, a peer in the overlay, and the tables of both.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jostle_core::base::Point;

use super::overlay::OverlayPeer;
use super::tables::{Table, TableLog};
use super::{ClientError, Rows, RunContext, Who};
use crate::motion::Motion;
use crate::pilot::{Course, Pilot};
use crate::session::Session;

/// A client's two views at one instant, and where it stands.
pub struct Views {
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
pub struct ClientState {
    pub session: Session,
    /// How far behind its peer's thread was at the latest step.
    pub peer_lag: Duration,
    visit: usize,
    context: Arc<RunContext>,
    /// Exists exactly while the avatar is in the region, so that both views have the same to show.
    overlay: Option<OverlayPeer>,
    pilot: Option<Pilot>,
    log: TableLog,
}

impl ClientState {
    pub fn new(visit: usize, context: Arc<RunContext>, session: Session, log: TableLog) -> Self {
        let peer_lag = Duration::ZERO;
        Self { session, peer_lag, visit, context, overlay: None, pilot: None, log }
    }

    pub fn handle_datagram(&mut self, now: Instant, datagram: &[u8]) -> Result<(), ClientError> {
        self.session.handle_datagram(now, datagram);
        let Some(own) = self.mirror(now)? else { return Ok(()) };
        self.record(now, Table::ServerAoi, self.server_aoi(now, own.ground()))
    }

    /// One frame of a game. Without a `course`, the avatar leaves.
    pub fn step(&mut self, now: Instant, course: Option<Course>) -> Result<(), ClientError> {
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

        let (Some(overlay), Some(views)) = (&self.overlay, self.views(now)) else { return Ok(()) };
        let neighbours;
        (neighbours, self.peer_lag) = overlay.neighbourhood(&self.context.roster);
        self.record(now, Table::Own, [(Who::Visit(self.visit), Some(views.own))].into())?;
        self.record(now, Table::ServerAoi, views.server)?;
        self.record(now, Table::PeerAoi, views.peers)?;
        self.record(now, Table::Neighbourhood, neighbours)
    }

    /// What it sees, for as long as its avatar is in the region.
    pub fn views(&self, now: Instant) -> Option<Views> {
        let (overlay, own) = (self.overlay.as_ref()?, self.session.own(now)?.ground());
        Some(Views {
            own,
            stayed: now - overlay.joined,
            server: self.server_aoi(now, own),
            peers: overlay.aoi(&self.context.roster),
            reporting: overlay.peer.is_reporting(),
        })
    }

    pub fn is_in_region(&self) -> bool {
        self.overlay.is_some()
    }

    pub fn finish(self) -> Result<(), ClientError> {
        self.log.finish().map_err(ClientError::Log)
    }

    /// Has the peer join, move and leave with the avatar. Gives the avatar's state.
    fn mirror(&mut self, now: Instant) -> Result<Option<Motion>, ClientError> {
        let own = self.session.own(now);
        match (own, &mut self.overlay) {
            (Some(own), Some(overlay)) => overlay.copy(now, own)?,
            (Some(own), None) => {
                self.context.check_region(self.session.region().unwrap_or_default())?;
                let overlay = self.overlay.insert(OverlayPeer::join(
                    now,
                    own,
                    self.context.peer_builder(self.visit),
                )?);
                self.context.roster.add_peer(overlay.peer.id(), self.visit);
            }
            (None, _) => self.overlay = None,
        }
        Ok(own)
    }

    /// A region tells every client of every avatar, so the view distance is applied here.
    fn server_aoi(&self, now: Instant, own: Point) -> Rows {
        let rows = self.session.others(now).map(|other| {
            (self.context.roster.agent(other.agent, other.name), other.motion.map(Motion::ground))
        });
        rows.filter(|(_, at)| at.is_some_and(|at| at.distance(own) <= self.context.view)).collect()
    }

    fn record(&mut self, now: Instant, table: Table, rows: Rows) -> Result<(), ClientError> {
        let Some(t) = self.context.trace_time(now) else { return Ok(()) };
        self.log.record(t, table, rows).map_err(ClientError::Log)
    }
}
