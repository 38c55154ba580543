//! The clients of a run, and the accounts that they take turns with.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::client::{Client, ClientError, RunContext, Views};
use crate::grid::Account;
use crate::pilot::Course;

/// A grid notes a logout a moment after the region confirms it, and refuses the account until then.
const ACCOUNT_COOLDOWN: Duration = Duration::from_secs(1);
/// Logins under way at once. A whole crowd's would swamp the grid, and time out.
const MOST_LOGINS: usize = 4;
/// A client's log and its three sockets, and those of the account's last client, which linger.
const FILES_PER_ACCOUNT: u64 = 6;
/// For the backbone, the report and the runtime.
const SPARE_FILES: u64 = 64;

/// A client that has ended.
pub(super) struct Exit {
    pub(super) visit: usize,
    pub(super) account: Account,
    pub(super) error: Option<ClientError>,
}

/// Dropping it logs everyone out.
pub(super) struct ClientPool {
    context: Arc<RunContext>,
    /// Visits that have begun in the trace, and have no client yet.
    waiting: BTreeMap<usize, Course>,
    clients: BTreeMap<usize, (Account, Client)>,
    /// Accounts without a client, each with when it may be used again, the earliest first.
    free: VecDeque<(Account, Instant)>,
}

impl ClientPool {
    pub(super) fn new(context: Arc<RunContext>, accounts: &[Account]) -> Self {
        // Some systems allow 256 open files. If that cannot be raised, a client says what it lacks.
        let _ =
            rlimit::increase_nofile_limit(FILES_PER_ACCOUNT * accounts.len() as u64 + SPARE_FILES);
        let free = accounts.iter().map(|account| (account.clone(), Instant::now())).collect();
        Self { context, waiting: BTreeMap::new(), clients: BTreeMap::new(), free }
    }

    pub(super) fn join(&mut self, visit: usize, course: Course) {
        self.waiting.insert(visit, course);
    }

    pub(super) fn steer(&mut self, visit: usize, course: Course) {
        if let Some((_, client)) = self.clients.get(&visit) {
            client.steer(course);
        } else if let Some(start) = self.waiting.get_mut(&visit) {
            *start = course;
        }
    }

    pub(super) fn leave(&mut self, visit: usize) {
        self.waiting.remove(&visit);
        if let Some((_, client)) = self.clients.get(&visit) {
            client.leave();
        }
    }

    /// Starts the clients that may start, and gives those that have ended. Call it every step.
    pub(super) fn poll(&mut self) -> Vec<Exit> {
        let ended = self.clients.extract_if(.., |_, (_, client)| client.has_ended());
        let mut exits: Vec<Exit> = ended.map(exit).collect();
        // The first avatar finds out the region's name, which the others need for their logins.
        let most_logins = if self.context.region.get().is_some() { MOST_LOGINS } else { 1 };
        while self.logins() < most_logins
            && let Some(next) = self.waiting.first_entry()
            && let Some((account, _)) = self.free.pop_front_if(|(_, from)| *from <= Instant::now())
        {
            let (visit, course) = next.remove_entry();
            match Client::start(Arc::clone(&self.context), visit, account.clone(), course) {
                Ok(client) => drop(self.clients.insert(visit, (account, client))),
                Err(error) => exits.push(Exit { visit, account, error: Some(error.into()) }),
            }
        }
        self.free.extend(
            exits.iter().map(|exit| (exit.account.clone(), Instant::now() + ACCOUNT_COOLDOWN)),
        );
        exits
    }

    /// Whether a visit has begun in the trace, but not in the region.
    pub(super) fn has_pending_logins(&self) -> bool {
        !self.waiting.is_empty() || self.logins() > 0
    }

    /// What each avatar in the region sees now, in the order of the visits.
    pub(super) fn views(&self) -> BTreeMap<usize, Views> {
        let clients = self.clients.iter();
        clients.filter_map(|(&visit, (_, client))| Some((visit, client.views()?))).collect()
    }

    pub(super) fn lag(&self) -> Duration {
        self.clients.values().map(|(_, client)| client.lag()).max().unwrap_or_default()
    }

    /// Logs everyone out, and waits for that.
    pub(super) fn log_out_all(&mut self) -> Vec<Exit> {
        self.waiting.clear();
        self.clients.values().for_each(|(_, client)| client.leave());
        std::mem::take(&mut self.clients).into_iter().map(exit).collect()
    }

    fn logins(&self) -> usize {
        self.clients.values().filter(|(_, client)| client.is_arriving()).count()
    }
}

impl Drop for ClientPool {
    fn drop(&mut self) {
        self.log_out_all();
    }
}

fn exit((visit, (account, client)): (usize, (Account, Client))) -> Exit {
    Exit { visit, account, error: client.wait().err() }
}
