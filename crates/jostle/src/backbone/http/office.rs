//! What the routes and the background tasks share.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use jostle_core::backbone::Ban;
use jostle_core::wire::Account;
use jostle_core::{Limits, VisitId};
use tokio::sync::{Mutex, broadcast};

use super::Access;
use super::places::Places;
use crate::backbone::ledger::Ledger;
use crate::backbone::nats::Fellowship;
use crate::backbone::node::Node;
use crate::net::Endpoint;
use crate::{BackboneKey, Traffic};

/// Requests in progress: in all, and from one address.
const MAX_REQUESTS: (usize, usize) = (2048, 256);
/// WebSockets in all. Each takes a descriptor.
const MAX_STREAMS: usize = 20_000;
/// Accounts that may wait for whoever asked for them.
const MAX_ACCOUNTS: usize = 256;

pub(in crate::backbone) struct Office {
    pub(in crate::backbone) node: Arc<Endpoint<Node>>,
    /// Where peers reach it.
    pub(in crate::backbone) address: SocketAddr,
    pub(in crate::backbone) key: BackboneKey,
    pub(in crate::backbone) nats: Option<Fellowship>,
    /// Each peer's answer, with the serial of the inquiry.
    pub(in crate::backbone) accounts: broadcast::Sender<(VisitId, u32, Account)>,
    pub(in crate::backbone) inquiries: AtomicU32,
    pub(in crate::backbone) ledger: Arc<Mutex<Ledger>>,
    pub(super) access: Access,
    pub(super) requests: Arc<Places>,
    pub(super) streams: Arc<Places>,
}

impl Office {
    pub(in crate::backbone) fn new(
        node: Arc<Endpoint<Node>>,
        (address, key): (SocketAddr, BackboneKey),
        ledger: Ledger,
        access: Access,
        limits: Limits,
    ) -> Self {
        Self {
            node,
            address,
            key,
            nats: None,
            accounts: broadcast::Sender::new(MAX_ACCOUNTS),
            inquiries: AtomicU32::new(0),
            ledger: Arc::new(Mutex::new(ledger)),
            access,
            requests: Places::new(MAX_REQUESTS, limits),
            streams: Places::new((MAX_STREAMS, limits.visits_per_address as usize), limits),
        }
    }

    pub(in crate::backbone) fn traffic(&self) -> Traffic {
        let counters = self.node.look(|node, _| node.core.traffic());
        Traffic {
            counters,
            nats: self.nats.as_ref().map(Fellowship::bytes).unwrap_or_default(),
            ..Traffic::default()
        }
    }

    /// Takes a ban, a kick or a pardon that another node has decided, if it is news.
    pub(in crate::backbone) async fn adopt(&self, ban: &Ban) {
        if self.ledger.lock().await.merge(ban) {
            self.node.act(|node, now| {
                node.core.pardon(&ban.party);
                // The node that took it has held it to the same limits.
                let _ = node.core.enforce(now, ban);
            });
        }
    }

    /// Writes the ledger, on a thread that may wait for the disk.
    pub(in crate::backbone) async fn save_bans(&self) -> io::Result<()> {
        let (mut ledger, now) =
            (self.ledger.clone().lock_owned().await, self.node.look(|_, now| now));
        tokio::task::spawn_blocking(move || ledger.save(now)).await?
    }
}
