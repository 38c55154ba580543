//! Gathers samples in any order, and cuts them into visits.

use std::collections::{BTreeMap, HashMap};

use super::error::quoted;
use super::limits::{Bounds, MAX_ID_BYTES, MAX_ROWS, too_many_rows};
use super::{Clock, ReadOptions, Sample, Source, Trace, TraceError, Visit, micros, seconds};

/// A sample, and the line to blame for it.
struct Row {
    sample: Sample,
    line: u64,
}

/// Where every reader puts its samples, so that all formats share one set of rules and limits.
pub(super) struct Collector {
    tracks: HashMap<String, Vec<Row>>,
    rows: usize,
    bounds: Bounds,
    /// Units of length in a metre.
    per_metre: f64,
}

impl Collector {
    /// `scale` is the metres in a unit of length, if that is not 1.
    pub fn scaled(scale: Option<f64>) -> Self {
        let per_metre = scale.map_or(1.0, f64::recip);
        Self {
            tracks: HashMap::new(),
            rows: 0,
            bounds: Bounds::default(),
            per_metre,
        }
    }

    pub fn push(&mut self, line: u64, id: &str, mut sample: Sample) -> Result<(), TraceError> {
        self.rows += 1;
        if self.rows > MAX_ROWS {
            return Err(too_many_rows(line));
        }
        // Adding zero turns -0 into 0, so that equal positions have equal bits.
        sample.position = sample.position.map(|value| value / self.per_metre + 0.0);
        self.bounds
            .admit(&sample)
            .map_err(|cause| TraceError::at(line, cause))?;
        sample.t = seconds(micros(sample.t));

        let row = Row { sample, line };
        if let Some(track) = self.tracks.get_mut(id) {
            track.push(row);
        } else if id.is_empty() {
            return Err(TraceError::at(line, "id is empty"));
        } else if id.len() > MAX_ID_BYTES {
            let cause = format!(
                "id {} is past the limit of {MAX_ID_BYTES} bytes",
                quoted(id)
            );
            return Err(TraceError::at(line, cause));
        } else {
            self.tracks.insert(id.to_owned(), vec![row]);
        }
        Ok(())
    }

    /// Counts time from the earliest sample.
    pub fn start_at_zero(&mut self) {
        let origin = micros(self.bounds.start);
        let rows = self
            .tracks
            .values_mut()
            .flatten()
            .map(|row| &mut row.sample.t);
        for t in rows.chain([&mut self.bounds.start, &mut self.bounds.end]) {
            *t = seconds(micros(*t) - origin);
        }
    }

    /// Where every id is a whole number, renames those that were written as floats: `7.0` to `7`.
    /// If that would merge two avatars, it renames none, and gives a warning instead.
    pub fn shorten_float_ids(&mut self) -> Option<String> {
        let mut renamed = BTreeMap::new();
        let mut ids: Vec<&String> = self.tracks.keys().collect();
        ids.sort_unstable();
        for id in ids {
            if let Some(other) = renamed.insert(whole_number(id)?, id.clone()) {
                return Some(format!(
                    "the ids {other:?} and {id:?} are read as two avatars"
                ));
            }
        }
        let tracks = renamed
            .into_iter()
            .filter_map(|(new, old)| Some((new, self.tracks.remove(&old)?)));
        self.tracks = tracks.collect();
        None
    }

    pub fn finish(self, mut source: Source, options: &ReadOptions) -> Result<Trace, TraceError> {
        if self.tracks.is_empty() {
            return Err(TraceError::no_samples());
        }
        let mut tracks: Vec<_> = self.tracks.into_iter().collect();
        // Shorter names first puts 2 before 10.
        tracks.sort_unstable_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
        for (name, rows) in &mut tracks {
            put_in_order(name, rows)?;
        }

        let step = |a: &Row, b: &Row| micros(b.sample.t) - micros(a.sample.t);
        let pairs = tracks.iter().flat_map(|(_, rows)| rows.windows(2));
        let clock = Clock::from_steps(pairs.map(|pair| step(&pair[0], &pair[1])));
        let max_gap = options.max_gap.or(clock.max_gap()).map_or(i64::MAX, micros);

        let mut names = Vec::with_capacity(tracks.len());
        let mut visits = Vec::new();
        for (avatar, (name, rows)) in tracks.into_iter().enumerate() {
            names.push(name);
            for stay in rows.chunk_by(|a, b| step(a, b) <= max_gap) {
                let samples = stay.iter().map(|row| row.sample).collect();
                visits.push(Visit::new(avatar, samples, options.teleport_speed));
            }
        }
        let single = |visit: &Visit| visit.samples().len() == 1;
        visits.sort_by_cached_key(|visit| (single(visit), micros(visit.start()), visit.avatar()));
        let runnable = visits.partition_point(|visit| !single(visit));

        if let Some(scale) = options.scale {
            source.columns += &format!("; a unit of length is {scale} m");
        }
        let mut bounds = self.bounds;
        bounds.start = seconds(micros(bounds.start));
        bounds.end = seconds(micros(bounds.end));
        Ok(Trace {
            source,
            names,
            visits,
            runnable,
            clock,
            bounds,
        })
    }
}

fn whole_number(id: &str) -> Option<String> {
    /// Above this, an `f64` no longer holds every whole number.
    const EXACT: f64 = (1_u64 << 53) as f64;
    if id.parse::<i64>().is_ok() {
        return Some(id.to_owned());
    }
    let value: f64 = id.replacen(',', ".", 1).parse().ok()?;
    (id.contains(['.', ',']) && value.fract() == 0.0 && value.abs() < EXACT)
        .then(|| value.to_string())
}

/// Sorts one avatar's rows by time. A repeated row is dropped; a contradiction is an error.
fn put_in_order(name: &str, rows: &mut Vec<Row>) -> Result<(), TraceError> {
    rows.sort_by(|a, b| a.sample.t.total_cmp(&b.sample.t));
    rows.dedup_by(|later, earlier| later.sample == earlier.sample);
    match rows
        .windows(2)
        .find(|pair| pair[0].sample.t == pair[1].sample.t)
    {
        None => Ok(()),
        Some(pair) => Err(TraceError::at(
            pair[1].line,
            format!(
                "{} has two positions at t = {}; the other is on line {}",
                quoted(name),
                pair[1].sample.t,
                pair[0].line,
            ),
        )),
    }
}
