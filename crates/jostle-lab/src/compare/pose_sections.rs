//! The sections of a report on how well poses were shown, and on the peers' lines.

use super::measures::POSE_MEASURES;
use super::sections::{MOST_POINTS, distribution, time};
use super::{Comparison, Entrant};
use crate::report::{Axis, Figure, Report, Series};
use crate::run::Outcome;
use crate::score::{Histogram, PoseDetail, StateCount};

impl Comparison {
    pub(super) fn append_poses_and_lines(&self, report: &mut Report) {
        report.heading("Poses and lines");
        report.paragraph(
            "The near are the 8 nearest avatars that a peer shows. Their error is the distance from \
             where they are shown to where they are. Their stray is the distance to their true \
             path over the last second, so lateness costs nothing there and overshoot does. The \
             plots are cumulative, so higher is better; an axis that cannot show 0 starts each \
             curve at the share of zeros.",
        );
        report.table(self.table("poses-and-lines", &POSE_MEASURES));
        self.near(report);
        self.states(report);
        self.lines(report);
    }

    fn near(&self, report: &mut Report) {
        let mut plot = |names, x: Axis, part: fn(&PoseDetail) -> &Histogram| {
            let axes = (x.including(1.0), Axis::share("Share of the near"));
            report.figure(
                self.cumulative(names, axes, |run| run.score.poses.detail.as_ref().map(part)),
            );
        };
        plot(("near-error", "The near, by their error"), Axis::log("Error (m)"), |all| &all.error);
        plot(("near-stray", "The near, by their stray"), Axis::log("Stray (m)"), |all| &all.stray);
        let names = ("near-facing", "The near, by how far they face the wrong way");
        plot(names, Axis::log("Angle (degrees)"), |all| &all.facing);
    }

    fn states(&self, report: &mut Report) {
        let line = |name: &str, entrant: &Entrant| {
            let detail = entrant.runs()[0].score.poses.detail.as_ref();
            let counts = detail.map_or(&[][..], |detail| &detail.states);
            let spans = counts.chunks(counts.len().div_ceil(MOST_POINTS).max(1));
            Series::line(name, spans.map(|span| (span[0].t, wrong_share(span))))
        };
        let caption = match self.entrants()[0].runs().len() {
            1 => "Avatars shown in the wrong state",
            _ => "Avatars shown in the wrong state, with the first seed",
        };
        let y = Axis::from_zero("Share of those shown");
        report.figure(
            Figure::new("wrong-state-over-time", caption, time(), y).panel("", self.each(line)),
        );
    }

    fn lines(&self, report: &mut Report) {
        let axes = |label| (Axis::from_zero(label), Axis::share("Share of the peers' seconds"));
        let names = ("upload", "What a peer sent in a second");
        report.figure(
            self.cumulative(names, axes("Upload (kbit/s)"), |run| Some(&run.usage.detail.uploads)),
        );
        let names = ("download", "What a peer received in a second");
        report.figure(
            self.cumulative(names, axes("Download (kbit/s)"), |run| {
                Some(&run.usage.detail.downloads)
            }),
        );
        if self.any_run().usage.queue_p95_ms.is_some() {
            let names = ("uplink-queue", "Packets, by their wait in their own uplink's queue");
            let axes =
                (Axis::from_zero("Wait (ms)").including(1.0), Axis::share("Share of packets"));
            report.figure(self.cumulative(names, axes, |run| Some(&run.usage.detail.queue_waits)));
        }
    }

    /// Each scheme's distribution of one `part` of its runs, counted in thousandths of the x axis.
    fn cumulative(
        &self,
        (name, caption): (&str, &str),
        (x, y): (Axis, Axis),
        part: impl Fn(&Outcome) -> Option<&Histogram>,
    ) -> Figure {
        let curves = self.each(|scheme, entrant| {
            let counts = entrant.runs().iter().filter_map(&part).flat_map(Histogram::iter);
            distribution(scheme, &counts.collect())
        });
        let title = if curves.iter().all(Series::is_empty) { "There were none" } else { "" };
        Figure::new(name, caption, x, y).panel(title, curves)
    }
}

fn wrong_share(counts: &[StateCount]) -> f64 {
    let total = |part: fn(&StateCount) -> u64| counts.iter().map(part).sum::<u64>();
    total(|count| count.wrong) as f64 / total(|count| count.taken).max(1) as f64
}
