//! A simulated world driven by hand, for stories about events and messages.

use std::collections::HashMap;
use std::time::Duration;

use jostle_core::backbone::BackboneConfig;
use jostle_core::base::Pose;
use jostle_core::connectivity::Account;
use jostle_core::crypto::Standard;
use jostle_core::peer::{Command, CommandError, Event, PeerConfig};
use jostle_core::{Backbone, Peer, Time, VisitId};
use jostle_lab::sim::{Fault, FaultKind, Host, Network, RouterKind, World};

use crate::story::Spot;

/// Uses the real cryptography.
pub struct Stage {
    pub world: World,
    ids: HashMap<Host, VisitId>,
}

fn pose((x, y): Spot) -> Pose {
    Pose::at([x, y, 0.0])
}

impl Stage {
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn with(adjust: impl FnOnce(&mut BackboneConfig)) -> Self {
        Self::federated(1, adjust)
    }

    pub fn federated(nodes: usize, adjust: impl FnOnce(&mut BackboneConfig)) -> Self {
        Self::on(1, Network::default(), nodes, adjust)
    }

    pub fn on(
        seed: u64,
        network: Network,
        nodes: usize,
        adjust: impl FnOnce(&mut BackboneConfig),
    ) -> Self {
        let mut backbone = BackboneConfig::development(&Standard, [0; 32]);
        adjust(&mut backbone);
        Self { world: World::federated(seed, network, backbone, nodes), ids: HashMap::new() }
    }

    pub fn join(&mut self, spot: Spot) -> Host {
        self.join_with(spot, |_| {})
    }

    pub fn join_with(&mut self, spot: Spot, adjust: impl FnOnce(&mut PeerConfig)) -> Host {
        self.start(RouterKind::Open, spot, adjust)
    }

    pub fn join_behind(&mut self, router: RouterKind, spot: Spot) -> Host {
        self.start(router, spot, |_| {})
    }

    pub fn start(
        &mut self,
        router: RouterKind,
        spot: Spot,
        adjust: impl FnOnce(&mut PeerConfig),
    ) -> Host {
        let (host, mut config) = (Host(self.ids.len()), self.world.peer_config());
        adjust(&mut config);
        self.world.join_behind(router, host, &config, pose(spot)).unwrap();
        self.ids.insert(host, self.peer(host).id());
        host
    }

    pub fn operate<T>(&mut self, call: impl FnOnce(&mut Backbone, Time) -> T) -> T {
        self.world.operate(Host::BACKBONE, call).unwrap()
    }

    pub fn id(&self, host: Host) -> VisitId {
        self.ids[&host]
    }

    pub fn peer(&self, host: Host) -> &Peer {
        self.world.peer(host).unwrap().0
    }

    pub fn call<T>(&mut self, host: Host, call: impl FnOnce(&mut Peer, Time) -> T) -> T {
        self.world.call(host, call).unwrap()
    }

    pub fn command(&mut self, host: Host, command: Command) -> Result<Option<u32>, CommandError> {
        self.world.command(host, command).unwrap()
    }

    pub fn walk(&mut self, host: Host, spot: Spot) {
        self.command(host, Command::SetPose(pose(spot))).unwrap();
    }

    pub fn teleport(&mut self, host: Host, spot: Spot) {
        self.command(host, Command::Teleport(pose(spot))).unwrap();
    }

    pub fn wait(&mut self, seconds: f64) {
        self.world.run_until(self.world.now() + Duration::from_secs_f64(seconds));
    }

    /// Starts a fault that lasts so many seconds.
    pub fn fault(&mut self, seconds: f64, kind: FaultKind) {
        let now = self.world.now();
        self.world.inject(Fault { during: now..now + Duration::from_secs_f64(seconds), kind });
    }

    /// Where `observer` shows `other`.
    pub fn sight(&self, observer: Host, other: Host) -> Option<Spot> {
        let (peer, now) = self.world.peer(observer).unwrap();
        peer.nearby(now)
            .find(|seen| seen.id == self.id(other))
            .map(|seen| (seen.position[0], seen.position[1]))
    }

    pub fn sees(&self, observer: Host, other: Host) -> bool {
        self.sight(observer, other).is_some()
    }

    /// Checks that each of `hosts` shows every other.
    #[track_caller]
    pub fn all_see_each_other(&self, hosts: &[Host]) {
        for &observer in hosts {
            for &other in hosts.iter().filter(|&&other| other != observer) {
                assert!(
                    self.sees(observer, other),
                    "{observer:?} of {other:?}: {:?}",
                    self.account(observer, other)
                );
            }
        }
    }

    /// What `observer` makes of `other`.
    pub fn account(&self, observer: Host, other: Host) -> Account {
        let (peer, now) = self.world.peer(observer).unwrap();
        peer.account_of(now, self.id(other))
    }

    /// The unread events, but for those about the connection.
    pub fn events(&mut self, host: Host) -> Vec<Event> {
        let all =
            self.call(host, |peer, _| std::iter::from_fn(|| peer.poll_event()).collect::<Vec<_>>());
        all.into_iter().filter(|event| !matches!(event, Event::Connection(_))).collect()
    }

    pub fn entered(&self, host: Host, profile: &[u8]) -> Event {
        Event::Entered { id: self.id(host), profile: profile.into(), user: None }
    }
}
