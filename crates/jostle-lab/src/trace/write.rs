//! Writes the native CSV.

use std::io::{self, Write};

use super::{Sample, Trace, micros, seconds};
use crate::spreadsheet::inert;

impl Trace {
    /// Every sample with its avatar, by time and then by avatar.
    pub fn samples(&self) -> Vec<(usize, &Sample)> {
        let mut rows: Vec<_> = self
            .all_visits()
            .iter()
            .flat_map(|visit| visit.samples().iter().map(|sample| (visit.avatar(), sample)))
            .collect();
        rows.sort_by_cached_key(|&(avatar, sample)| (micros(sample.t), avatar));
        rows
    }

    /// The `--max-gap` with which the written CSV keeps its visits whole, if it needs one.
    pub fn max_gap_needed(&self) -> Option<f64> {
        let steps = self.visits().iter().flat_map(|visit| visit.samples().windows(2));
        let longest = steps.map(|step| micros(step[1].t) - micros(step[0].t)).max()?;
        (longest > micros(self.clock().max_gap()?)).then(|| seconds(longest))
    }

    /// Writes `t,id,x,y`, and `z` unless it is 0 throughout. Numbers and ids read back exactly.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let axes = if self.has_heights() { 3 } else { 2 };
        self.write_rows(csv::Writer::from_writer(out), axes).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => io::Error::other(error),
        })
    }

    pub(super) fn has_heights(&self) -> bool {
        let (low, high) = self.extent();
        low[2] != 0.0 || high[2] != 0.0
    }

    fn write_rows(&self, mut out: csv::Writer<impl Write>, axes: usize) -> csv::Result<()> {
        out.write_record(&["t", "id", "x", "y", "z"][..2 + axes])?;
        for (avatar, sample) in self.samples() {
            out.write_field(sample.t.to_string())?;
            out.write_field(inert(self.name(avatar)).as_bytes())?;
            out.write_record(sample.position[..axes].iter().map(f64::to_string))?;
        }
        Ok(out.flush()?)
    }
}
