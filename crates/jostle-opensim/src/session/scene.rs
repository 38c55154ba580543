//! The avatars that the region has told of, however far away, and where each is by now.
//!
//! Packets overtake each other and are resent, so each fact is kept with the number of the packet
//! that brought it, and gives way only to a later one.

use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

use uuid::Uuid;

use crate::motion::Motion;
use crate::wire::Description;

/// Regions admit about a hundred avatars.
const MOST_AVATARS: usize = 4096;
/// Removals that are remembered, so that a late update does not bring back a ghost.
const MOST_REMOVALS: usize = 1024;

/// Another avatar in the region.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sighting<'a> {
    /// Its account.
    pub agent: Uuid,
    /// Its first and last name.
    pub name: &'a str,
    /// Where it is by now. That is unknown while it sits on an object, as objects are not tracked.
    pub motion: Option<Motion>,
}

/// One word from the region on where an avatar is.
#[derive(Debug, Clone, Copy)]
pub(super) struct Fix {
    pub(super) sequence: u32,
    pub(super) received: Instant,
    pub(super) motion: Motion,
}

impl Fix {
    fn reckon(&self, now: Instant) -> Motion {
        self.motion.after(now - self.received)
    }

    fn improve(&mut self, other: Self) {
        if !precedes(other.sequence, self.sequence) {
            *self = other;
        }
    }
}

struct Avatar {
    /// Unknown if a move has overtaken the description.
    description: Option<Description>,
    fix: Fix,
}

pub(super) struct Scene {
    own_agent: Uuid,
    own_local_id: Option<u32>,
    own: Option<Fix>,
    others: BTreeMap<u32, Avatar>,
    /// Local ids, each with the packet that removed it, the latest first.
    removals: VecDeque<(u32, u32)>,
}

impl Scene {
    pub(super) fn new(own_agent: Uuid) -> Self {
        let (others, removals) = Default::default();
        Self { own_agent, own_local_id: None, own: None, others, removals }
    }

    pub(super) fn place_own(&mut self, fix: Fix) {
        self.own.get_or_insert(fix).improve(fix);
    }

    pub(super) fn describe(&mut self, description: Description, fix: Fix) {
        let Description { local_id, agent, .. } = description;
        if agent == self.own_agent {
            self.own_local_id = Some(local_id);
            self.place_own(fix);
            if let Some(overtaker) = self.others.remove(&local_id) {
                self.place_own(overtaker.fix);
            }
        } else if let Some(avatar) = self.place_other(local_id, fix) {
            avatar.description = Some(description);
        }
    }

    pub(super) fn place(&mut self, local_id: u32, fix: Fix) {
        if self.own_local_id == Some(local_id) {
            self.place_own(fix);
        } else {
            self.place_other(local_id, fix);
        }
    }

    pub(super) fn remove(&mut self, local_id: u32, sequence: u32) {
        if self.others.get(&local_id).is_none_or(|avatar| !precedes(sequence, avatar.fix.sequence))
        {
            self.others.remove(&local_id);
            self.removals.truncate(MOST_REMOVALS - 1);
            self.removals.push_front((local_id, sequence));
        }
    }

    pub(super) fn own(&self, now: Instant) -> Option<Motion> {
        self.own.map(|fix| fix.reckon(now))
    }

    /// Whether the region has described the client's own avatar, so that its moves can be followed.
    pub(super) fn follows_own(&self) -> bool {
        self.own_local_id.is_some()
    }

    pub(super) fn others(&self, now: Instant) -> impl Iterator<Item = Sighting<'_>> {
        self.others.values().filter_map(move |avatar| {
            let Description { agent, name, seated, .. } = avatar.description.as_ref()?;
            Some(Sighting {
                agent: *agent,
                name,
                motion: (!seated).then(|| avatar.fix.reckon(now)),
            })
        })
    }

    fn place_other(&mut self, local_id: u32, fix: Fix) -> Option<&mut Avatar> {
        let is_late =
            |&(removed, by): &(u32, u32)| removed == local_id && precedes(fix.sequence, by);
        if !self.others.contains_key(&local_id)
            && (self.others.len() == MOST_AVATARS || self.removals.iter().any(is_late))
        {
            return None;
        }
        let avatar = self.others.entry(local_id).or_insert(Avatar { description: None, fix });
        avatar.fix.improve(fix);
        Some(avatar)
    }
}

/// Whether packet `a` was sent before `b`. Some regions count in 24 bits, so only those are compared.
fn precedes(a: u32, b: u32) -> bool {
    (a.wrapping_sub(b) << 8).cast_signed() < 0
}
