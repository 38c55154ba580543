//! The simulated bus between a federation's nodes.

use std::collections::BTreeSet;

use jostle_core::backbone::BusCommand;
use rustc_hash::FxHashMap;

use super::Host;

/// Who listens to each subject.
#[derive(Debug, Default)]
pub(super) struct Bus(FxHashMap<String, BTreeSet<Host>>);

impl Bus {
    /// Carries out a node's command, and returns what other nodes get from it.
    pub(super) fn obey(&mut self, node: Host, command: BusCommand) -> Vec<(Host, Vec<u8>)> {
        match command {
            BusCommand::Subscribe(subject) => _ = self.0.entry(subject).or_default().insert(node),
            BusCommand::Unsubscribe(subject) => {
                _ = self.0.entry(subject).or_default().remove(&node)
            }
            BusCommand::Publish(subject, bytes) => {
                let others =
                    self.0.get(&subject).into_iter().flatten().filter(|&&other| other != node);
                return others.map(|&other| (other, bytes.clone())).collect();
            }
        }
        Vec::new()
    }

    pub(super) fn disconnect(&mut self, node: Host) {
        self.0.values_mut().for_each(|listeners| _ = listeners.remove(&node));
    }
}
