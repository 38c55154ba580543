//! A scenario as data: paths and faults, played and scored as any trace is.

use std::f64::consts::TAU;
use std::ops::Range;
use std::time::Duration;

use jostle_core::Scheme;
use jostle_lab::run::{Outcome, Script, Settings};
use jostle_lab::sim::{Fault, FaultKind, Host, Simulation};
use jostle_lab::trace::{ReadOptions, Trace};

pub type Spot = (f64, f64);

pub struct Story {
    pub settings: Settings,
    pub simulation: Simulation,
    length: f64,
    paths: Vec<Vec<(f64, Spot)>>,
}

/// What happened.
pub struct Told {
    pub outcome: Outcome,
    /// At each step, the hosts that were reporting.
    reporting: Vec<(f64, Vec<Host>)>,
}

impl Story {
    pub fn lasting(length: f64) -> Self {
        let settings =
            Settings { from: Some(0.0), to: Some(length), warmup: 0.0, ..Settings::default() };
        Self { settings, simulation: Simulation::default(), length, paths: Vec::new() }
    }

    pub fn under(scheme: Scheme, length: f64) -> Self {
        let mut story = Self::lasting(length);
        story.settings.scheme = scheme.into();
        story
    }

    /// An avatar that joins at its first waypoint, and leaves at its last. Add avatars in the order
    /// in which they join.
    pub fn walker(&mut self, path: &[(f64, Spot)]) -> Host {
        assert!(self.paths.last().is_none_or(|last| last[0].0 <= path[0].0));
        self.paths.push(path.into());
        Host(self.paths.len() - 1)
    }

    /// Avatars that stand there throughout.
    pub fn crowd(&mut self, spots: impl IntoIterator<Item = Spot>) -> Vec<Host> {
        spots.into_iter().map(|spot| self.walker(&[(0.0, spot), (self.length, spot)])).collect()
    }

    pub fn fault(&mut self, during: Range<f64>, kind: FaultKind) {
        let during = Duration::from_secs_f64(during.start)..Duration::from_secs_f64(during.end);
        self.simulation.faults.push(Fault { during, kind });
    }

    pub fn play(&self) -> Told {
        let samples = self.paths.iter().enumerate().flat_map(|(avatar, path)| {
            path.iter().map(move |&(t, (x, y))| (t, format!("{avatar:04}"), [x, y, 0.0]))
        });
        let options = ReadOptions { max_gap: Some(self.length), ..ReadOptions::default() };
        let trace = Trace::from_samples(samples, &options).unwrap();
        let script = Script::new(&trace, &self.settings, self.simulation.seed).unwrap();
        let mut reporting = Vec::new();
        let outcome = self.simulation.watch(&script, None, |world| {
            let hosts = world.peers().filter(|(_, peer)| peer.is_reporting()).map(|(host, _)| host);
            reporting.push((world.now().as_secs_f64(), hosts.collect()));
        });
        Told { outcome: outcome.unwrap(), reporting }
    }

    /// Plays it, and checks that nobody is wrong to anybody for more than 3 s.
    #[track_caller]
    pub fn play_well(&self) -> Told {
        let told = self.play();
        told.is_right_from(0.0);
        told
    }
}

impl Told {
    pub fn reports(&self, host: Host, at: f64) -> bool {
        self.reporting.iter().find(|(t, _)| *t >= at).unwrap().1.contains(&host)
    }

    /// From `t` on, nobody has been wrong to anybody for more than 3 s.
    #[track_caller]
    pub fn is_right_from(&self, t: f64) {
        let score = &self.outcome.score;
        let late = score.detail.moments.iter().find(|moment| moment.t >= t && moment.wrong_s > 3.0);
        assert!(late.is_none(), "{late:?}; the longest was {:?}", score.wrong_max);
    }
}

/// A square of `n` by `n` around the origin.
pub fn grid(n: usize, spacing: f64) -> impl Iterator<Item = Spot> {
    let along = move |i: usize| (i as f64 - (n - 1) as f64 / 2.0) * spacing;
    (0..n * n).map(move |i| (along(i % n), along(i / n)))
}

/// A circle of `n` around the origin.
pub fn ring(n: usize, radius: f64) -> impl Iterator<Item = Spot> {
    (0..n)
        .map(move |i| (TAU * i as f64 / n as f64).sin_cos())
        .map(move |(y, x)| (x * radius, y * radius))
}
