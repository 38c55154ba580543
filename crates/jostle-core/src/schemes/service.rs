//! The backbone's half of a scheme.

/// What the backbone does for a space.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Service {
    /// Whether it walks newcomers into an overlay.
    pub(crate) entry: bool,
    pub(crate) tracking: Tracking,
}

/// What the backbone does when two reporting peers come into each other's view.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tracking {
    Nothing,
    /// It tells each how to dial the other.
    Connect,
    /// It sends each every record of the other.
    Stream,
    /// The same, with a carrier's listeners; unless the two exchange those themselves.
    Hub,
}
