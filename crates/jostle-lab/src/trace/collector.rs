//! Gathers samples in any order, and cuts them into visits.

use super::error::quoted;
use super::ids::Ids;
use super::limits::{Bounds, MAX_ROWS, too_many_rows};
use super::{Clock, ReadOptions, Sample, Source, Trace, TraceError, Visit, micros, seconds};

/// A sample, whose it is, and the line to blame for it. The limits keep both numbers in 32 bits.
struct Row {
    sample: Sample,
    id: u32,
    line: u32,
}

/// Where every reader puts its samples, so that all formats share one set of rules and limits.
pub(super) struct Collector {
    pub ids: Ids,
    rows: Vec<Row>,
    bounds: Bounds,
    /// Units of length in a metre.
    per_metre: f64,
}

impl Collector {
    /// `scale` is the metres in a unit of length, if that is not 1.
    pub fn scaled(scale: Option<f64>) -> Self {
        let per_metre = scale.map_or(1.0, f64::recip);
        Self { ids: Ids::default(), rows: Vec::new(), bounds: Bounds::default(), per_metre }
    }

    pub fn push(&mut self, line: u64, id: &str, mut sample: Sample) -> Result<(), TraceError> {
        if self.rows.len() == MAX_ROWS {
            return Err(too_many_rows(line));
        }
        // Adding zero turns -0 into 0, so that equal positions have equal bits.
        sample.position = sample.position.map(|value| value / self.per_metre + 0.0);
        self.bounds.admit(&sample).map_err(|cause| TraceError::at(line, cause))?;
        sample.t = seconds(micros(sample.t));
        let id = self.ids.number(id).map_err(|cause| TraceError::at(line, cause))?;
        self.rows.push(Row { sample, id, line: line as u32 });
        Ok(())
    }

    /// Counts time from the earliest sample.
    pub fn start_at_zero(&mut self) {
        let origin = micros(self.bounds.start);
        let times = self.rows.iter_mut().map(|row| &mut row.sample.t);
        for t in times.chain([&mut self.bounds.start, &mut self.bounds.end]) {
            *t = seconds(micros(*t) - origin);
        }
    }

    pub fn finish(self, mut source: Source, options: &ReadOptions) -> Result<Trace, TraceError> {
        let Self { ids, rows, mut bounds, .. } = self;
        if rows.is_empty() {
            return Err(TraceError::no_samples());
        }
        let mut tracks = tracks(ids.into_names(), rows)?;
        // Shorter names first puts 2 before 10.
        tracks.sort_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));

        let step = |a: &Sample, b: &Sample| micros(b.t) - micros(a.t);
        let pairs = tracks.iter().flat_map(|(_, samples)| samples.windows(2));
        let clock = Clock::from_steps(pairs.map(|pair| step(&pair[0], &pair[1])));
        let max_gap = options.max_gap.or(clock.max_gap()).map_or(i64::MAX, micros);

        let mut names = Vec::with_capacity(tracks.len());
        let mut visits = Vec::new();
        for (avatar, (name, samples)) in tracks.into_iter().enumerate() {
            names.push(name);
            let stays = samples.chunk_by(|a, b| step(a, b) <= max_gap);
            visits.extend(
                stays.map(|stay| Visit::new(avatar, stay.to_vec(), options.teleport_speed)),
            );
        }
        let single = |visit: &Visit| visit.samples().len() == 1;
        visits.sort_by_cached_key(|visit| (single(visit), micros(visit.start()), visit.avatar()));
        let runnable = visits.partition_point(|visit| !single(visit));

        if let Some(scale) = options.scale {
            source.columns += &format!("; a unit of length is {scale} m");
        }
        bounds.start = seconds(micros(bounds.start));
        bounds.end = seconds(micros(bounds.end));
        Ok(Trace { source, names, visits, runnable, clock, bounds })
    }
}

/// Each avatar's samples in time order. A repeated row is dropped; a contradiction is an error.
fn tracks(names: Vec<String>, rows: Vec<Row>) -> Result<Vec<(String, Vec<Sample>)>, TraceError> {
    let mut lengths = vec![0; names.len()];
    rows.iter().for_each(|row| lengths[row.id as usize] += 1);
    let mut tracks: Vec<Vec<Sample>> = lengths.into_iter().map(Vec::with_capacity).collect();
    rows.iter().for_each(|row| tracks[row.id as usize].push(row.sample));

    for (id, track) in tracks.iter_mut().enumerate() {
        track.sort_by(|a, b| a.t.total_cmp(&b.t));
        track.dedup();
        if let Some(pair) = track.windows(2).find(|pair| pair[0].t == pair[1].t) {
            let line = |sample: Sample| {
                let row = rows.iter().find(|row| row.id as usize == id && row.sample == sample);
                row.map_or(0, |row| u64::from(row.line))
            };
            let (name, t, other) = (quoted(&names[id]), pair[0].t, line(pair[0]));
            let cause =
                format!("{name} has two positions at t = {t}; the other is on line {other}");
            return Err(TraceError::at(line(pair[1]), cause));
        }
    }
    Ok(names.into_iter().zip(tracks).collect())
}
