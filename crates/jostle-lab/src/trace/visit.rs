//! One stay of an avatar, and where it is between samples.

use super::pose::Posture;
use super::{TracePose, micros, shorter_turn};

/// Where an avatar was at one time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sample {
    /// Seconds, rounded to the microsecond.
    pub t: f64,
    /// Metres: x and y on the ground, z up.
    pub position: [f64; 3],
}

impl Sample {
    /// The point `share` of the way from here to `next`.
    pub(super) fn towards(&self, next: &Sample, share: f64) -> [f64; 3] {
        std::array::from_fn(|i| self.position[i] + share * (next.position[i] - self.position[i]))
    }

    /// The speed on the ground plane of the step from here to `next`, in m/s.
    pub fn speed_to(&self, next: &Sample) -> f64 {
        let dx = next.position[0] - self.position[0];
        let dy = next.position[1] - self.position[1];
        (dx * dx + dy * dy).sqrt() / super::seconds(micros(next.t) - micros(self.t))
    }
}

/// One stay of an avatar: online from [`start`](Self::start) up to, but not including,
/// [`end`](Self::end). Every time given to it is first rounded to the microsecond.
#[derive(Debug, Clone, PartialEq)]
pub struct Visit {
    avatar: usize,
    /// Never empty; strictly increasing in time.
    samples: Vec<Sample>,
    /// One for each sample, or none at all.
    postures: Box<[Posture]>,
    /// The times, in microseconds, of the samples that are reached by a jump.
    jumps: Vec<i64>,
}

impl Visit {
    pub(super) fn new(
        avatar: usize,
        samples: Vec<Sample>,
        postures: Box<[Posture]>,
        teleport_speed: f64,
    ) -> Self {
        let jumps = samples
            .windows(2)
            .filter(|step| step[0].speed_to(&step[1]) > teleport_speed)
            .map(|step| micros(step[1].t))
            .collect();
        Self { avatar, samples, postures, jumps }
    }

    /// Whose visit this is: an index for [`Trace::name`](super::Trace::name).
    pub fn avatar(&self) -> usize {
        self.avatar
    }

    /// The time of the first sample.
    pub fn start(&self) -> f64 {
        self.samples[0].t
    }

    /// The time of the last sample.
    pub fn end(&self) -> f64 {
        self.samples[self.samples.len() - 1].t
    }

    /// The trace's own samples, in time order.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// How many steps are jumps.
    pub fn jumps(&self) -> usize {
        self.jumps.len()
    }

    /// Where the avatar is at `t`, in O(log n). It moves straight from sample to sample, but waits
    /// in place for a jump. Outside the visit it stands at the nearer end.
    pub fn position(&self, t: f64) -> [f64; 3] {
        match self.step_at(t) {
            (from, Some(share)) => self.samples[from].towards(&self.samples[from + 1], share),
            (from, None) => self.samples[from].position,
        }
    }

    /// Its whole pose at `t`, in O(log n). The yaw turns the shorter way round, the pitch changes
    /// evenly, and the state is the earlier sample's. All of it waits for a jump.
    pub fn pose(&self, t: f64) -> TracePose<'_> {
        let (from, share) = self.step_at(t);
        let Some(share) = share else { return self.sampled_pose(from) };
        let (earlier, later) = (self.sampled_pose(from), self.sampled_pose(from + 1));
        TracePose {
            position: self.samples[from].towards(&self.samples[from + 1], share),
            yaw: earlier.yaw + share * shorter_turn(earlier.yaw, later.yaw),
            pitch: (1.0 - share) * earlier.pitch + share * later.pitch,
            state: earlier.state,
        }
    }

    /// The whole pose of one of its [`samples`](Self::samples).
    pub(super) fn sampled_pose(&self, sample: usize) -> TracePose<'_> {
        let position = self.samples[sample].position;
        match self.postures.get(sample) {
            Some(&Posture { yaw, pitch, ref state }) => TracePose { position, yaw, pitch, state },
            None => TracePose { position, ..TracePose::default() },
        }
    }

    /// Everywhere that the avatar is from `since` to `until`, as the ends of straight pieces. No
    /// piece spans a jump, and one has no length where the avatar stands.
    pub fn path(&self, since: f64, until: f64) -> impl Iterator<Item = [[f64; 3]; 2]> {
        let passed = &self.samples[self.samples_up_to(since)..self.samples_up_to(until)];
        let corners = passed.iter().map(|sample| (sample.position, self.jumps_to(sample)));
        let corners = corners.chain([(self.position(until), false)]);
        corners.scan(self.position(since), |latest, (corner, is_jump)| {
            let start = std::mem::replace(latest, corner);
            Some([start, if is_jump { start } else { corner }])
        })
    }

    /// Whether the avatar jumps at a time in `(after, up_to]`, in O(log n).
    pub fn jumps_within(&self, after: f64, up_to: f64) -> bool {
        let next = self.jumps.partition_point(|&jump| jump <= micros(after));
        self.jumps.get(next).is_some_and(|&jump| jump <= micros(up_to))
    }

    /// The sample that the avatar last passed at `t` and, unless it waits there, the share of the
    /// way that it has come to the next.
    fn step_at(&self, t: f64) -> (usize, Option<f64>) {
        let next = self.samples_up_to(t);
        let from = next.saturating_sub(1);
        let to = self.samples.get(next).filter(|to| next > 0 && !self.jumps_to(to));
        let departure = micros(self.samples[from].t);
        (from, to.map(|to| (micros(t) - departure) as f64 / (micros(to.t) - departure) as f64))
    }

    fn samples_up_to(&self, t: f64) -> usize {
        let now = micros(t);
        self.samples.partition_point(|sample| micros(sample.t) <= now)
    }

    fn jumps_to(&self, sample: &Sample) -> bool {
        self.jumps.binary_search(&micros(sample.t)).is_ok()
    }
}
