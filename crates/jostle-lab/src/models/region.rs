//! A synthetic Second Life region: hot spots, groups, long pauses and teleports.

use std::ops::Range;

use super::leg::{Leg, distance};
use super::random::Random;
use super::schedule::Attendance;
use super::{ModelError, check_size};
use crate::trace::{ReadOptions, Trace};

/// Walking, running and flying, in m/s, each with the share of trips made that way.
const GAITS: [(f64, f64); 3] = [(3.0, 0.7), (5.0, 0.15), (15.0, 0.15)];
/// One meeting place for this many avatars online gives groups of mostly two to ten.
const AVATARS_PER_GROUP: f64 = 4.0;
/// How far the members of a group stand from its centre, in metres.
const GROUP_SPREAD_M: f64 = 1.5;
/// Hot spots keep off the edges by this share of the side.
const MARGIN: f64 = 0.15;
/// A pause varies around its expected length by this factor.
const PAUSE_FACTOR: Range<f64> = 0.5..1.5;
/// Even a trip of no length is followed by a pause, so that time always advances.
const SHORTEST_TRIP_S: f64 = 1.0;
/// The side, in metres, for which hot spots' sizes are given: a Second Life region's.
pub(super) const USUAL_SIDE_M: f64 = 256.0;

/// How a region's avatars behave.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Habits {
    /// How many places draw a crowd. The kth is 1/k as popular as the first.
    pub hot_spots: usize,
    /// How far groups stand from their hot spot's centre, in metres.
    pub hot_spot_spread: f64,
    /// The share of trips that go to a random point instead of a group.
    pub roaming: f64,
    /// The share of trips made by teleport.
    pub teleporting: f64,
    /// Each avatar draws the share of its time that it spends moving from this range.
    pub moving: Range<f64>,
}

/// A synthetic region. Start from a preset, such as [`Region::freebies`].
#[derive(Debug, Clone, PartialEq)]
pub struct Region {
    /// The side of the square, in metres.
    pub side: f64,
    /// Seconds, from t = 0.
    pub duration: f64,
    /// The same seed gives the same trace.
    pub seed: u64,
    pub(super) interval: f64,
    pub(super) attendance: Attendance,
    pub(super) habits: Habits,
}

impl Region {
    /// The same region with this many online: on average, or at the peak if the preset gives that.
    pub fn with_online(self, avatars: usize) -> Self {
        Self { attendance: self.attendance.resized(avatars as f64), ..self }
    }

    /// Generates the crowd, or says which setting is out of range.
    pub fn trace(&self) -> Result<Trace, ModelError> {
        check_size(self.attendance.online.count(), self.side, self.duration, self.interval)?;
        let mut rng = Random::new(self.seed, 0);
        let groups = self.groups(&mut rng);
        let cycle = (self.attendance.cycle / self.interval) as i64;
        let last = (self.duration / self.interval) as i64;
        let stays = self.attendance.stays(cycle, &mut rng);

        let samples = (1..).zip(stays).flat_map(|(avatar, stay)| {
            let mut rng = Random::new(self.seed, avatar);
            // The cycle before the first supplies those who are already there at t = 0.
            let stays = (-1..=last / cycle).map(|k| stay.start + k * cycle..stay.end + k * cycle);
            let stays = stays.filter(|stay| stay.end > 0 && stay.start <= last);
            let path: Vec<_> =
                stays.flat_map(|stay| self.visit(stay, last, &groups, &mut rng)).collect();
            path.into_iter().map(move |(t, position)| (t, avatar.to_string(), position))
        });
        Ok(Trace::from_samples(samples, &ReadOptions::default())?)
    }

    /// The places where groups meet. Popular hot spots have more of them.
    fn groups(&self, rng: &mut Random) -> Vec<[f64; 2]> {
        let inland = MARGIN * self.side..(1.0 - MARGIN) * self.side;
        let hot_spots: Vec<([f64; 2], f64)> = (1..=self.habits.hot_spots)
            .map(|rank| ([(); 2].map(|()| rng.uniform(inland.clone())), 1.0 / rank as f64))
            .collect();
        let spread = self.habits.hot_spot_spread * self.side / USUAL_SIDE_M;
        let count = (self.attendance.online.count() / AVATARS_PER_GROUP).ceil() as usize;
        let group = |_| {
            let hot_spot = rng.weighted(&hot_spots);
            rng.point_near(hot_spot, spread)
        };
        (0..count).map(group).collect()
    }

    /// The samples of one stay, from tick 0 to `last`.
    fn visit(
        &self,
        stay: Range<i64>,
        last: i64,
        groups: &[[f64; 2]],
        rng: &mut Random,
    ) -> Vec<(f64, [f64; 3])> {
        let moving = rng.uniform(self.habits.moving.clone());
        // Newcomers land beside the first group.
        let landing = self.on_land(rng.point_near(groups[0], GROUP_SPREAD_M));
        let mut leg = self.trip(landing, stay.start as f64 * self.interval, moving, groups, rng);
        let sample = |tick: i64| {
            let t = tick as f64 * self.interval;
            while leg.end <= t {
                leg = self.trip(leg.to, leg.end, moving, groups, rng);
            }
            (t, leg.position(t))
        };
        (stay.start.max(0)..stay.end.min(last + 1)).map(sample).collect()
    }

    fn trip(
        &self,
        from: [f64; 2],
        start: f64,
        moving: f64,
        groups: &[[f64; 2]],
        rng: &mut Random,
    ) -> Leg {
        let to = if rng.chance(self.habits.roaming) {
            rng.point_in_square(self.side)
        } else {
            let group = groups[rng.uniform(0.0..groups.len() as f64) as usize % groups.len()];
            self.on_land(rng.point_near(group, GROUP_SPREAD_M))
        };
        let travel = (distance(from, to) / rng.weighted(&GAITS)).max(SHORTEST_TRIP_S);
        let arrival = if rng.chance(self.habits.teleporting) { start } else { start + travel };
        // A longer way is worth a longer stay, which also keeps each avatar near its share of moving.
        let pause = travel * (1.0 - moving) / moving * rng.uniform(PAUSE_FACTOR);
        Leg { from, to, start, arrival, end: arrival + pause }
    }

    fn on_land(&self, point: [f64; 2]) -> [f64; 2] {
        point.map(|value| value.clamp(0.0, self.side))
    }
}
