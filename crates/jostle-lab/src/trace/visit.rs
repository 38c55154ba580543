//! One stay of an avatar, and where it is between samples.

use super::micros;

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
    /// The times, in microseconds, of the samples that are reached by a jump.
    jumps: Vec<i64>,
}

impl Visit {
    pub(super) fn new(avatar: usize, samples: Vec<Sample>, teleport_speed: f64) -> Self {
        let jumps = samples
            .windows(2)
            .filter(|step| step[0].speed_to(&step[1]) > teleport_speed)
            .map(|step| micros(step[1].t))
            .collect();
        Self { avatar, samples, jumps }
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
        let now = micros(t);
        let next = self.samples.partition_point(|sample| micros(sample.t) <= now);
        let from = &self.samples[next.saturating_sub(1)];
        let Some(to) = self.samples.get(next).filter(|_| next > 0) else {
            return from.position;
        };
        let (departure, arrival) = (micros(from.t), micros(to.t));
        if self.jumps.binary_search(&arrival).is_ok() {
            return from.position;
        }
        let share = (now - departure) as f64 / (arrival - departure) as f64;
        from.towards(to, share)
    }

    /// Whether the avatar jumps at a time in `(after, up_to]`, in O(log n).
    pub fn jumps_within(&self, after: f64, up_to: f64) -> bool {
        let next = self.jumps.partition_point(|&jump| jump <= micros(after));
        self.jumps.get(next).is_some_and(|&jump| jump <= micros(up_to))
    }
}
