//! Counting who is there.

use super::spaces::Spaces;
use crate::connectivity::{Served, Standing};

/// How many spaces, visits and links a backbone knows of.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Census {
    /// Spaces with someone in them.
    pub spaces: usize,
    /// Visits in all of them.
    pub visits: usize,
    /// Visits that are reporting.
    pub reporting: usize,
    /// Visits that nobody relies on.
    pub leaves: usize,
    /// Visits that reach the backbone by WebSocket.
    pub streams: usize,
    /// The ends of direct links between peers, as they last told.
    pub direct_links: usize,
    /// The ends of forwarded ones.
    pub forwarded_links: usize,
    /// Visits that are carriers.
    pub carriers: usize,
    /// Visits that listen to one.
    pub listeners: usize,
    /// Visits that the backbone serves, for each reason in [`Served::ALL`].
    pub served: [usize; Served::ALL.len()],
}

impl Census {
    pub(super) fn of(spaces: &Spaces) -> Self {
        let mut census = Self::default();
        for space in spaces.iter() {
            census.spaces += usize::from(!space.members.is_empty());
            for member in space.members.values() {
                let tally = member.tally();
                census.visits += 1;
                match tally.standing {
                    Standing::Carrying(_) => census.carriers += 1,
                    Standing::Listening(_) => census.listeners += 1,
                    Standing::Served(why) => census.served[why as usize] += 1,
                    Standing::Linked => {}
                }
                census.reporting += usize::from(member.reporting);
                census.leaves += usize::from(tally.leaf);
                census.streams += usize::from(member.login.address.udp().is_none());
                census.direct_links += usize::from(tally.direct);
                census.forwarded_links += usize::from(tally.forwarded);
            }
        }
        census
    }
}
