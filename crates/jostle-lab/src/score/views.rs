//! What every peer saw, as CSV, so that anyone can score a run for themselves.

use std::io;
use std::time::Duration;

use super::observer::Observer;
use crate::run::Script;
use crate::spreadsheet::inert;
use crate::trace::{OptionalColumns, yaw_of};

pub(super) struct ViewLog<'a> {
    writer: csv::Writer<&'a mut dyn io::Write>,
    optional: OptionalColumns,
}

impl<'a> ViewLog<'a> {
    pub(super) fn new(script: &Script, out: &'a mut dyn io::Write) -> io::Result<Self> {
        let optional = OptionalColumns { pitch: false, ..script.trace().optional_columns() };
        let mut writer = csv::Writer::from_writer(out);
        // The trace's own columns, with the observer after the time.
        writer.write_record(["t", "observer"].into_iter().chain(optional.header().skip(1)))?;
        Ok(Self { writer, optional })
    }

    pub(super) fn write(
        &mut self,
        script: &Script,
        at: Duration,
        observers: &[Observer],
    ) -> io::Result<()> {
        let rounded =
            |value: f64, places: i32| (value * 10f64.powi(places)).round() / 10f64.powi(places);
        let (trace, t) = (script.trace(), rounded(script.trace_time(at), 6));
        for observer in observers {
            let name = inert(trace.name(script.avatar(observer.visit)));
            for shown in &observer.logged.shown {
                let [x, y, z] = shown.position.map(|metres| rounded(metres, 4));
                let yaw = rounded(yaw_of(shown.rotation), 4) + 0.0;
                let state = String::from_utf8_lossy(observer.logged.state(shown));
                // A slice of one is a cell, and an empty slice is none.
                self.writer.serialize((
                    (t, &name, inert(trace.name(shown.avatar)), x, y),
                    self.optional.z.then_some(z).as_slice(),
                    self.optional.yaw.then_some(yaw).as_slice(),
                    self.optional.state.then(|| inert(&state)).as_slice(),
                ))?;
            }
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
