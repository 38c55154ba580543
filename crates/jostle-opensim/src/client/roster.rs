//! Who is who. The region and the overlay each have their own ids for an avatar.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Mutex;

use jostle::VisitId;
use uuid::Uuid;

use super::lock::lock;

/// More strangers than this are not listed by name.
const MOST_STRANGERS: usize = 1000;

/// An avatar in a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Who {
    /// One of ours, by the number of its visit.
    Visit(usize),
    /// Someone else in the region, by their account.
    Stranger(Uuid),
}

impl fmt::Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Visit(visit) => visit.fmt(f),
            Self::Stranger(agent) => agent.fmt(f),
        }
    }
}

/// Names avatars for the logs and the scorer. No client learns a position from it.
#[derive(Debug, Default)]
pub struct Roster(Mutex<Names>);

#[derive(Debug, Default)]
struct Names {
    /// The visit that each of our accounts made last.
    agents: HashMap<Uuid, usize>,
    peers: HashMap<VisitId, usize>,
    strangers: BTreeMap<Uuid, String>,
}

impl Roster {
    pub fn add_agent(&self, agent: Uuid, visit: usize) {
        let mut names = lock(&self.0);
        names.agents.insert(agent, visit);
        // An earlier run may have left the account standing in the region.
        names.strangers.remove(&agent);
    }

    pub fn add_peer(&self, peer: VisitId, visit: usize) {
        lock(&self.0).peers.insert(peer, visit);
    }

    /// Who an avatar in the region is. A stranger is noted.
    pub fn agent(&self, agent: Uuid, name: &str) -> Who {
        let mut names = lock(&self.0);
        if let Some(&visit) = names.agents.get(&agent) {
            return Who::Visit(visit);
        }
        if names.strangers.len() < MOST_STRANGERS {
            names.strangers.entry(agent).or_insert_with(|| name.to_owned());
        }
        Who::Stranger(agent)
    }

    /// Who a peer is. The run's space has no strangers.
    pub fn peer(&self, peer: VisitId) -> Option<Who> {
        lock(&self.0).peers.get(&peer).copied().map(Who::Visit)
    }

    /// The strangers that any client has been told of, with their names.
    pub fn strangers(&self) -> BTreeMap<Uuid, String> {
        lock(&self.0).strangers.clone()
    }
}
