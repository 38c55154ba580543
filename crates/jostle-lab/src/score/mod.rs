//! The one scorer, for real and simulated runs alike. It shares no code with the protocol.
//!
//! `docs/measuring.md` states the rules.

mod histogram;
mod observer;
mod tally;
mod truth;
mod views;

use std::io;
use std::time::Duration;

use jostle_core::geometry::Point;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use self::histogram::Histogram;
pub use self::observer::Cause;
use self::observer::Observer;
use self::tally::Tally;
pub use self::tally::{Detail, Moment, Score, Worst};
use self::truth::Truth;
pub use self::truth::Whereabouts;
use self::views::ViewLog;
use crate::run::Script;

/// Fewer observers than this are not worth a second thread.
const LEAST_BATCH: usize = 32;

/// What one peer shows at one instant, for the driver to fill in.
pub struct Look<'a> {
    avatars: &'a FxHashMap<u64, usize>,
    observer: &'a mut Observer,
}

impl Look<'_> {
    /// The peer shows the visit with this id at this position.
    pub fn shows(&mut self, id: u64, position: [f64; 3]) {
        // A visit that the driver did not start, on a shared backbone, is no part of the run.
        self.observer
            .shown
            .extend(self.avatars.get(&id).map(|&avatar| (avatar, Point::below(position))));
    }

    /// Whether the peer is reporting.
    pub fn reports(&mut self, reporting: bool) {
        self.observer.reporting = reporting;
    }
}

/// Scores a run, instant by instant.
pub struct Scorer<'a> {
    script: &'a Script<'a>,
    /// The avatar behind each id that the peers use.
    avatars: FxHashMap<u64, usize>,
    /// The visits online at the latest instant.
    observers: Vec<Observer>,
    next_visit: usize,
    tally: Tally,
    views: Option<ViewLog<'a>>,
}

impl<'a> Scorer<'a> {
    /// A scorer for one run of `script`. What every peer shows is written to `views`, as CSV.
    pub fn new(script: &'a Script<'a>, views: Option<&'a mut dyn io::Write>) -> io::Result<Self> {
        Ok(Self {
            script,
            avatars: FxHashMap::default(),
            observers: Vec::new(),
            next_visit: 0,
            tally: Tally::new(script),
            views: views.map(ViewLog::new).transpose()?,
        })
    }

    /// The peers know `visit` by `id`.
    pub fn identify(&mut self, visit: usize, id: u64) {
        self.avatars.insert(id, self.script.avatar(visit));
    }

    /// Scores one of the script's instants. `look` is asked for the view of each visit that is
    /// online, and leaves it empty for one that has no peer yet.
    pub fn score(
        &mut self,
        at: Duration,
        look: impl Fn(usize, &mut Look) + Sync,
    ) -> io::Result<()> {
        let script = self.script;
        let first_new = self.next_visit;
        while self.next_visit < script.visits() && script.online(self.next_visit).start <= at {
            self.next_visit += 1;
        }
        let begun = self.observers.iter().map(|old| old.visit).chain(first_new..self.next_visit);
        let online =
            begun.filter(|&visit| at < script.online(visit).end).map(|visit| Whereabouts {
                visit,
                point: Point::below(script.position(visit, at)),
                stayed: at - script.online(visit).start,
            });
        self.score_against(at, &online.collect::<Vec<_>>(), look)
    }

    /// Like [`score`](Self::score), for a world that keeps to the script only roughly. `online` is
    /// who is truly there, in the order of their visits.
    pub fn score_against(
        &mut self,
        at: Duration,
        online: &[Whereabouts],
        look: impl Fn(usize, &mut Look) + Sync,
    ) -> io::Result<()> {
        self.update_observers(online);
        let truth = Truth::new(self.script, online);
        let limits = (self.script.settings().view, self.script.settings().tolerance);
        let avatars = &self.avatars;
        self.observers.par_iter_mut().with_min_len(LEAST_BATCH).enumerate().for_each_init(
            || vec![false; truth.present.len()],
            |marks, (own, observer)| {
                observer.showed.clear();
                observer.showed.extend(observer.shown.drain(..).map(|(avatar, _)| avatar));
                observer.reporting = true;
                look(observer.visit, &mut Look { avatars, observer });
                // Its own earlier visit is not *another* avatar.
                observer.shown.retain(|&(avatar, _)| avatar != truth.present[own].avatar);
                observer.judge(&truth, own, limits, marks);
            },
        );
        self.tally.add(self.script, at, &mut self.observers);
        match &mut self.views {
            Some(views) => views.write(self.script, at, &self.observers),
            None => Ok(()),
        }
    }

    /// The figures of every instant scored.
    pub fn finish(mut self) -> io::Result<Score> {
        self.observers.iter_mut().for_each(|observer| self.tally.retire(observer));
        self.views.map(ViewLog::finish).transpose()?;
        Ok(self.tally.finish(self.script))
    }

    fn update_observers(&mut self, online: &[Whereabouts]) {
        let gone = |observer: &mut Observer| {
            online.binary_search_by_key(&observer.visit, |present| present.visit).is_err()
        };
        for mut observer in self.observers.extract_if(.., gone) {
            self.tally.retire(&mut observer);
        }
        for (index, &Whereabouts { visit, .. }) in online.iter().enumerate() {
            if self.observers.get(index).is_none_or(|observer| observer.visit != visit) {
                self.observers.insert(index, Observer { visit, ..Observer::default() });
            }
        }
    }
}
