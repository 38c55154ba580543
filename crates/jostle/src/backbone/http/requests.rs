//! The connections whose one request is still to come, or to be answered.

use std::collections::VecDeque;
use std::net::IpAddr;

use tokio::task::AbortHandle;

/// The most in all, and from one address.
const MOST: usize = 2048;
const MOST_PER_ADDRESS: usize = 256;

/// A request takes milliseconds, so when there are too many the oldest is idle, and makes way.
/// Refusing the newest would let idle ones shut `/healthz` and the operator out.
#[derive(Default)]
pub(super) struct Requests(VecDeque<(Option<IpAddr>, AbortHandle)>);

impl Requests {
    /// Takes the task that serves a connection, with its address if that is rationed.
    pub(super) fn add(&mut self, address: Option<IpAddr>, task: AbortHandle) {
        self.0.retain(|(_, task)| !task.is_finished());
        let same =
            (0..self.0.len()).filter(|&index| address.is_some() && self.0[index].0 == address);
        let oldest = same.rev().nth(MOST_PER_ADDRESS - 1).or((self.0.len() >= MOST).then_some(0));
        if let Some((_, idle)) = oldest.and_then(|index| self.0.remove(index)) {
            idle.abort();
        }
        self.0.push_back((address, task));
    }
}
