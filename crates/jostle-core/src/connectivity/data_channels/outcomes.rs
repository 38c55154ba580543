//! Whether a peer's channels tend to open. A browser cannot look at its network in any other way.

/// With fewer failures than this among the last eight attempts, the other ends may be at fault.
const LEAST_FAILURES: u32 = 3;

/// The last eight attempts, a bit for each.
#[derive(Debug, Default)]
pub(super) struct Outcomes {
    opened: u8,
    failed: u8,
}

impl Outcomes {
    pub(super) fn note(&mut self, opened: bool) {
        self.opened = self.opened << 1 | u8::from(opened);
        self.failed = self.failed << 1 | u8::from(!opened);
    }

    pub(super) fn mostly_fail(&self) -> bool {
        let failures = self.failed.count_ones();
        failures >= LEAST_FAILURES && failures > self.opened.count_ones()
    }
}
