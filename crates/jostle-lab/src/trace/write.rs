//! Writes the native CSV.

use std::io::{self, Write};

use super::{OptionalColumns, Trace, Visit, micros, seconds};
use crate::spreadsheet::inert;

impl Trace {
    /// The `--max-gap` with which the written CSV keeps its visits whole, if it needs one.
    pub fn max_gap_needed(&self) -> Option<f64> {
        let steps = self.visits().iter().flat_map(|visit| visit.samples().windows(2));
        let longest = steps.map(|step| micros(step[1].t) - micros(step[0].t)).max()?;
        (longest > micros(self.clock().max_gap()?)).then(|| seconds(longest))
    }

    /// Writes `t,id,x,y` and the optional columns that it has. Numbers and text read back exactly.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        self.write_rows(csv::Writer::from_writer(out)).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => io::Error::other(error),
        })
    }

    fn write_rows(&self, mut out: csv::Writer<impl Write>) -> csv::Result<()> {
        let OptionalColumns { z, yaw, pitch, state } = self.optional;
        out.write_record(self.optional.header())?;
        for (visit, sample) in self.rows() {
            let pose = visit.sampled_pose(sample);
            let [x, y, height] = pose.position;
            out.write_field(visit.samples()[sample].t.to_string())?;
            out.write_field(inert(self.name(visit.avatar())).as_bytes())?;
            let numbers = [(x, true), (y, true), (height, z), (pose.yaw, yaw), (pose.pitch, pitch)];
            for (number, _) in numbers.into_iter().filter(|&(_, has)| has) {
                out.write_field(number.to_string())?;
            }
            out.write_record(state.then(|| inert(pose.state)).iter().map(|text| text.as_bytes()))?;
        }
        Ok(out.flush()?)
    }

    /// Every sample, as its visit and its index there, by time and then by avatar.
    fn rows(&self) -> Vec<(&Visit, usize)> {
        let visits = self.all_visits().iter();
        let mut rows: Vec<_> = visits
            .flat_map(|visit| (0..visit.samples().len()).map(move |sample| (visit, sample)))
            .collect();
        rows.sort_by_cached_key(|&(visit, sample)| {
            (micros(visit.samples()[sample].t), visit.avatar())
        });
        rows
    }
}
