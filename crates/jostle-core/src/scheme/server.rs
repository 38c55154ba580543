//! Client/server: the baseline, with the same codec, tick, threshold and refresh as `hybrid`.

use super::Strategy;

/// A peer that has no links, and always reports.
pub(super) struct Client;

impl Strategy for Client {
    fn link_cap(&self, _asked: usize) -> usize {
        0
    }

    fn is_reporting(&self) -> bool {
        true
    }
}
