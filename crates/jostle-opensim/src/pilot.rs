//! Keeps an avatar on its trace.
//!
//! A client cannot say where its avatar is. It can have the region walk it towards a point, at the
//! region's own pace of about 3 m/s, or teleport it.

use std::time::{Duration, Instant};

use jostle_core::base::Point;

/// The avatar heads for where the trace will be this much later, so that it walks without stopping.
pub const LEAD: Duration = Duration::from_secs(1);
/// An avatar this far from its trace teleports: the trace has jumped, or outrun it.
const MOST_DRIFT_M: f64 = 10.0;
/// A teleport is not asked for again sooner: it may be under way, or forbidden here.
const TELEPORT_EVERY: Duration = Duration::from_secs(1);
/// Near enough. Two avatars cannot stand much closer, and must not fight over one spot.
const NEAR_M: f64 = 1.0;
/// A destination is renewed no more often. Each may turn the avatar, which the whole region is told.
const WALK_EVERY: Duration = Duration::from_millis(500);
/// A walker that gains less than [`PROGRESS_M`] in this time is blocked.
const BLOCKED_AFTER: Duration = Duration::from_millis(1500);
/// A sixth of a second's walk, and the distance from its destination at which a region stops one.
const PROGRESS_M: f64 = 0.5;
/// The sidesteps that are tried in turn, in metres to the left, before a teleport.
const SIDESTEPS_M: [f64; 2] = [2.0, -4.0];
/// Long enough to walk the longest sidestep.
const SIDESTEP_TIME: Duration = Duration::from_millis(1500);
/// An avatar that has not been blocked for this long is past the obstacle.
const CLEAR_AFTER: Duration = Duration::from_secs(8);

/// Where the trace has an avatar.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Course {
    /// At this instant.
    pub now: Point,
    /// After [`LEAD`].
    pub soon: Point,
}

/// What to ask of the region.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Order {
    /// Walk straight to this point, and stop there.
    Walk(Point),
    /// Jump to it.
    Teleport(Point),
}

/// Chooses the orders for one avatar.
#[derive(Debug)]
pub struct Pilot {
    /// Where the region is taking the avatar, unless it is at rest.
    destination: Option<Point>,
    /// Where and when the walker last made progress.
    progress: (Point, Instant),
    /// How often in a row it has been blocked, and when last.
    blocked: (usize, Instant),
    walk_due: Instant,
    teleport_due: Instant,
}

impl Pilot {
    /// A pilot for an avatar that stands `here`.
    pub fn new(now: Instant, here: Point) -> Self {
        let (progress, blocked) = ((here, now), (0, now));
        Self { destination: None, progress, blocked, walk_due: now, teleport_due: now }
    }

    /// The next order for an avatar that is `here`, if it needs one. Call it many times a second.
    pub fn steer(&mut self, now: Instant, here: Point, course: Course) -> Option<Order> {
        if here.distance(course.now) > MOST_DRIFT_M && now >= self.teleport_due {
            return Some(self.teleport(now, course.now));
        }
        self.destination.take_if(|to| here.distance(*to) <= PROGRESS_M);
        if self.destination.is_none() || here.distance(self.progress.0) >= PROGRESS_M {
            self.progress = (here, now);
        }
        if now < self.walk_due {
            return None;
        }
        // Nobody sets out on foot for the far end of a jump.
        let is_walkable = course.now.distance(course.soon) <= MOST_DRIFT_M;
        let goal = if is_walkable { course.soon } else { course.now };
        let has_stopped = now >= self.progress.1 + BLOCKED_AFTER;
        match self.destination {
            Some(to) if has_stopped && here.distance(to) > NEAR_M => {
                Some(self.get_unstuck(now, here, to, goal))
            }
            // The region would push on for ever against whatever stands on the last step.
            Some(_) if has_stopped => Some(self.walk(now, here, WALK_EVERY)),
            Some(to) if to.distance(goal) > PROGRESS_M => Some(self.walk(now, goal, WALK_EVERY)),
            None if here.distance(goal) > NEAR_M => Some(self.walk(now, goal, WALK_EVERY)),
            _ => None,
        }
    }

    fn get_unstuck(&mut self, now: Instant, here: Point, to: Point, goal: Point) -> Order {
        let attempt = if now < self.blocked.1 + CLEAR_AFTER { self.blocked.0 } else { 0 };
        self.blocked = ((attempt + 1) % (SIDESTEPS_M.len() + 1), now);
        self.progress = (here, now + SIDESTEP_TIME);
        let Some(metres) = SIDESTEPS_M.get(attempt) else { return self.teleport(now, goal) };
        let ahead = to - here;
        let aside = Point::new(-ahead.y, ahead.x) * (metres / ahead.length());
        self.walk(now, here + aside, SIDESTEP_TIME)
    }

    fn walk(&mut self, now: Instant, to: Point, at_least: Duration) -> Order {
        (self.destination, self.walk_due) = (Some(to), now + at_least);
        Order::Walk(to)
    }

    /// The region keeps the destination through a teleport, so a new one may follow at once.
    fn teleport(&mut self, now: Instant, to: Point) -> Order {
        (self.walk_due, self.teleport_due) = (now, now + TELEPORT_EVERY);
        Order::Teleport(to)
    }
}
