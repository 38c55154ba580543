//! A trace as a game would play it: what each peer is told, every 50 ms.
//!
//! Within a run, time is the [`Duration`] since `from`, so that instants compare exactly.

use std::ops::Range;
use std::time::Duration;

use jostle_core::base::Pose;
use jostle_core::peer::Command;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Settings, SettingsError};
use crate::trace::{Trace, TracePose, Visit};

/// The time between two poses handed to a peer.
pub const STEP: Duration = Duration::from_millis(50);

/// One thing that the driver tells one peer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cue<'a> {
    /// The visit's number in the [`Script`]. Visits join in the order of their numbers.
    pub visit: usize,
    /// What it is told.
    pub action: Action<'a>,
}

/// What a peer can be told.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action<'a> {
    /// Start the visit here.
    Join(TracePose<'a>),
    /// The avatar is here now.
    Move(TracePose<'a>),
    /// The avatar has jumped to here.
    Teleport(TracePose<'a>),
    /// End the visit with a goodbye.
    Leave,
    /// End it without one.
    Crash,
}

/// `pose` as a game would give it to the protocol. It has no velocity, which would tell the future.
pub(crate) fn core_pose(pose: TracePose) -> Pose {
    Pose { rotation: pose.rotation(), state: pose.state.into(), ..Pose::at(pose.position) }
}

impl Action<'_> {
    /// What a game would tell a peer that has joined. A crash tells it nothing.
    pub(crate) fn command(self) -> Option<Command> {
        match self {
            Self::Move(pose) => Some(Command::SetPose(core_pose(pose))),
            Self::Teleport(pose) => Some(Command::Teleport(core_pose(pose))),
            Self::Leave => Some(Command::Leave),
            Self::Join(_) | Self::Crash => None,
        }
    }
}

struct Part<'a> {
    visit: &'a Visit,
    online: Range<Duration>,
    crashes: bool,
}

/// The visits of a run, in the order in which they join.
pub struct Script<'a> {
    trace: &'a Trace,
    settings: Settings,
    from: f64,
    length: Duration,
    parts: Vec<Part<'a>>,
}

impl<'a> Script<'a> {
    /// The part of `trace` that `settings` select. `seed` chooses the visits that crash.
    pub fn new(trace: &'a Trace, settings: &Settings, seed: u64) -> Result<Self, SettingsError> {
        settings.check()?;
        if trace.visits().is_empty() {
            return Err(SettingsError(
                "there is nothing to run, since no visit has two samples; an avatar must keep \
                 its id from row to row, and its samples must lie within --max-gap"
                    .into(),
            ));
        }
        let (from, to) = window(trace, settings)?;
        let since_from = |t: f64| Duration::from_micros(((t - from) * 1e6).round() as u64);
        let length = since_from(to);
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let parts = trace.visits().iter().filter_map(|visit| {
            let online = since_from(visit.start())..since_from(visit.end());
            let is_run = online.start < online.end.min(length);
            is_run.then(|| Part { visit, online, crashes: rng.random_bool(settings.crash) })
        });
        let settings = Settings { from: Some(from), to: Some(to), ..settings.clone() };
        let script = Self { trace, parts: parts.collect(), settings, from, length };
        if script.parts.is_empty() {
            return Err(SettingsError(format!("nobody is online from {from} to {to} s")));
        }
        if !script.scores_someone() {
            let Settings { warmup, sample_ms, .. } = script.settings;
            return Err(SettingsError(format!(
                "nobody is online at any scored instant; they fall every --sample-ms \
                 ({sample_ms}) from {from} to {to} s, after a --warmup of {warmup} s"
            )));
        }
        let (least, most) = trace.extent();
        match Pose::at(least).check().and(Pose::at(most).check()) {
            Ok(()) => Ok(script),
            Err(error) => Err(SettingsError(format!("{error}; move the trace, or give --scale"))),
        }
    }

    /// The settings, with `from` and `to` filled in.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The trace that it is cut from.
    pub fn trace(&self) -> &'a Trace {
        self.trace
    }

    /// How long the run is.
    pub fn length(&self) -> Duration {
        self.length
    }

    /// How long its warm-up is.
    pub fn warmup(&self) -> Duration {
        Duration::from_micros((self.settings.warmup * 1e6).round() as u64)
    }

    /// An instant of the run, in the trace's own time.
    pub fn trace_time(&self, at: Duration) -> f64 {
        self.from + at.as_secs_f64()
    }

    /// How many visits it has.
    pub fn visits(&self) -> usize {
        self.parts.len()
    }

    /// The trace's number for the avatar that makes a visit.
    pub fn avatar(&self, visit: usize) -> usize {
        self.parts[visit].visit.avatar()
    }

    /// When a visit is online.
    pub fn online(&self, visit: usize) -> Range<Duration> {
        self.parts[visit].online.clone()
    }

    /// Where a visit truly is.
    pub fn position(&self, visit: usize, at: Duration) -> [f64; 3] {
        self.parts[visit].visit.position(self.trace_time(at))
    }

    /// A visit's true pose.
    pub fn pose(&self, visit: usize, at: Duration) -> TracePose<'a> {
        self.parts[visit].visit.pose(self.trace_time(at))
    }

    /// A visit's true [path](Visit::path) over the `span` that ends `at`.
    pub fn path(
        &self,
        visit: usize,
        at: Duration,
        span: Duration,
    ) -> impl Iterator<Item = [[f64; 3]; 2]> {
        let until = self.trace_time(at);
        self.parts[visit].visit.path(until - span.as_secs_f64(), until)
    }

    /// The scored instants, in order.
    pub fn instants(&self) -> impl Iterator<Item = Duration> + use<> {
        let (interval, warmup, length) =
            (u64::from(self.settings.sample_ms), self.warmup(), self.length);
        let all = (0..).map(move |k: u64| Duration::from_millis(k * interval));
        all.skip_while(move |&at| at < warmup).take_while(move |&at| at < length)
    }

    /// Every step of the run: when it is, and what the peers are told.
    pub fn steps(&self) -> impl Iterator<Item = (Duration, Vec<Cue<'a>>)> {
        let (mut playing, mut next): (Vec<usize>, usize) = (Vec::new(), 0);
        let times = (0..).map(|k: u32| STEP * k).take_while(|&at| at < self.length);
        times.map(move |at| {
            let mut cues: Vec<Cue> = playing
                .iter()
                .map(|&visit| Cue { visit, action: self.action(visit, at) })
                .collect();
            while self.parts.get(next).is_some_and(|part| part.online.start <= at) {
                if at < self.parts[next].online.end {
                    cues.push(Cue { visit: next, action: Action::Join(self.pose(next, at)) });
                    playing.push(next);
                }
                next += 1;
            }
            playing.retain(|&visit| at < self.parts[visit].online.end);
            (at, cues)
        })
    }

    /// A run with no samples would otherwise pass for a perfect one.
    fn scores_someone(&self) -> bool {
        let interval = Duration::from_millis(self.settings.sample_ms.into()).as_micros();
        self.parts.iter().any(|Part { online, .. }| {
            let first = online.start.max(self.warmup()).as_micros().next_multiple_of(interval);
            first < online.end.min(self.length).as_micros()
        })
    }

    fn action(&self, visit: usize, at: Duration) -> Action<'a> {
        let part = &self.parts[visit];
        if at >= part.online.end {
            return if part.crashes { Action::Crash } else { Action::Leave };
        }
        match part.visit.jumps_within(self.trace_time(at - STEP), self.trace_time(at)) {
            true => Action::Teleport(self.pose(visit, at)),
            false => Action::Move(self.pose(visit, at)),
        }
    }
}

/// The run's first and last instant, in the trace's time.
fn window(trace: &Trace, settings: &Settings) -> Result<(f64, f64), SettingsError> {
    /// An empty world is run step by step too, so a run may not reach far outside its trace.
    const MOST_OUTSIDE_S: f64 = 86_400.0;
    let (start, end) = (trace.start(), trace.end());
    let (from, to) = (settings.from.unwrap_or(start), settings.to.unwrap_or(end));
    let problem = if !(start - MOST_OUTSIDE_S..end).contains(&from) {
        format!("--from is {from}")
    } else if !(start..=end + MOST_OUTSIDE_S).contains(&to) {
        format!("--to is {to}")
    } else if to <= from {
        return Err(SettingsError(format!("--to ({to}) must be later than --from ({from})")));
    } else if to - from <= settings.warmup {
        let (length, warmup) = (to - from, settings.warmup);
        return Err(SettingsError(format!(
            "the run lasts {length} s, so nothing is left to score after a --warmup of {warmup} s; try --warmup 0"
        )));
    } else {
        return Ok((from, to));
    };
    Err(SettingsError(format!("{problem}, but the trace runs from {start} to {end} s")))
}
