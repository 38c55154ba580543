//! What every peer saw, as CSV, so that anyone can score a run for themselves.

use std::io;
use std::time::Duration;

use super::observer::Observer;
use crate::run::Script;
use crate::spreadsheet::inert;

pub(super) struct ViewLog<'a>(csv::Writer<&'a mut dyn io::Write>);

impl<'a> ViewLog<'a> {
    pub(super) fn new(out: &'a mut dyn io::Write) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(["t", "observer", "id", "x", "y"])?;
        Ok(Self(writer))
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
            for &(avatar, point) in &observer.shown {
                self.0.serialize((
                    t,
                    &name,
                    inert(trace.name(avatar)),
                    rounded(point.x, 4),
                    rounded(point.y, 4),
                ))?;
            }
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}
