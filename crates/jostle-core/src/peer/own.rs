//! The peer's own avatar, and when a new record of it is due.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use crate::haste::{Haste, distance};
use crate::pose::{Pose, Rotation};
use crate::range::Place;
use crate::time::{Clock, Periodic};
use crate::wire::{Record, Status};
use crate::{Stamp, Time, VisitId};

/// A new record goes out when the last one predicts the position this badly.
const DRIFT_M: f64 = 0.3;
/// Or when the avatar has turned by this much: about 6°.
const TURN_RAD: f32 = 0.1;
/// Records are at least this far apart: just under a tick, so that jitter does not skip one.
const LEAST_INTERVAL: Duration = Duration::from_millis(45);
/// Velocity is measured over at least this long, so that uneven frames do not shake it.
const BASELINE: Duration = Duration::from_millis(80);
/// An avatar whose pose has not changed for this long is at rest, and is sent exactly.
const SETTLE: Duration = Duration::from_millis(300);
/// Poses that are closer together than this are not all kept for measuring velocity.
const SAMPLE_SPACING: Duration = Duration::from_millis(10);

pub(crate) struct Own {
    pose: Pose,
    /// When the game gave the pose, and when it last gave a different one.
    posed: Time,
    changed: Time,
    /// Recent positions, the oldest of which is the last that is a [`BASELINE`] old.
    trail: VecDeque<(Time, [f64; 3])>,
    record: Record,
    dated: Time,
    /// Whether the next record is due whatever it says.
    forced: bool,
    /// When records are due, if they go at a constant rate and predict nothing.
    constant_rate: Option<Periodic>,
    /// The last of the times at which one will be.
    reassertion: Time,
    jumps: u8,
    pub(crate) profile: u32,
    pub(crate) speech: Range<u32>,
    pub(crate) leaf: bool,
    pub(super) sheltered: bool,
}

impl Own {
    pub(super) fn new(now: Time, id: VisitId, pose: Pose, interval: Option<Duration>) -> Self {
        Self {
            record: Record::standing(id, Stamp::default(), pose.position),
            trail: [(now, pose.position)].into(),
            pose,
            posed: now,
            changed: now,
            dated: Time::LONG_AGO,
            forced: true,
            constant_rate: interval.map(Periodic::new),
            reassertion: Time::LONG_AGO,
            jumps: 0,
            profile: 0,
            speech: 0..0,
            leaf: false,
            sheltered: false,
        }
    }

    pub(crate) fn id(&self) -> VisitId {
        self.record.id
    }

    /// The latest record that was published.
    pub(crate) fn record(&self) -> &Record {
        &self.record
    }

    /// Where the others take this avatar to be.
    pub(crate) fn place(&self, now: Time) -> Place {
        Place::of(&self.record, now.seconds_since(self.dated))
    }

    pub(super) fn set_pose(&mut self, now: Time, pose: Pose) {
        if pose != self.pose {
            self.changed = now;
        }
        if self.trail.back().is_none_or(|&(last, _)| now - last >= SAMPLE_SPACING) {
            self.trail.push_back((now, pose.position));
        }
        while self.trail.get(1).is_some_and(|&(next, _)| now - next >= BASELINE) {
            self.trail.pop_front();
        }
        (self.pose, self.posed) = (pose, now);
    }

    pub(super) fn teleport(&mut self, now: Time, pose: Pose) {
        self.trail.clear();
        self.jumps = self.jumps.wrapping_add(1);
        self.set_pose(now, pose);
        self.forced = true;
    }

    /// Makes the next review publish, which overrides any notice that this avatar was lost.
    pub(crate) fn reassert(&mut self) {
        self.forced = true;
    }

    /// Makes sure that a record is published at or soon after `time`.
    pub(super) fn reassert_at(&mut self, time: Time) {
        self.forced |= self.reassertion > self.dated && time - self.dated > SETTLE;
        self.reassertion = time;
    }

    /// Publishes a new record if the last one no longer serves, and says how urgent it is.
    pub(super) fn review(&mut self, now: Time, clock: Clock) -> Option<Haste> {
        let age = now - self.dated;
        self.forced |= self.dated < self.reassertion && self.reassertion <= now;
        if age < LEAST_INTERVAL && !self.forced {
            return None;
        }
        let mut draft = self.draft(now, clock.stamp(now));
        let old = &self.record;
        let drift = distance(old.position_after(age.as_secs_f64()), draft.position_after(0.0));
        let turn = old.rotation.angle_to(draft.rotation);
        let at_rest = now - self.changed >= SETTLE && !draft.is_moving();
        let inexact = old.is_moving() || drift > 0.0 || old.rotation != draft.rotation;
        let unchanged = Record { rotation: old.rotation, ..draft.clone() }.looks_like(old);
        let stale = drift > DRIFT_M || turn > TURN_RAD || at_rest && inexact || !unchanged;
        let stale = self.constant_rate.as_mut().map_or(stale, |rate| rate.fires(now));
        if !(stale || self.forced || age >= old.refresh()) {
            return None;
        }
        if age < old.lifetime() {
            draft.stamp = draft.stamp.after(old.stamp);
        }
        let haste =
            Haste::of(old, &draft).min(if self.forced { Haste::NEXT_TICK } else { Haste::ROUTINE });
        (self.record, self.dated, self.forced) = (draft, now, false);
        Some(haste)
    }

    /// Publishes the record that ends the visit.
    pub(super) fn say_goodbye(&mut self, now: Time, clock: Clock) {
        let stamp = clock.stamp(now).after(self.record.stamp);
        (self.record, self.dated) = (self.record.restated(Status::Left, stamp), now);
    }

    /// A record of the avatar as it is now.
    pub(super) fn draft(&self, now: Time, stamp: Stamp) -> Record {
        let velocity = self.velocity(now);
        let elapsed = now.seconds_since(self.posed);
        let position =
            std::array::from_fn(|axis| self.pose.position[axis] + velocity[axis] * elapsed);
        Record {
            velocity_cm_s: velocity.map(|speed| (speed * 100.0).round() as i16),
            rotation: Rotation::pack(self.pose.rotation),
            jumps: self.jumps,
            profile: self.profile,
            speech: self.speech.clone(),
            leaf: self.leaf,
            sheltered: self.sheltered,
            state: (!self.pose.state.is_empty()).then(|| self.pose.state.as_slice().into()),
            ..Record::standing(self.id(), stamp, position)
        }
    }

    /// The velocity given, or else measured. A game that has stopped giving poses has stopped.
    fn velocity(&self, now: Time) -> [f64; 3] {
        let (then, there) = self.trail.front().copied().unwrap_or((self.posed, self.pose.position));
        let span = self.posed - then;
        if self.constant_rate.is_some() || now - self.posed > (2 * span).clamp(SETTLE, 4 * SETTLE) {
            return [0.0; 3];
        }
        self.pose.velocity.unwrap_or_else(|| match span < SAMPLE_SPACING {
            true => [0.0; 3],
            false => {
                std::array::from_fn(|i| (self.pose.position[i] - there[i]) / span.as_secs_f64())
            }
        })
    }
}
