//! Keeps a run to real time, and notices when the machine cannot.

use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::run::{Action, Cue, STEP};

/// Lateness by which a runner is misplaced by 0.3 m, as much as the protocol allows itself.
const LATE: Duration = Duration::from_millis(100);
/// A rare hiccup is part of any real machine; more than this share of late steps shapes the figures.
const MOST_LATE_SHARE: f64 = 0.01;
/// One stall this long is enough to make links time out.
const STALL: Duration = Duration::from_secs(1);

/// How well a run kept to real time, after its warm-up.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Punctuality {
    /// Whether the figures can be put down to the protocol, rather than to the machine.
    pub kept_up: bool,
    /// The share of steps at which the driver or the peers were late.
    pub late_share: f64,
    /// The most that they were late, in seconds.
    pub lag_max_s: f64,
}

impl Punctuality {
    /// What to tell the user, if the machine could not keep up.
    pub fn warning(&self) -> Option<String> {
        let (percent, most) = (100.0 * self.late_share, self.lag_max_s);
        (!self.kept_up).then(|| {
            format!(
                "this machine could not keep up: {percent:.1}% of steps were late, by up to \
                 {most:.2} s, which worsens the figures. Close other programs, run a smaller \
                 crowd, or use `jostle simulate`"
            )
        })
    }
}

/// The real clock of a run.
#[derive(Debug)]
pub struct Pace {
    started: Instant,
    warmup: Duration,
    steps: u32,
    late_steps: u32,
    lag_max: Duration,
    /// The worst lag in the current step.
    lag: Duration,
}

impl Pace {
    /// Starts the clock. Lateness during the `warmup` is not held against the run.
    pub fn start(warmup: Duration) -> Self {
        let (lag, lag_max) = Default::default();
        Self { started: Instant::now(), warmup, steps: 0, late_steps: 0, lag_max, lag }
    }

    /// Waits for a step.
    pub fn begin_step(&mut self, at: Duration) {
        self.lag = Duration::ZERO;
        self.sleep_until(at);
    }

    /// Waits for a step, and returns those of its cues that are still worth giving.
    ///
    /// A driver that is a whole step behind skips the moves, as a game drops frames. Given in a
    /// burst, they would look like a sprint.
    pub fn await_step<'a>(&mut self, at: Duration, mut cues: Vec<Cue<'a>>) -> Vec<Cue<'a>> {
        self.begin_step(at);
        if self.lag >= STEP {
            cues.retain(|cue| !matches!(cue.action, Action::Move(_)));
        }
        cues
    }

    /// Whether the latest step came late enough to misplace avatars.
    pub fn is_late(&self) -> bool {
        self.lag > LATE
    }

    /// Waits for an instant within a step.
    pub fn sleep_until(&mut self, at: Duration) {
        thread::sleep(at.saturating_sub(self.started.elapsed()));
        self.lag = self.lag.max(self.started.elapsed().saturating_sub(at));
    }

    /// Counts a step, in which the peers' own threads were `peers_lag` behind.
    pub fn end_step(&mut self, at: Duration, peers_lag: Duration) {
        if at >= self.warmup {
            let lag = self.lag.max(peers_lag);
            self.steps += 1;
            self.late_steps += u32::from(lag > LATE);
            self.lag_max = self.lag_max.max(lag);
        }
    }

    /// How well the steps kept to time.
    pub fn finish(self) -> Punctuality {
        let late_share = f64::from(self.late_steps) / f64::from(self.steps.max(1));
        Punctuality {
            kept_up: late_share <= MOST_LATE_SHARE && self.lag_max < STALL,
            late_share,
            lag_max_s: self.lag_max.as_secs_f64(),
        }
    }
}
