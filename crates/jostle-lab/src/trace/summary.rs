//! What was understood of a trace, for the user to check.

use std::fmt;
use std::ops::RangeInclusive;

use serde::Serialize;

use super::{Source, Trace, Visit, micros, seconds};

/// Median speeds of real crowds, from a queue to a motorway. Outside it, suspect the units.
const PLAUSIBLE_SPEED_MPS: RangeInclusive<f64> = 0.1..=40.0;

/// What was understood of a trace. It displays as a few aligned lines.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Summary {
    /// The format and the columns.
    #[serde(flatten)]
    pub source: Source,
    /// Distinct samples.
    pub samples: usize,
    /// Distinct ids.
    pub avatars: usize,
    /// The most avatars present at once, each visit's last sample included.
    pub peak: usize,
    /// Visits that can be run.
    pub visits: usize,
    /// Visits of one sample, which cannot.
    pub single_sample_visits: usize,
    /// Steps faster than the teleport speed.
    pub jumps: usize,
    /// The time of the first sample.
    pub start_s: f64,
    /// The time of the last sample.
    pub end_s: f64,
    /// Width and depth of the ground that the samples span.
    pub extent_m: [f64; 2],
    /// The most common time between one avatar's samples.
    pub interval_s: Option<f64>,
    /// Whether the clock keeps to that interval.
    pub regular: bool,
    /// The median speed of the steps in which an avatar moves.
    pub median_speed_mps: Option<f64>,
}

impl Trace {
    /// What was understood, for the user to check. Takes time linear in the samples.
    pub fn summary(&self) -> Summary {
        Summary::of(self)
    }
}

impl Summary {
    fn of(trace: &Trace) -> Self {
        let all = trace.all_visits();
        let (low, high) = trace.extent();
        let median_speed_mps = median_speed(all);
        let mut source = trace.source.clone();
        if let Some(speed) = median_speed_mps.filter(|speed| !PLAUSIBLE_SPEED_MPS.contains(speed)) {
            let pace = if speed > 1.0 { "fast" } else { "slow" };
            source.warnings.push(format!(
                "a median speed of {speed:.3} m/s is very {pace}; if the units are not metres \
                 and seconds, give --scale, or --columns with t_ms, t_days, or frame and --fps",
            ));
        }
        Self {
            source,
            samples: all.iter().map(|visit| visit.samples().len()).sum(),
            avatars: trace.avatars(),
            peak: peak(all),
            visits: trace.visits().len(),
            single_sample_visits: all.len() - trace.visits().len(),
            jumps: all.iter().map(Visit::jumps).sum(),
            start_s: trace.start(),
            end_s: trace.end(),
            extent_m: [high[0] - low[0], high[1] - low[1]],
            interval_s: trace.clock().interval,
            regular: trace.clock().regular,
            median_speed_mps,
        }
    }
}

fn peak(visits: &[Visit]) -> usize {
    let mut changes: Vec<(i64, isize)> = visits
        .iter()
        .flat_map(|visit| [(micros(visit.start()), 1), (micros(visit.end()) + 1, -1)])
        .collect();
    changes.sort_unstable();
    let present = changes.iter().scan(0, |present, change| {
        *present += change.1;
        Some(present.unsigned_abs())
    });
    present.max().unwrap_or(0)
}

/// Pauses are left out: in a world where most avatars stand still they would hide the units.
fn median_speed(visits: &[Visit]) -> Option<f64> {
    let steps = visits.iter().flat_map(|visit| visit.samples().windows(2));
    let mut speeds = Vec::with_capacity(visits.iter().map(|visit| visit.samples().len()).sum());
    speeds.extend(steps.map(|step| step[0].speed_to(&step[1])).filter(|&speed| speed > 0.0));
    let middle = speeds.len().checked_sub(1)? / 2;
    Some(*speeds.select_nth_unstable_by(middle, f64::total_cmp).1)
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [width, depth] = self.extent_m;
        let (start, end) = (self.start_s, self.end_s);
        let duration = seconds(micros(end) - micros(start));
        writeln!(f, "  format           {}", self.source.format)?;
        writeln!(f, "  columns          {}", self.source.columns)?;
        writeln!(f, "  samples          {}", self.samples)?;
        writeln!(f, "  avatars          {}, up to {} at once", self.avatars, self.peak)?;
        write!(f, "  visits           {}", self.visits)?;
        if self.single_sample_visits > 0 {
            write!(f, ", and {} of a single sample", self.single_sample_visits)?;
        }
        writeln!(f, "\n  jumps            {}", self.jumps)?;
        writeln!(f, "  duration         {duration} s, from {start} to {end}")?;
        writeln!(f, "  extent           {width:.1} x {depth:.1} m")?;
        match (self.interval_s, self.regular) {
            (Some(interval), true) => writeln!(f, "  sample interval  {interval} s, regular")?,
            (Some(interval), false) => writeln!(f, "  sample interval  {interval} s, irregular")?,
            (None, _) => writeln!(f, "  sample interval  none: no avatar has two samples")?,
        }
        match self.median_speed_mps {
            Some(speed) => write!(f, "  median speed     {speed:.2} m/s when moving")?,
            None => write!(f, "  median speed     0 m/s: nobody moves")?,
        }
        self.source.warnings.iter().try_for_each(|warning| write!(f, "\nwarning: {warning}"))
    }
}
