//! Ctrl-C and SIGTERM, for the commands that run until they are stopped.

use std::sync::mpsc::{self, Receiver};

use anyhow::Context;

/// From now on those signals do not end the process, but arrive on the returned channel.
pub fn watch() -> anyhow::Result<Receiver<()>> {
    let (interrupt, interrupted) = mpsc::sync_channel(1);
    // A full channel already holds the request to stop.
    ctrlc::set_handler(move || _ = interrupt.try_send(())).context("cannot watch for Ctrl-C")?;
    Ok(interrupted)
}
