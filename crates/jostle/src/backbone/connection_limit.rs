//! A bounded number of connections, of which no one address can take all.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jostle_core::transport::Limits;

pub(super) struct ConnectionLimit {
    most: usize,
    most_per_address: usize,
    limits: Limits,
    taken: Mutex<Taken>,
}

#[derive(Default)]
struct Taken {
    all: usize,
    /// `None` stands for the addresses that are not rationed.
    by_address: HashMap<Option<IpAddr>, usize>,
}

/// It is given back when this is dropped.
pub(super) struct Permit(Arc<ConnectionLimit>, Option<IpAddr>);

impl ConnectionLimit {
    pub(super) fn new((most, most_per_address): (usize, usize), limits: Limits) -> Arc<Self> {
        Arc::new(Self { most, most_per_address, limits, taken: Mutex::default() })
    }

    pub(super) fn try_acquire(self: &Arc<Self>, ip: IpAddr) -> Option<Permit> {
        let (address, mut taken) = (self.limits.rationed(ip), self.lock());
        let held = taken.by_address.get(&address).copied().unwrap_or(0);
        (taken.all < self.most && (address.is_none() || held < self.most_per_address)).then(|| {
            taken.all += 1;
            taken.by_address.insert(address, held + 1);
            Permit(self.clone(), address)
        })
    }

    fn lock(&self) -> MutexGuard<'_, Taken> {
        self.taken.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut taken = self.0.lock();
        taken.all -= 1;
        if let Some(held @ 2..) = taken.by_address.remove(&self.1) {
            taken.by_address.insert(self.1, held - 1);
        }
    }
}
