//! Adds up the observers' verdicts.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;

use super::observer::Observer;
use super::{Cause, Histogram, PoseScore};
use crate::run::Script;

/// How right the views of a run were.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Score {
    /// Distinct ids run.
    pub avatars: usize,
    /// Observer samples scored.
    pub samples: u64,
    /// The mean over samples.
    pub inconsistency_mean: f64,
    /// The parts of that mean.
    pub inconsistency_by_cause: BTreeMap<&'static str, f64>,
    /// The share of samples with nothing wrong.
    pub perfect_share: f64,
    /// The 90th percentile episode.
    pub episode_p90_s: f64,
    /// The longest blind spell.
    pub blind_max_s: f64,
    /// How many blind spells began with the avatar vanishing from the view.
    pub blinks: u64,
    /// The longest ghost.
    pub ghost_max_s: f64,
    /// The longest run of one avatar being wrong to one observer.
    pub wrong_max_s: f64,
    /// Which run that was.
    pub wrong_max: Option<Worst>,
    /// The share of samples in which the peer was reporting.
    pub reporting_share: f64,
    /// The share in which it carried for another.
    pub carrier_share: f64,
    /// The share in which its view came from the backbone.
    pub served_share: f64,
    /// How well whole poses were shown.
    #[serde(flatten, skip_serializing_if = "PoseScore::is_unscored")]
    pub poses: PoseScore,
    /// What the plots are drawn from.
    #[serde(skip)]
    pub detail: Detail,
}

/// The longest that one avatar was wrong to one observer.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Worst {
    /// The observer's id in the trace.
    pub observer: String,
    /// The other's.
    pub id: String,
    /// The last instant at which it was wrong, in the trace's time.
    pub until: f64,
    /// Why it was wrong then.
    pub cause: &'static str,
}

/// A run's distributions, and its course.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Detail {
    /// Every scored instant.
    pub moments: Vec<Moment>,
    /// The samples' inconsistency, in thousandths, rounded up.
    pub inconsistency: Histogram,
    /// The episodes' lengths, in milliseconds.
    pub episodes: Histogram,
    /// For how much of each visit its view was inconsistent, in thousandths, rounded up.
    pub inconsistent_time: Histogram,
}

/// One scored instant.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    /// In the trace's time.
    pub t: f64,
    /// How many were online.
    pub online: usize,
    /// How many of them were reporting.
    pub reporting: usize,
    /// How many of them had something wrong.
    pub inconsistent: usize,
    /// Their mean inconsistency.
    pub inconsistency: f64,
    /// The longest that anyone had then been wrong to anyone, in seconds.
    pub wrong_s: f64,
}

#[derive(Debug, Default)]
pub(super) struct Tally {
    sample_ms: u64,
    by_cause: [f64; Cause::ALL.len()],
    blind_max: u64,
    blinks: u64,
    carrying: u64,
    served: u64,
    ghost_max: u64,
    wrong_max: u64,
    worst: Option<Worst>,
    detail: Detail,
}

impl Tally {
    pub(super) fn new(script: &Script) -> Self {
        Self { sample_ms: script.settings().sample_ms.into(), ..Self::default() }
    }

    pub(super) fn add(&mut self, script: &Script, at: Duration, observers: &mut [Observer]) {
        let is_scored = |observer: &Observer| !observer.part.is_exempt;
        let (t, online) = (
            script.trace_time(at),
            observers.iter().filter(|observer| is_scored(observer)).count(),
        );
        let mut moment =
            Moment { t, online, reporting: 0, inconsistent: 0, inconsistency: 0.0, wrong_s: 0.0 };
        for observer in observers.iter_mut().filter(|observer| is_scored(observer)) {
            let relevant = observer.relevant.max(1);
            for spell in &observer.spells {
                self.by_cause[spell.cause as usize] += 1.0 / relevant as f64;
                self.blind_max = self.blind_max.max(spell.blind);
                self.blinks += u64::from(observer.is_blink(spell));
                self.ghost_max = self.ghost_max.max(spell.ghost);
                moment.wrong_s = moment.wrong_s.max(self.seconds(spell.wrong));
                if spell.wrong > self.wrong_max {
                    let name = |avatar: usize| script.trace().name(avatar).to_owned();
                    let (observer, id) = (name(script.avatar(observer.visit)), name(spell.avatar));
                    let cause = Cause::ALL[spell.cause as usize].1;
                    (self.wrong_max, self.worst) =
                        (spell.wrong, Some(Worst { observer, id, until: t, cause }));
                }
            }
            let wrong = observer.spells.len();
            self.detail.inconsistency.add((1000 * wrong).div_ceil(relevant) as u64);
            moment.inconsistency += wrong as f64 / relevant as f64 / online as f64;
            moment.reporting += usize::from(observer.part.reports);
            self.carrying += u64::from(observer.part.carries);
            self.served += u64::from(observer.part.is_served);
            moment.inconsistent += usize::from(wrong > 0);
            observer.samples = (observer.samples.0 + 1, observer.samples.1 + u64::from(wrong > 0));
            match wrong {
                0 => self.end_episode(observer),
                _ => observer.episode += 1,
            }
        }
        self.detail.moments.push(moment);
    }

    /// The observer's visit is over, or the run is.
    pub(super) fn retire(&mut self, observer: &mut Observer) {
        self.end_episode(observer);
        if let (samples @ 1.., inconsistent) = observer.samples {
            self.detail.inconsistent_time.add((1000 * inconsistent).div_ceil(samples));
        }
    }

    fn end_episode(&mut self, observer: &mut Observer) {
        if observer.episode > 0 {
            self.detail.episodes.add(std::mem::take(&mut observer.episode) * self.sample_ms);
        }
    }

    fn seconds(&self, samples: u64) -> f64 {
        (samples * self.sample_ms) as f64 / 1000.0
    }

    pub(super) fn finish(self, script: &Script, poses: PoseScore) -> Score {
        let samples = self.detail.inconsistency.count();
        let share = |part: f64| part / samples.max(1) as f64;
        let total = |count: fn(&Moment) -> usize| {
            self.detail.moments.iter().map(count).sum::<usize>() as f64
        };
        let avatars: BTreeSet<usize> =
            (0..script.visits()).map(|visit| script.avatar(visit)).collect();
        Score {
            avatars: avatars.len(),
            samples,
            inconsistency_mean: share(self.by_cause.iter().sum()),
            inconsistency_by_cause: Cause::ALL
                .iter()
                .map(|&(cause, name)| (name, share(self.by_cause[cause as usize])))
                .collect(),
            perfect_share: 1.0 - share(total(|moment| moment.inconsistent)),
            episode_p90_s: self.detail.episodes.percentile(90) as f64 / 1000.0,
            blind_max_s: self.seconds(self.blind_max),
            blinks: self.blinks,
            ghost_max_s: self.seconds(self.ghost_max),
            wrong_max_s: self.seconds(self.wrong_max),
            reporting_share: share(total(|moment| moment.reporting)),
            carrier_share: share(self.carrying as f64),
            served_share: share(self.served as f64),
            wrong_max: self.worst,
            poses,
            detail: self.detail,
        }
    }
}
