//! What the clients of one run share.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

use jostle::PeerBuilder;
use jostle_core::base::Point;

use super::{ClientError, Roster};
use crate::grid::{Grid, Start};

pub struct RunContext {
    pub grid: Grid,
    /// The region's name: the user's choice, or else wherever the first avatar turns up.
    pub region: OnceLock<String>,
    /// The side that the trace was fitted to, in metres.
    pub side: u32,
    /// The settings for joining the overlay, which visits take in turn.
    pub peer_builders: Vec<PeerBuilder>,
    /// The view distance, in metres.
    pub view: f64,
    /// The directory for the logs of the tables.
    pub logs: PathBuf,
    pub roster: Roster,
    /// When the run began, and the trace's time then.
    pub began: OnceLock<(Instant, f64)>,
}

impl RunContext {
    pub(super) fn start(&self, point: Point) -> Start {
        self.region.get().map_or(Start::Last, |region| Start::At(region.clone(), point))
    }

    pub(super) fn peer_builder(&self, visit: usize) -> PeerBuilder {
        self.peer_builders[visit % self.peer_builders.len()].clone()
    }

    /// A grid that does not know a region, or finds it full, picks another without a word.
    pub(super) fn check_region(&self, found: &str) -> Result<(), ClientError> {
        match self.region.get_or_init(|| found.to_owned()) {
            wanted if wanted.eq_ignore_ascii_case(found) => Ok(()),
            wanted => {
                Err(ClientError::OtherRegion { found: found.to_owned(), wanted: wanted.clone() })
            }
        }
    }

    pub(super) fn check_size(&self, size: [u32; 2]) -> Result<(), ClientError> {
        match size[0].min(size[1]) {
            side if side < self.side => Err(ClientError::SmallRegion(side)),
            _ => Ok(()),
        }
    }

    /// Nothing, while the first avatars are still gathering.
    pub(super) fn trace_time(&self, now: Instant) -> Option<f64> {
        self.began.get().map(|&(began, from)| from + (now - began).as_secs_f64())
    }
}
