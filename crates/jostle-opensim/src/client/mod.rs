//! One visit's client, on a thread of its own: it logs in, follows its course, and logs out.

mod context;
mod error;
mod lock;
mod overlay;
mod roster;
mod socket;
mod state;
mod tables;

use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, panic};

use jostle_core::base::Point;
use jostle_lab::run::STEP;

pub use self::context::RunContext;
pub use self::error::ClientError;
use self::lock::lock;
pub use self::roster::{Roster, Who};
use self::socket::RegionSocket;
use self::state::ClientState;
pub use self::state::Views;
pub use self::tables::Rows;
use self::tables::TableLog;
use crate::grid::{Account, EventQueue};
use crate::pilot::Course;
use crate::session::{Ending, Session};

/// A client, as the run that drives it sees it.
pub struct Client {
    shared: Arc<Shared>,
    thread: JoinHandle<Result<(), ClientError>>,
}

/// The run looks at every client's status in every step, so that has a lock of its own. Waiting in
/// turn for each busy client would put the run seconds behind.
struct Shared {
    status: Mutex<Status>,
    /// None before the login, and after the logout.
    state: Mutex<Option<ClientState>>,
}

struct Status {
    /// None once the avatar is to leave.
    course: Option<Course>,
    is_in_region: bool,
    /// How late the latest step was, on the client's thread or on its peer's.
    lag: Duration,
}

impl Client {
    /// Starts to log in, at the beginning of `course`.
    pub fn start(
        context: Arc<RunContext>,
        visit: usize,
        account: Account,
        course: Course,
    ) -> io::Result<Self> {
        let status = Status { course: Some(course), is_in_region: false, lag: Duration::ZERO };
        let shared = Arc::new(Shared { status: Mutex::new(status), state: Mutex::new(None) });
        let thread = thread::Builder::new().name(format!("visit {visit}")).spawn({
            let shared = Arc::clone(&shared);
            move || run(context, visit, &account, course.now, &shared)
        })?;
        Ok(Self { shared, thread })
    }

    /// Tells it where the trace has its avatar, unless that is leaving.
    pub fn steer(&self, course: Course) {
        if let Some(followed) = &mut lock(&self.shared.status).course {
            *followed = course;
        }
    }

    /// Has it log out.
    pub fn leave(&self) {
        lock(&self.shared.status).course = None;
    }

    /// Whether its avatar is wanted in the region, and is not there.
    pub fn is_arriving(&self) -> bool {
        let status = lock(&self.shared.status);
        status.course.is_some() && !status.is_in_region
    }

    /// What it sees now, if its avatar is in the region.
    pub fn views(&self) -> Option<Views> {
        lock(&self.shared.state).as_ref()?.views(Instant::now())
    }

    /// How far behind its thread or its peer's is.
    pub fn lag(&self) -> Duration {
        lock(&self.shared.status).lag
    }

    pub fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }

    /// Waits until it has ended, which it does by itself only after an error.
    pub fn wait(self) -> Result<(), ClientError> {
        self.thread.join().unwrap_or_else(|bug| panic::resume_unwind(bug))
    }
}

fn run(
    context: Arc<RunContext>,
    visit: usize,
    account: &Account,
    start: Point,
    shared: &Shared,
) -> Result<(), ClientError> {
    let log = TableLog::create(&context.logs.join(format!("{visit}.csv.gz")))
        .map_err(ClientError::Log)?;
    let login = context.grid.log_in(account, &context.start(start))?;
    context.roster.add_agent(login.agent.id, visit);
    let mut socket = RegionSocket::open(login.address)?;
    let events = EventQueue::open(context.grid.clone(), login.seed_capability)?;
    // From here on, an error must not skip the logout, or the avatar would be left standing.
    let mut error = context.check_size(login.size).err();
    let session = Session::open(Instant::now(), login.agent, context.view);
    *lock(&shared.state) = Some(ClientState::new(visit, context, session, log));

    let mut step_due = Instant::now();
    let (ending, state) = loop {
        let datagram = socket.receive(step_due);
        let mut slot = lock(&shared.state);
        let (mut state, now) = (slot.take().expect("only this thread takes it"), Instant::now());
        if let Some(datagram) = datagram {
            error = error.or(state.handle_datagram(now, datagram).err());
        }
        if now >= step_due {
            error = error.or_else(|| events.interruption().cloned().map(ClientError::from));
            let course = lock(&shared.status).course.filter(|_| error.is_none());
            error = error.or(state.step(now, course).err());
            let mut status = lock(&shared.status);
            status.is_in_region = state.is_in_region();
            status.lag = state.peer_lag.max(now - step_due);
            step_due = next_step(step_due, now);
        }
        while let Some(datagram) = state.session.poll_transmit() {
            socket.send(&datagram);
        }
        match state.session.ending() {
            Some(ending) => break (ending.clone(), state),
            None => *slot = Some(state),
        }
    };

    let logged = state.finish();
    match (error, ending) {
        (Some(error), _) => Err(error),
        (None, Ending::LoggedOut) => logged,
        (None, ending) => Err(ending.into()),
    }
}

/// Steps keep their rhythm, but those that were missed are not made up for.
fn next_step(due: Instant, now: Instant) -> Instant {
    if now < due + STEP { due + STEP } else { now + STEP }
}
