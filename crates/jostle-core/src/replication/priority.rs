//! Which update goes first, when a link has no room for all: the one whose absence shows most.
//!
//! A priority is an error in multiples of the tolerance at the entity's distance, so the far slow down
//! first. It is the square root of that, or centimetres close by would outweigh metres farther off.
//! Waiting raises it, so nobody starves.

use std::time::Duration;

use super::need::Need;

/// What a wrong state counts as.
const STATE: f64 = 1.5;
/// Facing the wrong way counts for this much less than standing in the wrong place.
const FACING_WEIGHT: f64 = 0.25;
/// What an entity that is missing altogether, or has left or teleported, counts as.
const ABSENCE: f64 = 100.0;
/// Each second of waiting adds this much.
const AGING: f64 = 1.0;

/// A sender's own avatar: others can pass on every entity but this one.
pub(super) const OWN: f64 = f64::INFINITY;

/// The priority of an update for an entity `distance` away, which has `waited` since it was due.
/// With no `need`, the receiver is to be sent the whole entity.
pub(super) fn of(need: Option<&Need>, distance: f64, waited: Duration) -> f64 {
    let error = match need {
        Some(need) if !need.membership => need
            .motion
            .max(need.facing * FACING_WEIGHT)
            .sqrt()
            .max(if need.state { STATE } else { 0.0 }),
        _ => ABSENCE,
    };
    // Among equals, the nearest goes first.
    error.min(ABSENCE) + AGING * waited.as_secs_f64() + 1.0 / (1.0 + distance)
}
