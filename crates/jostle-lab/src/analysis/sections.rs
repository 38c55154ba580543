//! The HyperVerse paper's tables and figures, as sections of a report.

use std::collections::BTreeMap;

use super::{Analysis, AnalysisError, Clusters, Condition, Outcome, Published, Settings};
use crate::report::{Axis, Cell, Figure, Report, Series, Table};
use crate::trace::Trace;

/// Fine enough to show the shape of the distribution, coarse enough to be smooth.
const BINS_PER_DECADE: f64 = 4.0;
/// Traces longer than this are plotted in hours.
const HOURS_FROM_S: f64 = 4.0 * 3600.0;

/// One trace with all that a report says of it: a row in each table, a panel or a line in each figure.
#[derive(Debug, Clone)]
pub struct Subject {
    name: String,
    analysis: Analysis,
    clusters: Vec<Clusters>,
    published: Option<Published>,
}

impl Subject {
    /// Analyses `trace`. The tables show `published` numbers, if any, beside the measured ones.
    pub fn new(
        name: &str,
        trace: &Trace,
        settings: &Settings,
        published: Option<Published>,
    ) -> Result<Self, AnalysisError> {
        let analysis = Analysis::of(trace, settings)?;
        let clusters =
            Condition::BOTH.iter().map(|&condition| Clusters::of(trace, settings, condition));
        Ok(Self {
            name: name.to_owned(),
            analysis,
            clusters: clusters.collect::<Result<_, _>>()?,
            published,
        })
    }

    /// What the report calls it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The numbers behind the report.
    pub fn analysis(&self) -> &Analysis {
        &self.analysis
    }

    /// The two conditions at the first radius.
    fn main(&self) -> &[Outcome] {
        &self.analysis.results[..Condition::BOTH.len()]
    }

    /// Seconds from the first timestamp to the last.
    fn duration(&self) -> f64 {
        let online = &self.analysis.online;
        online[online.len() - 1].0 - online[0].0
    }

    /// `value(online, covered)` at each timestamp, with time in units of `unit` seconds.
    fn over_time(
        &self,
        outcome: &Outcome,
        unit: f64,
        value: fn(f64, f64) -> f64,
    ) -> Vec<(f64, f64)> {
        let counts = self.analysis.online.iter().zip(&outcome.covered);
        let start = self.analysis.online[0].0;
        counts
            .map(|(&(t, all), &covered)| ((t - start) / unit, value(all.into(), covered.into())))
            .collect()
    }
}

/// Adds Tables I and II, Figures 7 to 12 and the clusters, for subjects made with the same settings.
pub fn append_to_report(report: &mut Report, subjects: &[Subject]) {
    let Some(first) = subjects.first() else {
        return;
    };
    let radius = first.main()[0].aoi_radius;
    crowds(report, subjects, radius);
    cover_over_time(report, subjects, radius);
    clusters(report, subjects, radius);
    stability(report, subjects, radius);
    by_radius(report, subjects);
}

/// A column's title, its decimals, and how to find the measured and the published value.
type Measure<'a> =
    (&'a str, usize, &'a dyn Fn(&Subject) -> Option<f64>, fn(&Published) -> Option<f64>);

fn table(name: &str, caption: &str, subjects: &[Subject], measures: &[Measure]) -> Table {
    let mut header = vec!["Trace".to_owned()];
    let mut rows: Vec<Vec<Cell>> = subjects.iter().map(|s| vec![s.name.as_str().into()]).collect();
    for &(title, decimals, measured, published) in measures {
        let ours: Vec<_> = subjects.iter().map(measured).collect();
        let theirs: Vec<_> =
            subjects.iter().map(|s| s.published.as_ref().and_then(published)).collect();
        let beside =
            theirs.iter().any(Option::is_some).then(|| (format!("{title}, published"), theirs));
        for (title, values) in [(title.to_owned(), ours)].into_iter().chain(beside) {
            header.push(title);
            for (row, value) in rows.iter_mut().zip(values) {
                row.push(value.map_or(Cell::Empty, |value| Cell::Number(value, decimals)));
            }
        }
    }
    let mut table = Table::new(name, caption, header);
    rows.into_iter().for_each(|row| table.row(row));
    table
}

/// Adds a panel for each subject.
fn panels(
    figure: Figure,
    subjects: &[Subject],
    series: impl Fn(&Subject) -> Vec<Series>,
) -> Figure {
    subjects.iter().fold(figure, |figure, subject| figure.panel(&subject.name, series(subject)))
}

fn crowds(report: &mut Report, subjects: &[Subject], radius: f64) {
    report.heading("The crowds");
    report.paragraph(&format!(
        "Density is mean online × πr² / area, with r = {radius} m. The paper's own densities fit \
         this formula at a radius near 60 m, rather than at the 64 m that it states. Every mean \
         is over the timestamps at which someone is online.",
    ));
    report.table(table(
        "table-1-crowds",
        "Table I. The traces",
        subjects,
        &[
            ("Avatars", 0, &|s| Some(s.analysis.avatars as f64), |p| Some(p.avatars as f64)),
            ("Mean online", 2, &|s| Some(s.analysis.online_mean), |p| Some(p.online_mean)),
            ("Area (m²)", 0, &|s| Some(s.analysis.area_m2), |_| None),
            ("Density", 2, &|s| s.analysis.density(radius), |p| Some(p.density)),
            ("Interval (s)", 2, &|s| Some(s.analysis.interval_s), |_| None),
        ],
    ));
}

fn cover_over_time(report: &mut Report, subjects: &[Subject], radius: f64) {
    let long = subjects.iter().all(|subject| subject.duration() > HOURS_FROM_S);
    let (unit, symbol) = if long { (3600.0, "h") } else { (1.0, "s") };
    let time = || Axis::linear(&format!("Time since the first sample ({symbol})"));
    report.heading("Who is covered");
    report.paragraph(
        "A covered avatar is in cluster-mode, and sends the backbone no positions. Under the \
         sufficient condition its neighbours' discs cover the fringe of its own. Under the necessary \
         condition gaps may remain, if no newcomer's disc fits through them.",
    );
    let caption = format!("Figure 7. Share of avatars in cluster-mode, r = {radius} m");
    let figure =
        Figure::new("figure-7-cluster-ratio", &caption, time(), Axis::share("Cluster ratio"));
    report.figure(panels(figure.separate_ranges(), subjects, |subject| {
        let ratio = |(colour, outcome): (usize, &Outcome)| {
            let points = subject.over_time(outcome, unit, |all, covered| covered / all);
            Series::line(&outcome.condition.to_string(), points).colour(colour)
        };
        // The necessary condition is never the lower, so it is drawn behind.
        subject.main().iter().enumerate().rev().map(ratio).collect()
    }));

    let caption = format!(
        "Figure 8. Avatars online, and in backbone-mode; sufficient condition, r = {radius} m"
    );
    let figure = Figure::new("figure-8-backbone", &caption, time(), Axis::from_zero("Avatars"));
    report.figure(panels(figure.separate_ranges(), subjects, |subject| {
        let counts = |value| subject.over_time(&subject.main()[0], unit, value);
        vec![
            Series::line("online", counts(|all, _| all)).colour(6),
            Series::line("reporting", counts(|all, covered| all - covered)).colour(0),
        ]
    }));
}

fn clusters(report: &mut Report, subjects: &[Subject], radius: f64) {
    report.heading("Clusters");
    report.paragraph(
        "Core nodes are covered, and those that are neighbours form one cluster. \
         Border nodes are their uncovered neighbours.",
    );
    let header = ["Trace", "Condition", "Clusters", "Core nodes", "Border nodes", "In no cluster"];
    let mut table = Table::new("clusters", &format!("Mean numbers, r = {radius} m"), header);
    for subject in subjects {
        for (condition, found) in Condition::BOTH.iter().zip(&subject.clusters) {
            let means =
                [found.clusters_mean, found.core_mean, found.border_mean, found.outside_mean];
            let names = [subject.name.as_str().into(), condition.to_string().into()];
            table.row(names.into_iter().chain(means.map(|mean| Cell::Number(mean, 2))));
        }
    }
    report.table(table);

    let caption = format!("Each crowd at its fullest, sufficient condition, r = {radius} m");
    let mut maps =
        Figure::new("cluster-maps", &caption, Axis::linear("x (m)"), Axis::linear("y (m)"));
    for subject in subjects {
        let now = &subject.clusters[0].fullest;
        let kinds = [("core", &now.core), ("border", &now.border), ("in no cluster", &now.outside)];
        let dots =
            kinds.map(|(name, points)| Series::dots(name, points.iter().map(|&[x, y]| (x, y))));
        maps = maps.panel(&format!("{}, t = {} s", subject.name, now.t), dots.into());
    }
    report.figure(maps.separate_ranges().to_scale());
}

fn stability(report: &mut Report, subjects: &[Subject], radius: f64) {
    report.heading("How long cover lasts");
    report.paragraph(
        "A period of k consecutive covered samples lasts k sample intervals, also where the end \
         of the visit or of the range cuts it short.",
    );
    let caption = format!("Table II. Mean period in cluster-mode, r = {radius} m");
    report.table(table(
        "table-2-periods",
        &caption,
        subjects,
        &[
            ("Sufficient (s)", 1, &|s| Some(s.main()[0].period_mean_s), |p| {
                Some(p.period_mean_s[0])
            }),
            ("Necessary (s)", 1, &|s| Some(s.main()[1].period_mean_s), |p| {
                Some(p.period_mean_s[1])
            }),
        ],
    ));

    let both = |subject: &Subject, draw: fn(&str, &Outcome) -> Series| {
        let style = |o: &Outcome| {
            draw(&o.condition.to_string(), o).dashed(o.condition == Condition::Necessary)
        };
        subject.main().iter().map(style).collect()
    };
    let period = || Axis::log("Period in cluster-mode (s)");
    let caption =
        format!("Figure 9. Periods by length, in {BINS_PER_DECADE} bins a decade, r = {radius} m");
    let figure = Figure::new("figure-9-periods", &caption, period(), Axis::from_zero("Periods"));
    report.figure(panels(figure.separate_ranges(), subjects, |subject| both(subject, histogram)));
    let caption = format!("Figure 10. Cumulative distribution of the periods, r = {radius} m");
    let figure =
        Figure::new("figure-10-period-cdf", &caption, period(), Axis::share("Share of periods"));
    let cdf = |name: &str, outcome: &Outcome| Series::cdf_of_counts(name, outcome.periods.clone());
    report.figure(panels(figure, subjects, |subject| both(subject, cdf)));
}

/// Each bin's count at its lower edge, closed by an empty bin.
fn histogram(name: &str, outcome: &Outcome) -> Series {
    let mut counts = BTreeMap::<i32, u64>::new();
    for &(length, count) in &outcome.periods {
        *counts.entry((length.log10() * BINS_PER_DECADE).floor() as i32).or_default() += count;
    }
    let range = counts.keys().next().zip(counts.keys().next_back());
    let bins = range.into_iter().flat_map(|(&first, &last)| first..=last + 1);
    Series::steps(
        name,
        bins.map(|bin| {
            let edge = 10_f64.powf(f64::from(bin) / BINS_PER_DECADE);
            (edge, counts.get(&bin).map_or(0.0, |&count| count as f64))
        }),
    )
}

fn by_radius(report: &mut Report, subjects: &[Subject]) {
    report.heading("Lower densities");
    report.paragraph("A smaller radius thins the same crowd. Lines only guide the eye.");
    let plot = |name: &str, caption: &str, y: Axis, value: fn(&Outcome) -> f64| {
        let radii =
            subjects[0].analysis.under(Condition::Sufficient).map(|outcome| outcome.aoi_radius);
        let mut lines = Vec::new();
        for (colour, subject) in subjects.iter().enumerate() {
            for condition in Condition::BOTH {
                let mut points: Vec<_> =
                    subject.analysis.under(condition).map(|o| (o.aoi_radius, value(o))).collect();
                points.sort_by(|a, b| a.0.total_cmp(&b.0));
                let line = Series::marked_line(&format!("{}, {condition}", subject.name), points);
                lines.push(line.colour(colour).dashed(condition == Condition::Necessary));
            }
        }
        Figure::new(name, caption, Axis::log("AoI radius (m)").ticks(radii), y).panel("", lines)
    };
    let (caption, y) = ("Figure 11. Mean cluster ratio by radius", Axis::share("Cluster ratio"));
    report.figure(plot("figure-11-ratio-by-radius", caption, y, |o| o.cluster_ratio));
    let (caption, y) = ("Figure 12. Mean period by radius", Axis::log("Mean period (s)"));
    report.figure(plot("figure-12-period-by-radius", caption, y, |o| o.period_mean_s));

    let header = [
        "Trace",
        "AoI radius (m)",
        "Condition",
        "Cluster ratio",
        "Mean reporting",
        "Most reporting",
        "Mean period (s)",
    ];
    let mut table = Table::new("results", "All results", header);
    for subject in subjects {
        for outcome in &subject.analysis.results {
            table.row([
                subject.name.as_str().into(),
                Cell::Number(outcome.aoi_radius, 1),
                outcome.condition.to_string().into(),
                Cell::Number(outcome.cluster_ratio, 4),
                Cell::Number(outcome.backbone_mean, 2),
                Cell::Number(outcome.backbone_max.into(), 0),
                Cell::Number(outcome.period_mean_s, 1),
            ]);
        }
    }
    report.table(table);
}
