//! What the routes and the background tasks share.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use jostle_core::VisitId;
use jostle_core::backbone::Ban;
use jostle_core::connectivity::Account;
use jostle_core::transport::Limits;
use tokio::sync::{Mutex, broadcast, watch};

use super::ban_list::{self, BanList, Slot};
use super::connection_limit::ConnectionLimit;
use super::nats::NatsConnection;
use super::node::Node;
use crate::net::Endpoint;
use crate::{BackboneKey, Traffic};

/// WebSockets in all. Each takes a descriptor.
const MAX_STREAMS: usize = 20_000;
/// An address may have this many more than visits, so that a page over its limit is told so.
const SPARE_STREAMS: usize = 8;
/// Accounts that may wait for whoever asked for them.
const MAX_ACCOUNTS: usize = 256;

/// Who may call the admin API.
pub(super) enum Access {
    Closed,
    Loopback,
    Bearer(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sharing {
    Failing,
    /// JetStream has this version of the ban list, if any yet.
    UpTo(Option<u64>),
}

pub(super) struct AppState {
    pub(super) node: Arc<Endpoint<Node>>,
    /// Where peers reach it.
    pub(super) address: SocketAddr,
    pub(super) key: BackboneKey,
    pub(super) nats: Option<NatsConnection>,
    /// Each peer's answer, with the serial of the inquiry.
    pub(super) accounts: broadcast::Sender<(VisitId, u32, Account)>,
    pub(super) inquiries: AtomicU32,
    pub(super) ban_list: Arc<Mutex<BanList>>,
    pub(super) access: Access,
    /// How far the other nodes have been told of the bans.
    pub(super) shared_bans: watch::Sender<Sharing>,
    pub(super) streams: Arc<ConnectionLimit>,
}

impl AppState {
    pub(super) fn new(
        node: Arc<Endpoint<Node>>,
        (address, key): (SocketAddr, BackboneKey),
        ban_list: BanList,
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
            ban_list: Arc::new(Mutex::new(ban_list)),
            access,
            shared_bans: watch::Sender::new(Sharing::UpTo(None)),
            streams: ConnectionLimit::new(
                (MAX_STREAMS, limits.visits_per_address as usize + SPARE_STREAMS),
                limits,
            ),
        }
    }

    pub(super) fn traffic(&self) -> Traffic {
        let counters = self.node.look(|node, _| node.core.traffic());
        Traffic {
            counters,
            nats: self.nats.as_ref().map(NatsConnection::bytes).unwrap_or_default(),
            ..Traffic::default()
        }
    }

    /// Takes a ban, a kick or a pardon that another node has decided, if it is news.
    pub(super) async fn adopt(&self, ban: &Ban) {
        if self.ban_list.lock().await.merge(ban) {
            self.node.act(|node, now| {
                if !Slot::of(ban).is_kick {
                    node.core.pardon(&ban.party);
                }
                // The node that took it has held it to the same limits.
                let _ = node.core.enforce(now, &ban_list::in_effect(ban));
            });
        }
    }

    /// Writes the ban list, on a thread that may wait for the disk.
    pub(super) async fn save_bans(&self) -> io::Result<()> {
        let (mut ban_list, now) =
            (self.ban_list.clone().lock_owned().await, self.node.look(|_, now| now));
        tokio::task::spawn_blocking(move || ban_list.save(now)).await?
    }
}
