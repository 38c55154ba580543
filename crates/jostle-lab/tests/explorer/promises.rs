//! The promises, checked from outside: from the network, the scorer and the trace.

use std::collections::HashMap;
use std::time::Duration;

use jostle_core::base::{Condition, Disc, Point, covered_by_arcs};
use jostle_lab::run::Script;
use jostle_lab::sim::{Host, Peaks, World};

use crate::draw::Case;

const PROMISED_S: f64 = 3.0;

pub fn check(case: &Case) -> Result<(), String> {
    let script = Script::new(&case.trace, &case.settings, case.simulation.seed)
        .map_err(|error| error.to_string())?;
    let (mut peaks, mut silence) = (Peaks::default(), Silence::default());
    let watcher = |world: &World| {
        peaks = world.peaks();
        if world.now().as_secs_f64() >= case.recovered
            && world.now().subsec_millis().is_multiple_of(500)
        {
            silence.watch(world, &script);
        }
    };
    let score =
        case.simulation.watch(&script, None, watcher).map_err(|error| error.to_string())?.score;

    // Promise 3: the caps hold at all times.
    if peaks.links > case.settings.max_links
        || peaks.bytes_in_a_second * 8 > case.settings.upload as usize * 1000
    {
        return Err(format!("a cap was exceeded: {peaks:?}"));
    }
    // Promises 1, 2, 5 and 6: once the faults have stopped, nobody is missing, misplaced or a ghost for long.
    let mut moments = score.detail.moments.iter();
    if let Some(moment) =
        moments.find(|moment| moment.t >= case.recovered && moment.wrong_s > PROMISED_S)
    {
        let (t, wrong_s, worst) = (moment.t, moment.wrong_s, score.wrong_max);
        return Err(format!(
            "at {t:.1} s someone had been wrong for {wrong_s} s; the longest was {worst:?}"
        ));
    }
    // Promise 4: only the covered are silent.
    silence
        .unguarded
        .map_or(Ok(()), |host| Err(format!("{host:?} was silent, though nobody covered it")))
}

/// Looks for a peer that does not report although it is plainly not covered.
#[derive(Default)]
struct Silence {
    since: HashMap<Host, Duration>,
    unguarded: Option<Host>,
}

impl Silence {
    fn watch(&mut self, world: &World, script: &Script) {
        let now = world.now();
        let radius = script.settings().view / 2.0;
        let disc = |visit| Disc { centre: Point::below(script.position(visit, now)), radius };
        let online = |visit: &usize| script.online(*visit).contains(&now);
        let everyone: Vec<Disc> = (0..script.visits()).filter(online).map(disc).collect();
        for (host, peer) in world.peers().filter(|(host, _)| online(&host.0)) {
            if peer.is_reporting() || covered_by_arcs(Condition::Necessary, disc(host.0), &everyone)
            {
                self.since.remove(&host);
            } else if (now - *self.since.entry(host).or_insert(now)).as_secs_f64() > PROMISED_S {
                self.unguarded = Some(host);
            }
        }
    }
}
