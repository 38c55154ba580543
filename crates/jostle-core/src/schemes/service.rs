//! The backbone's half of a scheme.

/// What the backbone does for a space.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Service {
    /// Whether it walks newcomers into an overlay.
    pub(crate) entry: bool,
    /// Whether the overlay is Jostle's own. Newcomers then dial their entry peers, the backbone
    /// checks that there is only one overlay, and it streams what leaves cannot get from that.
    pub(crate) tends_overlay: bool,
    pub(crate) tracking: Tracking,
}

/// What the backbone does when two reporting peers come into each other's view.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Tracking {
    /// It tells each of the other once, if the other is among the `nearest` to it.
    Introduce { nearest: usize },
    /// It tells each how to dial the other.
    Connect,
    /// It sends each every record of the other.
    Stream,
}
