//! A trace played in a region, in real time, by one client for each visit.

mod outcome;
mod plan;
mod pool;
mod report;
mod scoring;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use jostle_lab::replay::{Pace, Punctuality, Venue};
use jostle_lab::run::{Action, Cue, STEP};

pub use self::outcome::{Outcome, Stranger, VisitRecord};
pub use self::plan::{Plan, PlanError, Site};
use self::pool::{ClientPool, Exit};
use self::scoring::Scoring;
use crate::ClientError;
use crate::client::{Roster, RunContext};
use crate::grid::Grid;

/// Why a replay gave no outcome. Whoever had logged in has been logged out.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum ReplayError {
    #[error("{account}: {error}")]
    NoStart { account: String, error: ClientError },
    #[error("no avatar was in the region at any scored instant")]
    NothingScored,
    #[error("interrupted before anything was scored")]
    Stopped,
    #[error("cannot write the tables to {0}")]
    Logs(PathBuf, #[source] io::Error),
    #[error("cannot score the run")]
    Score(#[from] io::Error),
    #[error(transparent)]
    Overlay(#[from] jostle_lab::replay::ReplayError),
}

/// What a replay tells its caller while it runs.
#[derive(Debug, Clone, Copy)]
pub enum News<'a> {
    /// The clock has not started, as the first avatars are still logging in.
    Gathering,
    /// The run has got this far.
    Reached(Duration),
    /// A client has ended early, but the run goes on.
    Warning(&'a str),
}

/// Plays `plan` on `grid`, with the overlay at `venue`, and logs the tables in the directory `logs`.
///
/// If `tell` breaks, everyone logs out, and the outcome is that of the run so far.
pub fn replay(
    plan: &Plan,
    grid: Grid,
    venue: &Venue,
    logs: &Path,
    tell: impl FnMut(News) -> ControlFlow<()>,
) -> Result<Outcome, ReplayError> {
    fs::create_dir_all(logs).map_err(|error| ReplayError::Logs(logs.into(), error))?;
    let settings = plan.script.settings();
    let context = Arc::new(RunContext {
        grid,
        region: plan.site.region.clone().map_or_else(OnceLock::new, OnceLock::from),
        side: plan.site.side,
        peer_builders: venue.entrances(settings)?,
        view: settings.view,
        logs: logs.into(),
        roster: Roster::default(),
        began: OnceLock::new(),
    });
    let mut run = Run {
        plan,
        pool: ClientPool::new(Arc::clone(&context), &plan.accounts),
        scoring: Scoring::new(plan)?,
        visits: (0..plan.script.visits())
            .map(|visit| VisitRecord::new(plan.script, visit))
            .collect(),
        has_played: false,
        stopped: false,
        tell,
    };

    run.gather()?;
    context.began.get_or_init(|| (Instant::now(), plan.script.trace_time(Duration::ZERO)));
    let punctuality = run.play()?;
    for exit in run.pool.log_out_all() {
        run.note(exit, None)?;
    }

    let (client_server, peer_to_peer, off_trace_cm) = run.scoring.finish()?;
    if client_server.samples == 0 {
        return Err(if run.stopped { ReplayError::Stopped } else { ReplayError::NothingScored });
    }
    let strangers = context.roster.strangers().into_iter();
    Ok(Outcome {
        settings: settings.clone(),
        region: context.region.get().cloned().unwrap_or_default(),
        complete: !run.stopped,
        client_server,
        peer_to_peer,
        off_trace_median_m: off_trace_cm.percentile(50) as f64 / 100.0,
        off_trace_p90_m: off_trace_cm.percentile(90) as f64 / 100.0,
        punctuality,
        strangers: strangers.map(|(id, name)| Stranger { id: id.to_string(), name }).collect(),
        visits: run.visits,
    })
}

/// A replay under way.
struct Run<'a, T> {
    plan: &'a Plan<'a>,
    pool: ClientPool,
    scoring: Scoring<'a>,
    visits: Vec<VisitRecord>,
    /// Whether any avatar has been in the region while the clock ran.
    has_played: bool,
    stopped: bool,
    tell: T,
}

impl<T: FnMut(News) -> ControlFlow<()>> Run<'_, T> {
    /// Logs in those who are online at the start. In the trace they came long before, one by one.
    fn gather(&mut self) -> Result<(), ReplayError> {
        for (at, cues) in self.plan.script.steps().take(1) {
            self.give(at, cues);
        }
        while self.pool.has_pending_logins() && !self.stopped {
            self.tell(News::Gathering);
            self.poll_clients(Duration::ZERO)?;
            thread::sleep(STEP);
        }
        Ok(())
    }

    fn play(&mut self) -> Result<Punctuality, ReplayError> {
        let script = self.plan.script;
        let mut pace = Pace::start(script.warmup());
        let mut instants = script.instants().peekable();
        for (at, cues) in script.steps() {
            if self.stopped {
                break;
            }
            // No move is dropped when the run is late: the avatar would stand until it caught up.
            pace.begin_step(at);
            if !at.is_zero() {
                self.give(at, cues);
            }
            self.has_played = self.has_played || !self.pool.views().is_empty();
            self.poll_clients(at)?;
            while let Some(instant) = instants.next_if(|&instant| instant < at + STEP) {
                pace.sleep_until(instant);
                self.scoring.score(instant, &self.pool.views())?;
            }
            pace.end_step(at, self.pool.lag());
            self.tell(News::Reached(at));
        }
        Ok(pace.finish())
    }

    fn give(&mut self, at: Duration, cues: Vec<Cue>) {
        for Cue { visit, action } in cues {
            let course = self.plan.course(visit, at);
            match action {
                Action::Join(_) => self.pool.join(visit, course),
                Action::Move(_) | Action::Teleport(_) => self.pool.steer(visit, course),
                Action::Leave | Action::Crash => self.pool.leave(visit),
            }
        }
    }

    fn poll_clients(&mut self, at: Duration) -> Result<(), ReplayError> {
        self.pool.poll().into_iter().try_for_each(|exit| self.note(exit, Some(at)))
    }

    /// An error before anything has worked is a mistake in the set-up, and ends the run.
    fn note(&mut self, exit: Exit, at: Option<Duration>) -> Result<(), ReplayError> {
        let (record, account) = (&mut self.visits[exit.visit], exit.account.to_string());
        record.account = Some(account.clone());
        let Some(error) = exit.error else { return Ok(()) };
        if !self.has_played {
            return Err(ReplayError::NoStart { account, error });
        }
        record.trouble = Some(error.to_string());
        let when = at.map_or("at the end".to_owned(), |at| {
            format!("at {:.0} s", self.plan.script.trace_time(at))
        });
        self.tell(News::Warning(&format!("{when}, {account} dropped out: {error}")));
        Ok(())
    }

    fn tell(&mut self, news: News) {
        self.stopped |= (self.tell)(news).is_break();
    }
}
