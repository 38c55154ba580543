//! What a test can make go wrong.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use super::Host;

/// Something that goes wrong for a while.
#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    /// When, since the start of the run.
    pub during: Range<Duration>,
    /// What.
    pub kind: FaultKind,
}

/// What can go wrong.
#[derive(Debug, Clone, PartialEq)]
pub enum FaultKind {
    /// This share of all datagrams is lost.
    Loss(f64),
    /// Every datagram is delayed by up to this much more, which reorders them.
    Reordering(Duration),
    /// This share of datagrams arrives twice, the second time up to two seconds late.
    Duplicates(f64),
    /// These hosts reach only each other. The backbone may be among them.
    Partition(BTreeSet<Host>),
    /// Nothing gets from the first host to the second.
    Blocked(Host, Host),
    /// This host's process does not run. Datagrams wait in its socket.
    Stall(Host),
    /// The host can send no UDP, as behind a firewall that is later opened.
    UdpBlocked(Host),
    /// This host's uplink carries only so many kbit/s, if its line is not slower still. It queues up
    /// to 200 ms, and then drops.
    Uplink(Host, f64),
    /// The same for its downlink.
    Downlink(Host, f64),
    /// This host gets another public address as the fault begins, and keeps it.
    Renumbered(Host),
    /// The backbone dies, and then restarts with only its key.
    BackboneDown,
    /// The same for this one node.
    NodeDown(Host),
    /// Nothing gets from one node to another.
    BusDown,
}
