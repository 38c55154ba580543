//! Getting newcomers into the overlay, and keeping it in one piece.
//!
//! The backbone knows where only the rim of a crowd is. So it names a few entry peers, from
//! different sides, and each of those starts a greedy walk towards the newcomer.

use std::f64::consts::TAU;
use std::time::Duration;

use rand::Rng;
use rand_chacha::ChaCha20Rng;
use smallvec::SmallVec;

use super::space::Space;
use crate::geometry::Point;
use crate::link::{AT_ONCE, Links, PATIENCE};
use crate::wire::Frame;
use crate::{Time, VisitId};

/// One walk can be lost, or meet a peer that has just crashed.
const ENTRY_PEERS: usize = 3;
/// How many of the nearest reporting peers, and of the nearest covered ones, are considered.
const CANDIDATES: usize = 6;
/// How fast a covered peer is reckoned to stray from where it last reported, and how far at most.
const STRAYING_M_S: f64 = 0.5;
const MOST_STRAYED: f64 = 0.4;
/// How often each reporting peer is sought from somewhere else. Every overlay has a rim, and so
/// reporting peers; a walk that ends anywhere but at its seeker has found another overlay.
const CHECK_INTERVAL: Duration = Duration::from_secs(4);
/// Those walks start between one and this many view distances away, evenly by the logarithm.
const FARTHEST_CHECK: f64 = 16.0;

struct Candidate {
    id: VisitId,
    /// From the newcomer to it.
    offset: Point,
    /// How far away it probably is.
    cost: f64,
    reporting: bool,
}

impl Space {
    /// Starts walks towards a member that has just logged in or teleported.
    pub(super) fn usher(&self, now: Time, links: &mut Links, id: VisitId) {
        let point =
            self.members.get(&id).and_then(|member| member.place(now)).map(|place| place.now);
        for entry in point
            .filter(|_| self.service.entry)
            .into_iter()
            .flat_map(|point| self.entry_peers(now, id, point))
        {
            self.start_walk(now, links, entry, id, true);
        }
    }

    /// The likeliest near peers, one to a side, and among them one that is known to be alive.
    fn entry_peers(
        &self,
        now: Time,
        newcomer: VisitId,
        point: Point,
    ) -> SmallVec<[VisitId; ENTRY_PEERS]> {
        let nearest =
            [&self.reporters, &self.covered].map(|ground| ground.nearest(point).take(CANDIDATES));
        let others = nearest.into_iter().flatten().filter(|&id| id != newcomer);
        let mut candidates: Vec<Candidate> =
            others.filter_map(|id| self.candidate(now, id, point)).collect();
        let mut chosen = SmallVec::new();
        let mut has_reporter = false;
        while chosen.len() < ENTRY_PEERS {
            let must_report = chosen.len() == ENTRY_PEERS - 1 && !has_reporter;
            let rank =
                |candidate: &Candidate| (must_report && !candidate.reporting, candidate.cost);
            let best = (0..candidates.len()).reduce(|best, other| {
                if rank(&candidates[other]) < rank(&candidates[best]) { other } else { best }
            });
            let Some(best) = best.map(|best| candidates.swap_remove(best)) else { break };
            for other in candidates.iter_mut().filter(|other| other.offset.dot(best.offset) > 0.0) {
                other.cost *= 2.0;
            }
            has_reporter |= best.reporting;
            chosen.push(best.id);
        }
        chosen
    }

    fn candidate(&self, now: Time, id: VisitId, point: Point) -> Option<Candidate> {
        let member = self.members.get(&id)?;
        let offset = member.place(now)?.now - point;
        let silence =
            if member.reporting { 0.0 } else { now.seconds_since(member.record.as_ref()?.1) };
        let strayed = (silence * STRAYING_M_S).min(MOST_STRAYED * self.range.view);
        Some(Candidate { id, offset, cost: offset.length() + strayed, reporting: member.reporting })
    }

    /// Seeks a reporting member from some other one, if that is due.
    pub(super) fn check_overlay(
        &mut self,
        now: Time,
        links: &mut Links,
        id: VisitId,
        rng: &mut ChaCha20Rng,
    ) -> Option<()> {
        let member = self
            .members
            .get_mut(&id)
            .filter(|member| self.service.checks && now >= member.next_check)?;
        member.next_check = now + CHECK_INTERVAL;
        let (sine, cosine) = (TAU * rng.random::<f64>()).sin_cos();
        let distance = self.range.view * FARTHEST_CHECK.powf(rng.random());
        let elsewhere = member.place(now)?.now + Point::new(cosine, sine) * distance;
        let start = self.reporters.nearest(elsewhere).find(|&other| other != id)?;
        self.start_walk(now, links, start, id, false)
    }

    fn start_walk(
        &self,
        now: Time,
        links: &mut Links,
        start: VisitId,
        seeker: VisitId,
        arriving: bool,
    ) -> Option<()> {
        let link = &links[links.find(seeker)?];
        let frame = Frame::Seek(self.members.get(&seeker)?.seek(link, arriving)?);
        links.to(start).map(|link| match arriving {
            true => link.send(&frame, AT_ONCE),
            false => link.send_lazily(&frame, now + PATIENCE),
        })
    }
}
