//! A crowd that moves as players do: by keys and mouse, with jumps and emotes.
//!
//! The habits are a guess at a lively social world, and are fitted to nothing.

use std::f64::consts::PI;
use std::ops::Range;

use super::random::Random;
use super::{ModelError, check_size};
use crate::trace::{ReadOptions, Trace, TraceRow, shorter_turn};

/// Samples a second: one for each pose that a game hands to its peer.
const RATE_HZ: f64 = 20.0;
const TICK_S: f64 = 1.0 / RATE_HZ;

// Each of these is the mean of an exponential time.
/// With the next, it has three players in ten on the move.
const STAND_S: f64 = 12.0;
const MOVE_S: f64 = 5.0;
/// As on the plaza.
const VISIT_S: f64 = 300.0;
/// Between the turns of a player who moves, and of one who stands and looks around.
const STEER_S: f64 = 1.2;
const GLANCE_S: f64 = 4.0;
const BETWEEN_JUMPS_S: f64 = 30.0;
const BETWEEN_EMOTES_S: f64 = 20.0;

const WALK_MPS: f64 = 1.5;
const RUN_MPS: f64 = 4.0;
/// A key takes a player to a run in a fifth of a second.
const ACCELERATION_MPS2: f64 = 20.0;
/// A flick of the mouse takes 0.3 s, and its angle has this standard deviation.
const TURN_TICKS: u32 = 6;
const TURN_SPREAD_RAD: f64 = 0.7;
/// A jump is about a metre high, and lasts about 0.9 s.
const TAKE_OFF_MPS: f64 = 4.4;
const GRAVITY_MPS2: f64 = 9.81;
/// An emote lasts 2 s, and has one of these states.
const EMOTE_TICKS: u32 = 40;
const EMOTES: Range<f64> = 4.0..20.0;
const IN_THE_AIR: u8 = 3;

/// Players on a square, who stand, walk, run, look around, jump and emote.
///
/// The trace has `z`, `yaw` and `state`, 20 times a second from t = 0. The state is a number:
/// 0 standing, 1 walking, 2 running, 3 in the air, and 4 to 19 for the emotes.
///
/// ```
/// use jostle_lab::models::Players;
///
/// let trace = Players { avatars: 10, duration: 5.0, ..Players::default() }.trace();
/// assert_eq!(trace.clock().interval, Some(0.05));
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Players {
    /// How many avatars are online at any time.
    pub avatars: usize,
    /// The side of the square, in metres. A player who strays from it turns back.
    pub side: f64,
    /// Seconds.
    pub duration: f64,
    /// The same seed gives the same trace.
    pub seed: u64,
    /// Whether visits end, each replaced at once by a new avatar's.
    pub churn: bool,
}

impl Default for Players {
    fn default() -> Self {
        Self { avatars: 100, side: 100.0, duration: 120.0, seed: 1, churn: true }
    }
}

impl Players {
    /// Generates the crowd.
    ///
    /// # Panics
    /// On settings that [`try_trace`](Self::try_trace) refuses.
    pub fn trace(&self) -> Trace {
        self.try_trace().expect("the players' settings are within the limits of a trace")
    }

    /// Generates the crowd, or says which setting is out of range.
    pub fn try_trace(&self) -> Result<Trace, ModelError> {
        check_size(self.avatars as f64, self.side, self.duration, TICK_S)?;
        let mut next_id = self.avatars + 1;
        let rows = (0..self.avatars).flat_map(|place| self.fill(place, &mut next_id));
        Ok(Trace::from_rows(rows, &ReadOptions::default())?)
    }

    /// The rows of the avatars who hold one place in the crowd, one after another.
    fn fill(&self, place: usize, next_id: &mut usize) -> Vec<TraceRow> {
        let mut rng = Random::new(self.seed, place as u64);
        let last = (self.duration * RATE_HZ).round() as u64;
        let (mut id, mut player) = (place + 1, Player::new(self.side, &mut rng));
        let mut rows = vec![player.row(0, id)];
        for tick in 1..=last {
            player.decide(self.side, &mut rng);
            player.advance();
            rows.push(player.row(tick, id));
            if self.churn && tick < last && is_due(VISIT_S, &mut rng) {
                (id, player) = (*next_id, Player::new(self.side, &mut rng));
                *next_id += 1;
                rows.push(player.row(tick, id));
            }
        }
        rows
    }
}

/// Which keys are held. Its number is the state.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Gait {
    #[default]
    Standing = 0,
    Walking = 1,
    Running = 2,
}

impl Gait {
    fn moving(rng: &mut Random) -> Self {
        if rng.chance(0.5) { Self::Walking } else { Self::Running }
    }

    fn speed_mps(self) -> f64 {
        match self {
            Self::Standing => 0.0,
            Self::Walking => WALK_MPS,
            Self::Running => RUN_MPS,
        }
    }
}

#[derive(Default)]
struct Player {
    position: [f64; 3],
    yaw: f64,
    gait: Gait,
    speed_mps: f64,
    climb_mps: f64,
    /// The turn under way: its radians a tick, and the ticks that it has left.
    turn: (f64, u32),
    /// The latest emote: its state, and the ticks that it has left.
    emote: (u8, u32),
}

impl Player {
    fn new(side: f64, rng: &mut Random) -> Self {
        let [x, y] = rng.point_in_square(side);
        let is_moving = rng.chance(MOVE_S / (MOVE_S + STAND_S));
        let gait = if is_moving { Gait::moving(rng) } else { Gait::Standing };
        Self { position: [x, y, 0.0], yaw: rng.uniform(-PI..PI), gait, ..Self::default() }
    }

    /// What the person at the keyboard does in one tick.
    fn decide(&mut self, side: f64, rng: &mut Random) {
        self.gait = match self.gait {
            Gait::Standing if is_due(STAND_S, rng) => Gait::moving(rng),
            Gait::Walking | Gait::Running if is_due(MOVE_S, rng) => Gait::Standing,
            same => same,
        };
        if self.turn.1 == 0
            && let Some(angle) = self.next_turn(side, rng)
        {
            self.turn = (angle / f64::from(TURN_TICKS), TURN_TICKS);
        }
        if !self.is_in_the_air() && is_due(BETWEEN_JUMPS_S, rng) {
            self.climb_mps = TAKE_OFF_MPS;
        }
        self.emote = match is_due(BETWEEN_EMOTES_S, rng) {
            true => (rng.uniform(EMOTES) as u8, EMOTE_TICKS),
            false => (self.emote.0, self.emote.1.saturating_sub(1)),
        };
    }

    fn next_turn(&self, side: f64, rng: &mut Random) -> Option<f64> {
        let [x, y, _] = self.position;
        let is_outside = x.min(y) < 0.0 || x.max(y) > side;
        let between_s = match self.gait {
            Gait::Standing => GLANCE_S,
            _ if is_outside => {
                return Some(shorter_turn(self.yaw, (side / 2.0 - y).atan2(side / 2.0 - x)));
            }
            _ => STEER_S,
        };
        is_due(between_s, rng).then(|| rng.normal(TURN_SPREAD_RAD))
    }

    /// What the game's physics does in one tick.
    fn advance(&mut self) {
        if let (angle, ticks @ 1..) = self.turn {
            self.yaw = shorter_turn(0.0, self.yaw + angle);
            self.turn.1 = ticks - 1;
        }
        let most = ACCELERATION_MPS2 * TICK_S;
        self.speed_mps = self.gait.speed_mps().clamp(self.speed_mps - most, self.speed_mps + most);
        let (sin, cos) = self.yaw.sin_cos();
        let velocity = [self.speed_mps * cos, self.speed_mps * sin, self.climb_mps];
        self.position = std::array::from_fn(|i| self.position[i] + velocity[i] * TICK_S);
        self.climb_mps -= GRAVITY_MPS2 * TICK_S;
        if !self.is_in_the_air() {
            (self.position[2], self.climb_mps) = (0.0, 0.0);
        }
    }

    fn is_in_the_air(&self) -> bool {
        self.position[2] > 0.0
    }

    /// Its sample, to the centimetre and the milliradian.
    fn row(&self, tick: u64, id: usize) -> TraceRow {
        let state = match (self.gait, self.emote) {
            _ if self.is_in_the_air() => IN_THE_AIR,
            (Gait::Standing, (emote, 1..)) => emote,
            (gait, _) => gait as u8,
        };
        let position = self.position.map(|metres| (metres * 100.0).round() / 100.0);
        let yaw = (self.yaw * 1000.0).round() / 1000.0;
        TraceRow::new(tick as f64 / RATE_HZ, id, position).yaw(yaw).state(state)
    }
}

/// Whether something that happens every `mean_s` on average does so in this tick.
fn is_due(mean_s: f64, rng: &mut Random) -> bool {
    rng.chance(TICK_S / mean_s)
}
