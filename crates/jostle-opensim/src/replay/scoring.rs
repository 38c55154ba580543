//! Holds both views of every client against the same truth, each with the lab's scorer.
//!
//! The region's physics moves the avatars, so the trace is not the truth. The truth about an avatar
//! is what the region has told its own client.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use jostle_lab::score::{Histogram, Look, Score, Scorer, Whereabouts};

use super::Plan;
use crate::client::{Rows, Views, Who};

pub(super) struct Scoring<'a> {
    plan: &'a Plan<'a>,
    server: Scorer<'a>,
    peers: Scorer<'a>,
    off_trace_cm: Histogram,
}

impl<'a> Scoring<'a> {
    pub(super) fn new(plan: &'a Plan) -> io::Result<Self> {
        let scorer = || {
            let mut scorer = Scorer::new(plan.script, None)?;
            (0..plan.script.visits()).for_each(|visit| scorer.identify(visit, visit as u64));
            io::Result::Ok(scorer)
        };
        Ok(Self { plan, server: scorer()?, peers: scorer()?, off_trace_cm: Histogram::default() })
    }

    pub(super) fn score(&mut self, at: Duration, views: &BTreeMap<usize, Views>) -> io::Result<()> {
        let online: Vec<Whereabouts> = views
            .iter()
            .map(|(&visit, views)| Whereabouts { visit, point: views.own, stayed: views.stayed })
            .collect();
        for &Whereabouts { visit, point, .. } in &online {
            let metres = point.distance(self.plan.position(visit, at));
            self.off_trace_cm.add((100.0 * metres).round() as u64);
        }
        self.server.score_against(at, &online, |visit, look| show(look, &views[&visit].server))?;
        self.peers.score_against(at, &online, |visit, look| {
            look.reports(views[&visit].reporting);
            show(look, &views[&visit].peers);
        })
    }

    /// The scores of client/server and of peer-to-peer, and how far avatars were from the trace.
    pub(super) fn finish(self) -> io::Result<(Score, Score, Histogram)> {
        Ok((self.server.finish()?, self.peers.finish()?, self.off_trace_cm))
    }
}

/// Strangers are left out: the overlay cannot know them, and nobody has the truth about them.
fn show(look: &mut Look, rows: &Rows) {
    for row in rows {
        if let (&Who::Visit(visit), Some(point)) = row {
            look.shows(visit as u64, [point.x, point.y, 0.0]);
        }
    }
}
