//! Gathers samples in any order, and cuts them into visits.

use rayon::prelude::*;

use super::error::quoted;
use super::ids::Ids;
use super::limits::{Bounds, MAX_ROWS, too_many_rows};
use super::pose::Posture;
use super::{
    Clock, OptionalColumns, ReadOptions, Sample, Source, Trace, TraceError, TracePose, Visit,
    micros, seconds,
};

/// One avatar's samples as they came, and the line to blame for each. The limits keep that in 32 bits.
#[derive(Default)]
struct Track {
    samples: Vec<Sample>,
    /// One for each sample, or none at all.
    postures: Vec<Posture>,
    lines: Vec<u32>,
}

/// Where every reader puts its samples, so that all formats share one set of rules and limits.
pub(super) struct Collector {
    pub ids: Ids,
    /// The optional columns that the reader has found.
    pub optional: OptionalColumns,
    /// By the number of the id.
    tracks: Vec<Track>,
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
            ids: Ids::default(),
            optional: OptionalColumns::default(),
            tracks: Vec::new(),
            rows: 0,
            bounds: Bounds::default(),
            per_metre,
        }
    }

    /// Takes a position alone. A reader calls either this or [`push_pose`](Self::push_pose).
    pub fn push(&mut self, line: u64, id: &str, sample: Sample) -> Result<(), TraceError> {
        self.add(line, id, sample).map(drop)
    }

    /// Takes a whole pose, whose angles and state the reader has checked.
    pub fn push_pose(
        &mut self,
        line: u64,
        id: &str,
        t: f64,
        pose: TracePose,
    ) -> Result<(), TraceError> {
        let track = self.add(line, id, Sample { t, position: pose.position })?;
        track.postures.push(Posture::of(&pose, track.postures.last()));
        Ok(())
    }

    /// The optional columns so far. A format with no columns has `z` if any height is not 0.
    pub fn optional_columns(&self) -> OptionalColumns {
        let z = self.optional.z || self.bounds.low[2] < 0.0 || self.bounds.high[2] > 0.0;
        OptionalColumns { z, ..self.optional }
    }

    fn add(&mut self, line: u64, id: &str, mut sample: Sample) -> Result<&mut Track, TraceError> {
        if self.rows == MAX_ROWS {
            return Err(too_many_rows(line));
        }
        // Adding zero turns -0 into 0, so that equal positions have equal bits.
        sample.position.iter_mut().for_each(|value| *value = *value / self.per_metre + 0.0);
        self.bounds.admit(&sample).map_err(|cause| TraceError::at(line, cause))?;
        sample.t = seconds(micros(sample.t));
        let id = self.ids.number(id).map_err(|cause| TraceError::at(line, cause))?;
        if id as usize == self.tracks.len() {
            self.tracks.push(Track::default());
        }
        let track = &mut self.tracks[id as usize];
        track.samples.push(sample);
        track.lines.push(line as u32);
        self.rows += 1;
        Ok(track)
    }

    /// Counts time from the earliest sample.
    pub fn start_at_zero(&mut self) {
        let origin = micros(self.bounds.start);
        let samples = self.tracks.iter_mut().flat_map(|track| &mut track.samples);
        let times = samples.map(|sample| &mut sample.t);
        for t in times.chain([&mut self.bounds.start, &mut self.bounds.end]) {
            *t = seconds(micros(*t) - origin);
        }
    }

    pub fn finish(self, mut source: Source, options: &ReadOptions) -> Result<Trace, TraceError> {
        let optional = self.optional_columns();
        let Self { ids, tracks, mut bounds, .. } = self;
        if tracks.is_empty() {
            return Err(TraceError::no_samples());
        }
        let ordered = |(name, track): (String, Track)| track.in_order(&name).map(|all| (name, all));
        let mut tracks: Vec<_> =
            ids.into_names().into_iter().zip(tracks).map(ordered).collect::<Result<_, _>>()?;
        // Shorter names first puts 2 before 10.
        tracks.sort_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));

        let step = |a: &Sample, b: &Sample| micros(b.t) - micros(a.t);
        let pairs = tracks.iter().flat_map(|(_, (samples, _))| samples.windows(2));
        let clock = Clock::from_steps(pairs.map(|pair| step(&pair[0], &pair[1])));
        let max_gap = options.max_gap.or(clock.max_gap()).map_or(i64::MAX, micros);

        let (names, tracks): (Vec<_>, Vec<_>) = tracks.into_iter().unzip();
        let cut = |(avatar, (samples, postures)): (usize, (Vec<Sample>, Vec<Posture>))| {
            let mut postures = postures.into_iter();
            let stays = samples.chunk_by(|a, b| step(a, b) <= max_gap);
            let visit = |stay: &[Sample]| {
                let postures = postures.by_ref().take(stay.len()).collect();
                Visit::new(avatar, stay.to_vec(), postures, options.teleport_speed)
            };
            stays.map(visit).collect::<Vec<_>>()
        };
        let mut visits: Vec<Visit> =
            tracks.into_par_iter().enumerate().flat_map_iter(cut).collect();
        let single = |visit: &Visit| visit.samples().len() == 1;
        visits.sort_by_cached_key(|visit| (single(visit), micros(visit.start()), visit.avatar()));
        let runnable = visits.partition_point(|visit| !single(visit));

        if let Some(scale) = options.scale {
            source.columns += &format!("; a unit of length is {scale} m");
        }
        bounds.start = seconds(micros(bounds.start));
        bounds.end = seconds(micros(bounds.end));
        Ok(Trace { source, names, visits, runnable, clock, bounds, optional })
    }
}

impl Track {
    /// Puts the samples in time order. A repeated row is dropped; a contradiction is an error.
    fn in_order(self, name: &str) -> Result<(Vec<Sample>, Vec<Posture>), TraceError> {
        let Self { samples, postures, lines } = self;
        if samples.is_sorted_by(|a, b| a.t < b.t) {
            return Ok((samples, postures));
        }
        let mut order: Vec<usize> = (0..samples.len()).collect();
        order.sort_by(|&a, &b| samples[a].t.total_cmp(&samples[b].t));
        order.dedup_by_key(|&mut row| (samples[row], postures.get(row)));
        if let Some(&[a, b]) =
            order.windows(2).find(|pair| samples[pair[0]].t == samples[pair[1]].t)
        {
            let what = if samples[a] == samples[b] { "facings or states" } else { "positions" };
            let (name, t, other) = (quoted(name), samples[a].t, lines[a]);
            let cause = format!("{name} has two {what} at t = {t}; the other is on line {other}");
            return Err(TraceError::at(lines[b].into(), cause));
        }
        Ok((
            order.iter().map(|&row| samples[row]).collect(),
            order.iter().filter_map(|&row| postures.get(row).cloned()).collect(),
        ))
    }
}
