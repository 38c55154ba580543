//! Client/server: the baseline, with the same replication as every other scheme.

use super::strategy::{Actions, SchemeEvent, Strategy};
use crate::connectivity::{Parts, Served, Standing};

/// A peer that has no links, and always reports.
pub(super) struct Client;

impl Strategy for Client {
    fn link_cap(&self, _asked: usize) -> usize {
        0
    }

    fn is_reporting(&self) -> bool {
        true
    }

    fn standing(&self, _: &Parts) -> Standing {
        Standing::Served(Served::ByScheme)
    }

    fn handle(&mut self, _: &Parts, _: SchemeEvent, _: &mut Actions) {}
}
