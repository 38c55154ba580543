//! How well whole poses are shown: the place and facing of the nearest, and everyone's state.

use std::time::Duration;

use serde::Serialize;

use super::Histogram;
use super::look::View;
use super::truth::Truth;
use crate::run::Script;
use crate::trace::{TracePose, shorter_turn, yaw_of};

/// How many avatars are near: about as many as a player attends to.
const NEAR: usize = 8;
/// An avatar that is shown anywhere that it has been for this long is late, and has not strayed.
const PATH_SPAN: Duration = Duration::from_secs(1);
/// Facing is counted to a tenth of a degree, which is finer than a rotation travels.
const FACING_STEP_MILLIDEGREES: u64 = 100;

/// How well poses were shown. Each sample takes the avatars that are shown, online and truly within
/// the view distance; the 8 of them that are truly nearest on the ground are *near*.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct PoseScore {
    /// Of the near: the distance in three dimensions from where one is shown to where it is.
    pub near_error_p95_m: f64,
    /// Of the near: the distance from where one is shown to its true path over the last second.
    pub near_stray_p99_m: f64,
    /// Of the near: the angle between the shown and the true yaw.
    pub near_facing_p95_deg: f64,
    /// Of all those taken: the share whose state is not the true one.
    pub state_wrong_share: f64,
    /// What the plots are drawn from. None if only places on the ground were known.
    #[serde(skip)]
    pub detail: Option<PoseDetail>,
}

impl PoseScore {
    pub(super) fn is_unscored(&self) -> bool {
        self.detail.is_none()
    }
}

/// The distributions behind a [`PoseScore`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PoseDetail {
    /// The errors of the near, in millimetres.
    pub error: Histogram,
    /// How far they strayed, in millimetres.
    pub stray: Histogram,
    /// How far they faced the wrong way, in thousandths of a degree.
    pub facing: Histogram,
    /// The states at every scored instant.
    pub states: Vec<StateCount>,
}

/// The states shown at one instant.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct StateCount {
    /// In the trace's time.
    pub t: f64,
    /// How many avatars were taken, over all observers.
    pub taken: u64,
    /// How many of those had the wrong state.
    pub wrong: u64,
}

impl PoseDetail {
    pub(super) fn add<'a>(&mut self, t: f64, verdicts: impl Iterator<Item = &'a PoseVerdict>) {
        let mut states = StateCount { t, taken: 0, wrong: 0 };
        for verdict in verdicts {
            states.taken += verdict.taken;
            states.wrong += verdict.wrong_states;
            for near in &verdict.near {
                self.error.add_rounded(1000.0 * near.error_m, 1);
                self.stray.add_rounded(1000.0 * near.stray_m, 1);
                self.facing.add_rounded(1000.0 * near.facing_deg, FACING_STEP_MILLIDEGREES);
            }
        }
        self.states.push(states);
    }

    pub(super) fn finish(self) -> PoseScore {
        let taken: u64 = self.states.iter().map(|count| count.taken).sum();
        let wrong: u64 = self.states.iter().map(|count| count.wrong).sum();
        PoseScore {
            near_error_p95_m: self.error.percentile(95) as f64 / 1000.0,
            near_stray_p99_m: self.stray.percentile(99) as f64 / 1000.0,
            near_facing_p95_deg: self.facing.percentile(95) as f64 / 1000.0,
            state_wrong_share: wrong as f64 / taken.max(1) as f64,
            detail: Some(self),
        }
    }
}

/// One avatar's true pose, and how it came there.
pub(super) struct TruePose<'a> {
    pose: TracePose<'a>,
    path: Vec<[[f64; 3]; 2]>,
}

impl<'a> TruePose<'a> {
    pub(super) fn new(script: &Script<'a>, visit: usize, at: Duration) -> Self {
        Self { pose: script.pose(visit, at), path: script.path(visit, at, PATH_SPAN).collect() }
    }
}

/// What one sample adds to the figures.
#[derive(Debug, Default)]
pub(super) struct PoseVerdict {
    near: Vec<Deviation>,
    taken: u64,
    wrong_states: u64,
}

#[derive(Debug)]
struct Deviation {
    error_m: f64,
    stray_m: f64,
    facing_deg: f64,
}

/// An avatar that a sample takes.
struct Taken {
    distance_m: f64,
    /// Its index in the truth.
    present: usize,
    /// Its index in the view.
    shown: usize,
}

/// Judges views one after another, in time linear in what they show.
pub(super) struct PoseJudge<'a> {
    truth: &'a Truth,
    /// In the order of the truth.
    poses: &'a [TruePose<'a>],
    taken: Vec<Taken>,
    /// For each avatar in the truth, its index in `taken`.
    slots: Vec<Option<usize>>,
}

impl<'a> PoseJudge<'a> {
    pub(super) fn new(truth: &'a Truth, poses: &'a [TruePose]) -> Self {
        Self { truth, poses, taken: Vec::new(), slots: vec![None; poses.len()] }
    }

    /// Judges the `view` of `truth.present[own]`.
    pub(super) fn judge(&mut self, own: usize, view: &View) -> PoseVerdict {
        self.take(own, view);
        let pair = |taken: &Taken| (&view.shown[taken.shown], &self.poses[taken.present]);
        let pairs = self.taken.iter().map(pair);
        let wrong = pairs.filter(|(shown, truth)| view.state(shown) != truth.pose.state.as_bytes());
        let (taken, wrong_states) = (self.taken.len() as u64, wrong.count() as u64);

        if self.taken.len() > NEAR {
            self.taken.select_nth_unstable_by(NEAR, |a, b| {
                a.distance_m.total_cmp(&b.distance_m).then(a.present.cmp(&b.present))
            });
        }
        let near =
            self.taken.iter().take(NEAR).map(pair).map(|(shown, TruePose { pose, path })| {
                let strays = path.iter().map(|&piece| distance_to_piece(shown.position, piece));
                Deviation {
                    error_m: distance(shown.position, pose.position),
                    stray_m: strays.fold(f64::INFINITY, f64::min),
                    facing_deg: shorter_turn(yaw_of(shown.rotation), pose.yaw).abs().to_degrees(),
                }
            });
        PoseVerdict { near: near.collect(), taken, wrong_states }
    }

    /// Finds those shown, online and truly in view. Of an avatar's two visits, the later counts.
    fn take(&mut self, own: usize, view: &View) {
        self.taken.drain(..).for_each(|taken| self.slots[taken.present] = None);
        let centre = self.truth.present[own].point;
        for (index, shown) in view.shown.iter().enumerate() {
            let Some(present) = self.truth.index_of(shown.avatar) else { continue };
            let distance_m = self.truth.present[present].point.distance(centre);
            match self.slots[present] {
                _ if distance_m > self.truth.view => {}
                Some(slot) if view.shown[self.taken[slot].shown].visit > shown.visit => {}
                Some(slot) => self.taken[slot].shown = index,
                None => {
                    self.slots[present] = Some(self.taken.len());
                    self.taken.push(Taken { distance_m, present, shown: index });
                }
            }
        }
    }
}

fn distance_to_piece(point: [f64; 3], [start, end]: [[f64; 3]; 2]) -> f64 {
    let (along, offset) = (difference(end, start), difference(point, start));
    let share = (dot(offset, along) / dot(along, along).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    distance(offset, along.map(|metres| share * metres))
}

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    dot(difference(a, b), difference(a, b)).sqrt()
}

fn difference(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
