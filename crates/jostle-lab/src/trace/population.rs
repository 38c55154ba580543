//! How many avatars are online, and when the most are.

use super::{Trace, micros, seconds};

impl Trace {
    /// Each time at which the number of visits under way changes, with the new number.
    pub fn population(&self) -> Vec<(f64, usize)> {
        let mut changes: Vec<(i64, isize)> = self
            .visits()
            .iter()
            .flat_map(|visit| [(micros(visit.start()), 1), (micros(visit.end()), -1)])
            .collect();
        changes.sort_unstable();
        let mut online = 0;
        changes
            .chunk_by(|a, b| a.0 == b.0)
            .map(|together| {
                online += together.iter().map(|change| change.1).sum::<isize>();
                (seconds(together[0].0), online.unsigned_abs())
            })
            .collect()
    }

    /// The window `(from, to)` of that many seconds with the most avatars online on average: the
    /// earliest of equals, or the whole trace if it is shorter. O(v log v) in the visits.
    pub fn busiest(&self, seconds: f64) -> (f64, f64) {
        let (first, last, length) = (micros(self.start()), micros(self.end()), micros(seconds));
        if length <= 0 || length >= last - first {
            return (self.start(), self.end());
        }
        let presence = Presence::new(&self.population());
        // The total is piecewise linear in the window's start, so it peaks with an edge on a change.
        let from = presence
            .steps
            .iter()
            .flat_map(|step| [step.time, step.time - length])
            .map(|from| from.clamp(first, last - length))
            .max_by_key(|&from| (presence.until(from + length) - presence.until(from), -from))
            .unwrap_or(first);
        (super::seconds(from), super::seconds(from + length))
    }
}

/// The integral of the population over time, in avatar-microseconds.
struct Presence {
    steps: Vec<Step>,
}

#[derive(Clone, Copy, Default)]
struct Step {
    time: i64,
    online: usize,
    total: i128,
}

impl Step {
    fn until(&self, time: i64) -> i128 {
        self.total + self.online as i128 * i128::from(time - self.time)
    }
}

impl Presence {
    fn new(population: &[(f64, usize)]) -> Self {
        let steps = population.iter().scan(Step::default(), |step, &(t, online)| {
            let time = micros(t);
            *step = Step { time, online, total: step.until(time) };
            Some(*step)
        });
        Self { steps: steps.collect() }
    }

    fn until(&self, time: i64) -> i128 {
        let next = self.steps.partition_point(|step| step.time <= time);
        self.steps[..next].last().map_or(0, |step| step.until(time))
    }
}
