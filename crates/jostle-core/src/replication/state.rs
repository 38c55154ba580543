//! The state channel: the game's own bytes, and the brief states just before them.
//!
//! A shot or a wave may last one frame, and be over before any packet leaves. So it travels behind
//! the state that replaced it, and the receiver shows both in turn.

use std::sync::Arc;

use crate::base::{MAX_STATE, Stamp};

/// The most earlier states that travel with the latest. Together they are no longer than one may be.
const MOST_EARLIER: usize = 3;
const MAX_LOG: usize = 2 * MAX_STATE + 1 + MOST_EARLIER;

/// The latest few values of an entity's state.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct State {
    /// When it last changed; `None` if it has always been empty.
    pub stamp: Option<Stamp>,
    /// How many times it has changed, wrapping.
    pub(super) changes: u8,
    /// Each value with its length before it, the latest first.
    log: Option<Arc<[u8]>>,
}

impl State {
    /// The state as it came over the wire, if its log is within the limits.
    pub(super) fn from_log(stamp: Stamp, changes: u8, log: &[u8]) -> Option<Self> {
        let state =
            Self { stamp: Some(stamp), changes, log: (log.len() <= MAX_LOG).then(|| log.into()) };
        let is_whole = state.values().map(|value| 1 + value.len()).sum::<usize>() == log.len();
        (is_whole && state.values().all(|value| value.len() <= MAX_STATE)).then_some(state)
    }

    /// The state after a change to `value`. If the present one `was_brief`, it is kept behind that.
    pub fn changed_to(&self, value: &[u8], stamp: Stamp, was_brief: bool) -> Self {
        let mut room = MAX_STATE;
        let earlier = self.values().take(if was_brief { MOST_EARLIER } else { 0 });
        let earlier = earlier
            .take_while(|value| room.checked_sub(value.len()).map(|left| room = left).is_some());
        let mut log = Vec::new();
        for value in [value].into_iter().chain(earlier) {
            log.push(value.len() as u8);
            log.extend(value);
        }
        Self { stamp: Some(stamp), changes: self.changes.wrapping_add(1), log: Some(log.into()) }
    }

    /// The latest value.
    pub fn latest(&self) -> &[u8] {
        self.earlier(0)
    }

    /// The value that many changes ago, or the oldest that is kept.
    pub(super) fn earlier(&self, changes: u8) -> &[u8] {
        self.values().take(usize::from(changes) + 1).last().unwrap_or_default()
    }

    /// How many earlier values are kept.
    pub(super) fn depth(&self) -> u8 {
        self.values().skip(1).count() as u8
    }

    pub(super) fn log(&self) -> &[u8] {
        self.log.as_deref().unwrap_or_default()
    }

    fn values(&self) -> impl Iterator<Item = &[u8]> {
        let mut log = self.log();
        std::iter::from_fn(move || {
            let length = *log.split_off_first()?;
            log.split_off(..usize::from(length))
        })
    }
}
