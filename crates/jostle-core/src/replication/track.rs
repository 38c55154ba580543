//! How the game's avatar is moving, as far as the positions that it gives can tell.
//!
//! Games do not give one fresh position at even intervals. Some move ten times a second and repeat
//! the position in every frame between; any may stall. Neither must look like a stop.

use std::collections::VecDeque;
use std::time::Duration;

use crate::base::{MAX_SPEED_M_S, Pose, Time, Vector};

/// Velocity is measured over at least this long, so that uneven frames do not shake it; and along a
/// straight line over up to the second, so that rounding does not.
const SHORTEST_SPAN: Duration = Duration::from_millis(45);
const LONGEST_SPAN: Duration = Duration::from_millis(400);
/// Positions that are closer together than this are not all kept.
const SPACING: Duration = Duration::from_millis(10);
/// How far a position may lie from a line that it is on, in metres: what traces are rounded to.
const STRAIGHT_M: f64 = 0.008;
/// How uncertain the time of any position is, in seconds.
const TIMING_S: f64 = 0.003;

/// A position that is repeated for longer than this was a stop, and no pause between two steps.
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// How many steps a game's habit is judged by.
const STEPS: usize = 12;
/// The pause that a game is taken to have until it shows its own.
const ASSUMED_PAUSE: Duration = Duration::from_millis(100);

/// A game has stalled once it has given no pose for two of its frames, within these limits.
const STALL: (Duration, Duration) = (Duration::from_millis(150), Duration::from_millis(1200));
/// Its avatar then coasts at this share of its speed, since to stop would pull it back for everyone
/// who has predicted it further. If the game stays silent for this long, it has stopped after all.
const COASTING_SHARE: f64 = 0.2;
const COASTING: Duration = Duration::from_millis(850);
/// A game catches up within this long after a stall, and its steps meanwhile are no guide to its speed.
const CATCHING_UP: Duration = Duration::from_millis(100);

/// An avatar stands on whatever height it has kept for this long: longer than the top of a jump.
const STANDING: Duration = Duration::from_millis(150);

/// What a [`Track`] makes of one instant.
#[derive(Debug, Clone, Copy)]
pub(super) struct Estimate {
    pub(super) position: Vector,
    pub(super) velocity: Vector,
    /// The height that it took off from, if it is in the air above that.
    pub(super) floor: Option<f64>,
    /// The latest instant of which this is more than a guess.
    pub(super) sampled: Time,
}

#[derive(Debug)]
pub(super) struct Track {
    /// The latest position, and when it was first given; or, at rest, last given.
    latest: (Time, Vector),
    /// Those before it, oldest first.
    earlier: VecDeque<(Time, Vector)>,
    velocity: Vector,
    /// The velocity that the game gave with its last pose, if it gave one.
    given: Option<Vector>,
    /// When it last gave a pose, and how long after the one before.
    posed: Time,
    frame: Duration,
    /// When the position last changed.
    moved: Time,
    /// For how long each of the last positions was repeated before the next, oldest first.
    pauses: [Duration; STEPS],
    catching_up_until: Time,
    floor: Option<f64>,
    /// When the height last changed.
    climbed: Time,
}

impl Track {
    pub(super) fn new(now: Time, pose: &Pose) -> Self {
        let mut pauses = [Duration::ZERO; STEPS];
        pauses[..2].fill(ASSUMED_PAUSE);
        Self {
            latest: (now, Vector(pose.position)),
            earlier: VecDeque::new(),
            velocity: Vector::ZERO,
            given: pose.velocity.map(Vector),
            posed: now,
            frame: ASSUMED_PAUSE,
            moved: now,
            pauses,
            catching_up_until: Time::LONG_AGO,
            floor: None,
            climbed: Time::LONG_AGO,
        }
    }

    /// Starts afresh from `pose`, but for what is known of the game's habits.
    pub(super) fn teleport(&mut self, now: Time, pose: &Pose) {
        *self = Self { frame: self.frame, pauses: self.pauses, ..Self::new(now, pose) };
    }

    pub(super) fn push(&mut self, now: Time, pose: &Pose) {
        let (position, silence) = (Vector(pose.position), now - self.posed);
        if silence > self.stall() + COASTING {
            self.velocity = Vector::ZERO;
            self.restart(now, position);
        } else if silence > self.stall() && self.velocity != Vector::ZERO
            || now < self.catching_up_until
        {
            if now >= self.catching_up_until {
                self.catching_up_until = now + CATCHING_UP;
            }
            self.restart(now, position);
        } else if position != self.latest.1 {
            self.step(now, position);
        } else if now - self.moved > self.pause() * 3 / 2 {
            self.earlier.clear();
            (self.latest.0, self.velocity) = (now, Vector::ZERO);
        }
        (self.posed, self.frame, self.given) = (now, silence, pose.velocity.map(Vector));
    }

    pub(super) fn estimate(&self, now: Time) -> Estimate {
        let (mut sampled, mut position) = self.latest;
        let mut velocity = self.given.unwrap_or(self.velocity);
        velocity = Vector(velocity.0.map(|speed| speed.clamp(-MAX_SPEED_M_S, MAX_SPEED_M_S)));
        let stalled = self.posed + self.stall();
        if now > stalled + COASTING {
            (sampled, velocity) = (now, Vector::ZERO);
        } else if now > stalled {
            position = position + velocity * stalled.seconds_since(sampled);
            velocity = velocity * COASTING_SHARE;
            position = position + velocity * now.seconds_since(stalled);
            sampled = now;
        }
        position = position + velocity * now.seconds_since(sampled);
        if let Some(floor) = self.floor.filter(|&floor| position.height() <= floor) {
            (position.0[2], velocity.0[2]) = (floor, velocity.height().max(0.0));
        }
        Estimate {
            position,
            velocity,
            floor: self.floor.filter(|_| velocity.height() != 0.0),
            sampled,
        }
    }

    /// The last position that the game gave.
    pub(super) fn position(&self) -> Vector {
        self.latest.1
    }

    /// When it gave that.
    pub(super) fn posed(&self) -> Time {
        self.posed
    }

    /// How far off a position may be, in metres, since it is not known just when it was true.
    pub(super) fn slop(&self) -> f64 {
        let unseen = self.frame.min(self.pause()).as_secs_f64();
        self.given.unwrap_or(self.velocity).length() * (TIMING_S + unseen)
    }

    fn restart(&mut self, now: Time, position: Vector) {
        self.follow_height(now, position);
        self.earlier.clear();
        (self.latest, self.moved) = ((now, position), now);
    }

    fn step(&mut self, now: Time, position: Vector) {
        self.follow_height(now, position);
        let paused = self.posed - self.moved;
        let departure = match paused <= LONGEST_PAUSE {
            true => {
                self.pauses.rotate_left(1);
                self.pauses[STEPS - 1] = paused;
                self.moved
            }
            false => self.posed.shifted(-(self.pause().as_micros() as i64)),
        };
        if self.earlier.back().is_none_or(|&(last, _)| departure - last >= SPACING) {
            self.earlier.push_back((departure, self.latest.1));
        }
        while self.earlier.get(1).is_some_and(|&(next, _)| now - next >= LONGEST_SPAN) {
            self.earlier.pop_front();
        }
        (self.latest, self.moved) = ((now, position), now);
        self.measure();
    }

    /// Takes the velocity from the longest of a few spans over which the path has been straight.
    fn measure(&mut self) {
        let (now, here) = self.latest;
        let mut span = SHORTEST_SPAN;
        let mut shorter: Option<(Time, Vector)> = None;
        while let Some(&(then, there)) = self
            .earlier
            .iter()
            .rfind(|&&(then, _)| now - then >= span)
            .or(self.earlier.front().filter(|_| shorter.is_none()))
            && now - then >= SPACING
        {
            let velocity = (here - there) * now.seconds_since(then).recip();
            let is_bent = |(at, middle): (Time, Vector)| {
                middle.distance(here - velocity * now.seconds_since(at))
                    > STRAIGHT_M + self.slop() / 2.0
            };
            if shorter.is_some_and(is_bent) {
                break;
            }
            (self.velocity, shorter, span) = (velocity, Some((then, there)), (now - then) * 7 / 4);
        }
    }

    fn follow_height(&mut self, now: Time, position: Vector) {
        let (from, to) = (self.latest.1.height(), position.height());
        if to > from && (self.floor.is_none() || self.posed - self.climbed >= STANDING) {
            self.floor = Some(from);
        }
        self.floor.take_if(|floor| to < *floor - STRAIGHT_M);
        if to != from {
            self.climbed = now;
        }
    }

    /// For how long the game repeats a position while its avatar moves. One brief stop is no habit.
    fn pause(&self) -> Duration {
        let longest_two = |[first, second]: [Duration; 2], &pause: &Duration| {
            [first.max(pause), second.max(first.min(pause))]
        };
        self.pauses.iter().fold([Duration::ZERO; 2], longest_two)[1]
    }

    fn stall(&self) -> Duration {
        (2 * self.frame).clamp(STALL.0, STALL.1)
    }
}
