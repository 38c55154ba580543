//! Walks through a trace one timestamp at a time.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{AnalysisError, Settings};
use crate::trace::limits::MAX_ROWS;
use crate::trace::{Sample, Trace, Visit, micros, seconds};

/// Avatars share a clock if, at the trace's timestamps, this share of those online has a sample.
/// Two avatars on clocks of their own reach about a half.
const SHARED_CLOCK: f64 = 0.75;
/// Enough work to be worth waking the other cores for, and little enough to stay in their caches.
const BATCH_SAMPLES: usize = 1 << 14;

/// Everyone who is online at one timestamp.
pub(super) struct Frame {
    pub t: f64,
    /// Indices for [`Frames::visit`].
    pub visits: Vec<usize>,
    pub points: Vec<[f64; 2]>,
}

/// The timestamps that an analysis looks at.
pub(super) struct Frames<'a> {
    /// Those that overlap the range, by start.
    visits: Vec<&'a Visit>,
    origin: i64,
    from: i64,
    to: i64,
    /// The step at which the trace is sampled anew, if its avatars share no clock.
    resampling: Option<i64>,
    /// How long one sample counts for, in seconds.
    pub interval: f64,
}

/// A visit under way, and the samples that it has left.
struct Cursor<'a> {
    visit: usize,
    end: f64,
    rest: &'a [Sample],
}

impl<'a> Frames<'a> {
    pub fn new(trace: &'a Trace, settings: &Settings) -> Result<Self, AnalysisError> {
        let origin = micros(trace.start());
        let from = settings.from.map_or(origin, micros).max(origin);
        let to = settings.to.map_or(i64::MAX, micros).min(micros(trace.end()));
        let mut visits: Vec<_> = trace.all_visits().iter().collect();
        visits.sort_by_cached_key(|visit| micros(visit.start()));

        let resampling = (!shares_a_clock(&visits)).then(|| micros(settings.interval));
        let interval =
            resampling.map(seconds).or(trace.clock().interval).unwrap_or(settings.interval);
        let overlap = |visit: &Visit| {
            micros(visit.end()).min(to).saturating_sub(micros(visit.start()).max(from))
        };
        visits.retain(|visit| overlap(visit) >= 0);
        if let Some(step) = resampling {
            let samples: f64 = visits.iter().map(|visit| (overlap(visit) / step) as f64).sum();
            if samples > MAX_ROWS as f64 {
                return Err(AnalysisError::TooManySamples(samples));
            }
        }
        Ok(Self { visits, origin, from, to, resampling, interval })
    }

    pub fn resampled(&self) -> bool {
        self.resampling.is_some()
    }

    pub fn visits(&self) -> usize {
        self.visits.len()
    }

    pub fn visit(&self, index: usize) -> &Visit {
        self.visits[index]
    }

    /// Calls `work` on each timestamp with someone online, on all cores, and hands the results to
    /// `take` in time order.
    pub fn process<T: Send>(
        &self,
        work: impl Fn(&Frame) -> T + Sync,
        mut take: impl FnMut(&Frame, T),
    ) {
        let mut frames = self.iter();
        let mut next_batch = || {
            let (mut batch, mut samples) = (Vec::new(), 0);
            while samples < BATCH_SAMPLES
                && let Some(frame) = frames.next()
            {
                samples += frame.points.len();
                batch.push(frame);
            }
            batch
        };
        let (mut waiting, mut done) = (next_batch(), Vec::new());
        while !(waiting.is_empty() && done.is_empty()) {
            let (batch, ready) = (std::mem::take(&mut waiting), std::mem::take(&mut done));
            // While the pool works on one batch, this thread hands on the last and gathers the next.
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| {
                    done = batch.into_par_iter().map(|frame| (work(&frame), frame)).collect();
                });
                ready.into_iter().for_each(|(result, frame)| take(&frame, result));
                waiting = next_batch();
            });
        }
    }

    /// The timestamps with someone online, in time linear in the samples.
    fn iter(&self) -> impl Iterator<Item = Frame> {
        let mut online: Vec<Cursor> = Vec::new();
        let (mut waiting, mut earliest) = (0, self.from);
        let frames = std::iter::from_fn(move || {
            let now = self.next_time(&online, waiting, earliest).filter(|&t| t <= self.to)?;
            while let Some(visit) = self.visits.get(waiting).filter(|v| micros(v.start()) <= now) {
                let sample = visit.samples().partition_point(|sample| micros(sample.t) < now);
                online.push(Cursor {
                    visit: waiting,
                    end: visit.end(),
                    rest: &visit.samples()[sample..],
                });
                waiting += 1;
            }
            let (visits, points) =
                (Vec::with_capacity(online.len()), Vec::with_capacity(online.len()));
            let mut frame = Frame { t: seconds(now), visits, points };
            online.retain_mut(|cursor| {
                if let Some([x, y, _]) = self.advance(cursor, frame.t) {
                    frame.visits.push(cursor.visit);
                    frame.points.push([x, y]);
                }
                cursor.end > frame.t
            });
            earliest = now + 1;
            Some(frame)
        });
        frames.filter(|frame| !frame.points.is_empty()).fuse()
    }

    fn next_time(&self, online: &[Cursor], waiting: usize, earliest: i64) -> Option<i64> {
        let login = self.visits.get(waiting).map(|visit| micros(visit.start()).max(earliest));
        let Some(step) = self.resampling else {
            let next = online.iter().map(|cursor| cursor.rest[0].t).reduce(f64::min);
            return next.map(micros).into_iter().chain(login).min();
        };
        let since = (if online.is_empty() { login? } else { earliest }) - self.origin;
        Some(self.origin + (since + step - 1) / step * step)
    }

    /// The visit's position at `t`, if it has one there.
    fn advance(&self, cursor: &mut Cursor, t: f64) -> Option<[f64; 3]> {
        if self.resampled() {
            return (t <= cursor.end).then(|| self.visits[cursor.visit].position(t));
        }
        let (sample, rest) = cursor.rest.split_first().filter(|(sample, _)| sample.t == t)?;
        cursor.rest = rest;
        Some(sample.position)
    }
}

fn shares_a_clock(visits: &[&Visit]) -> bool {
    let note = |mut times: FxHashSet<i64>, visit: &&Visit| {
        times.extend(visit.samples().iter().map(|sample| micros(sample.t)));
        times
    };
    let mut times: Vec<i64> =
        visits.par_iter().fold(FxHashSet::default, note).flatten_iter().collect();
    times.par_sort_unstable();
    times.dedup();
    let sampled: usize = visits.iter().map(|visit| visit.samples().len()).sum();
    let before = |t: i64| times.partition_point(|&time| time < t);
    let spanned = |visit: &&Visit| before(micros(visit.end())) - before(micros(visit.start())) + 1;
    sampled as f64 >= SHARED_CLOCK * visits.par_iter().map(spanned).sum::<usize>() as f64
}
