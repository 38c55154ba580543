//! Writes the native CSV.

use std::io::{self, Write};

use super::{Sample, Trace, micros};

impl Trace {
    /// Every sample with its avatar, by time and then by avatar.
    pub fn samples(&self) -> Vec<(usize, &Sample)> {
        let mut rows: Vec<_> = self
            .all_visits()
            .iter()
            .flat_map(|visit| {
                visit
                    .samples()
                    .iter()
                    .map(|sample| (visit.avatar(), sample))
            })
            .collect();
        rows.sort_by_cached_key(|&(avatar, sample)| (micros(sample.t), avatar));
        rows
    }

    /// Writes `t,id,x,y`, and `z` unless it is 0 throughout. Numbers read back exactly.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let (low, high) = self.extent();
        let axes = if low[2] == 0.0 && high[2] == 0.0 {
            2
        } else {
            3
        };
        let mut out = csv::Writer::from_writer(out);
        out.write_record(&["t", "id", "x", "y", "z"][..2 + axes])?;
        for (avatar, sample) in self.samples() {
            out.write_field(sample.t.to_string())?;
            out.write_field(self.name(avatar))?;
            out.write_record(sample.position[..axes].iter().map(f64::to_string))?;
        }
        out.flush()
    }
}
