//! One visit's client, on a thread of its own: it logs in, follows its course, and logs out.

mod line;
mod roster;
mod stage;
mod stay;
mod tables;
mod twin;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{io, panic};

use jostle_core::geometry::Point;
use jostle_lab::run::STEP;

use self::line::Line;
pub use self::roster::{Roster, Who};
pub use self::stage::Stage;
pub use self::stay::Sight;
use self::stay::Stay;
pub use self::tables::Rows;
use self::tables::TableLog;
use crate::grid::{Account, EventQueue, Interruption, LoginError};
use crate::pilot::Course;
use crate::session::{Ending, Session};

/// Why a client ended before it was told to.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum Trouble {
    #[error(transparent)]
    Login(#[from] LoginError),
    #[error(transparent)]
    Region(#[from] Ending),
    #[error(transparent)]
    Interrupted(#[from] Interruption),
    #[error("the grid put the avatar in the region {found:?}, not in {wanted:?}; see --region")]
    OtherRegion { found: String, wanted: String },
    #[error("the region is only {0} m wide; give --region-size {0}")]
    SmallRegion(u32),
    #[error("cannot join the overlay: {0}")]
    Join(#[from] jostle::JoinError),
    #[error("the overlay refused the avatar's position: {0}")]
    Pose(#[from] jostle::PoseError),
    #[error("cannot write the log of its tables: {0}")]
    Log(io::Error),
    #[error("cannot get a socket or a thread: {0}")]
    System(#[from] io::Error),
}

/// A client, as the run that drives it sees it.
pub struct Client {
    shared: Arc<Shared>,
    thread: JoinHandle<Result<(), Trouble>>,
}

/// The run looks at every client's status in every step, so that has a lock of its own. Waiting in
/// turn for each busy client would put the run seconds behind.
struct Shared {
    status: Mutex<Status>,
    /// None before the login, and after the logout.
    stay: Mutex<Option<Stay>>,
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
        stage: Arc<Stage>,
        visit: usize,
        account: Account,
        course: Course,
    ) -> io::Result<Self> {
        let status = Status { course: Some(course), is_in_region: false, lag: Duration::ZERO };
        let shared = Arc::new(Shared { status: Mutex::new(status), stay: Mutex::new(None) });
        let thread = thread::Builder::new().name(format!("visit {visit}")).spawn({
            let shared = Arc::clone(&shared);
            move || run(stage, visit, &account, course.now, &shared)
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
    pub fn sight(&self) -> Option<Sight> {
        lock(&self.shared.stay).as_ref()?.sight(Instant::now())
    }

    /// How far behind its thread or its peer's is.
    pub fn lag(&self) -> Duration {
        lock(&self.shared.status).lag
    }

    pub fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }

    /// Waits until it has ended, which it does by itself only after some trouble.
    pub fn wait(self) -> Result<(), Trouble> {
        self.thread.join().unwrap_or_else(|bug| panic::resume_unwind(bug))
    }
}

fn run(
    stage: Arc<Stage>,
    visit: usize,
    account: &Account,
    start: Point,
    shared: &Shared,
) -> Result<(), Trouble> {
    let log =
        TableLog::create(&stage.logs.join(format!("{visit}.csv.gz"))).map_err(Trouble::Log)?;
    let login = stage.grid.log_in(account, &stage.start(start))?;
    stage.roster.enrol_agent(login.agent.id, visit);
    let mut line = Line::open(login.address)?;
    let events = EventQueue::open(stage.grid.clone(), login.seed_capability)?;
    // From here on, trouble must not skip the logout, or the avatar would be left standing.
    let mut trouble = stage.check_size(login.size).err();
    let session = Session::open(Instant::now(), login.agent, stage.view);
    *lock(&shared.stay) = Some(Stay::new(visit, stage, session, log));

    let mut step_due = Instant::now();
    let (ending, stay) = loop {
        let datagram = line.receive(step_due);
        let mut slot = lock(&shared.stay);
        let (mut stay, now) = (slot.take().expect("only this thread takes it"), Instant::now());
        if let Some(datagram) = datagram {
            trouble = trouble.or(stay.handle_datagram(now, datagram).err());
        }
        if now >= step_due {
            trouble = trouble.or_else(|| events.interruption().cloned().map(Trouble::from));
            let course = lock(&shared.status).course.filter(|_| trouble.is_none());
            trouble = trouble.or(stay.step(now, course).err());
            let mut status = lock(&shared.status);
            status.is_in_region = stay.is_in_region();
            status.lag = stay.peer_lag.max(now - step_due);
            step_due = next_step(step_due, now);
        }
        while let Some(datagram) = stay.session.poll_transmit() {
            line.send(&datagram);
        }
        match stay.session.ending() {
            Some(ending) => break (ending.clone(), stay),
            None => *slot = Some(stay),
        }
    };

    let logged = stay.finish();
    match (trouble, ending) {
        (Some(trouble), _) => Err(trouble),
        (None, Ending::LoggedOut) => logged,
        (None, ending) => Err(ending.into()),
    }
}

/// Steps keep their rhythm, but those that were missed are not made up for.
fn next_step(due: Instant, now: Instant) -> Instant {
    if now < due + STEP { due + STEP } else { now + STEP }
}

/// A panic on one client's thread surfaces in [`Client::wait`]. The others must still log out.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
