//! `jostle analyze`: the HyperVerse paper's evaluation, on any traces.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use jostle_lab::analysis::{Analysis, Outcome, Settings, Subject, append_to_report};
use jostle_lab::report::Report;
use serde::Serialize;

use crate::out_dir;
use crate::trace_args::ReadArgs;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  jostle analyze station.csv --aoi-radius 64,32,16,8
  jostle analyze isis.csv ross.csv --out report")]
pub struct Args {
    /// One trace, or several to compare; - is standard input
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,

    /// The radii of the avatars' discs; figures of one radius take the first
    #[arg(long, value_name = "M,...", value_delimiter = ',', default_value = "64,32,16,8")]
    aoi_radius: Vec<f64>,

    /// Start at this time of the trace
    #[arg(long, value_name = "S")]
    from: Option<f64>,

    /// End at this time of the trace
    #[arg(long, value_name = "S")]
    to: Option<f64>,

    /// How often to sample a trace whose avatars share no clock
    #[arg(long, value_name = "S", default_value_t = Settings::default().interval)]
    interval: f64,

    /// The world's area in square metres, for the density [default: the box around the trace]
    #[arg(long, value_name = "M2")]
    area: Option<f64>,

    /// Write a report here: index.html, and a CSV behind each plot
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Print one JSON object instead of a table
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    reading: ReadArgs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let Args { from, to, interval, area, .. } = *args;
    let settings = Settings { aoi_radii: args.aoi_radius.clone(), from, to, interval, area };
    settings.check()?;
    for (index, path) in args.traces.iter().enumerate() {
        anyhow::ensure!(
            !args.traces[..index].contains(path),
            "the trace {} is named twice",
            path.display()
        );
    }
    args.out.as_deref().map(out_dir::prepare).transpose()?;

    let (mut analyses, mut subjects, mut summaries) = (Vec::new(), Vec::new(), Vec::new());
    for path in &args.traces {
        let (trace, name) = (args.reading.load_positions(path)?, short_name(path, &args.traces));
        let in_trace = || path.display().to_string();
        let analysis = if args.out.is_some() {
            let subject = Subject::new(&name, &trace, &settings, None).with_context(in_trace)?;
            let analysis = subject.analysis().clone();
            subjects.push(subject);
            summaries.push(format!("{name}\n{}", trace.summary()));
            analysis
        } else {
            Analysis::of(&trace, &settings).with_context(in_trace)?
        };
        if analysis.resampled {
            eprintln!("  the avatars share no clock, so they are sampled every {interval} s");
        }
        analyses.push((name, analysis));
    }

    if let Some(directory) = &args.out {
        out_dir::write(directory, &report(&subjects, &summaries, &settings))?;
    }
    let text = if args.json { json(&analyses, &settings)? } else { table(&analyses) };
    io::stdout().write_all(text.as_bytes()).context("cannot print the results")
}

/// The file's name without extensions, unless another trace would be called the same.
fn short_name(path: &Path, all: &[PathBuf]) -> String {
    let stem = |path: &Path| {
        let unpacked =
            if path.extension() == Some("gz".as_ref()) { &path.with_extension("") } else { path };
        unpacked.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    };
    if path == Path::new("-") {
        "standard input".to_owned()
    } else if all.iter().filter(|other| stem(other) == stem(path)).count() > 1 {
        path.display().to_string()
    } else {
        stem(path)
    }
}

fn report(subjects: &[Subject], summaries: &[String], settings: &Settings) -> Report {
    let mut report = Report::new("How much of a crowd could track itself");
    let time =
        |bound: Option<f64>, open: &str| bound.map_or(open.to_owned(), |t| format!("t = {t} s"));
    report.paragraph(&format!(
        "The evaluation of the HyperVerse avatar management scheme (Esch, Ooi and Scholtes), by \
         geometry alone, from {} to {}. Tables and figures are numbered as in that paper.",
        time(settings.from, "the first sample"),
        time(settings.to, "the last"),
    ));
    append_to_report(&mut report, subjects);
    report.heading("How the traces were read");
    summaries.iter().for_each(|summary| report.preformatted(summary));
    report
}

/// `results` is one flat list however many traces there are, so each entry names its trace.
fn json(analyses: &[(String, Analysis)], settings: &Settings) -> anyhow::Result<String> {
    #[derive(Serialize)]
    struct Named<'a, T> {
        trace: &'a str,
        #[serde(flatten)]
        item: &'a T,
    }
    #[derive(Serialize)]
    struct Output<'a> {
        #[serde(flatten)]
        settings: &'a Settings,
        traces: Vec<Named<'a, Analysis>>,
        results: Vec<Named<'a, Outcome>>,
    }

    let traces = analyses.iter().map(|(trace, item)| Named { trace, item }).collect();
    let results = analyses
        .iter()
        .flat_map(|(trace, analysis)| {
            analysis.results.iter().map(move |item| Named { trace, item })
        })
        .collect();
    Ok(serde_json::to_string_pretty(&Output { settings, traces, results })? + "\n")
}

fn table(analyses: &[(String, Analysis)]) -> String {
    let section = |(name, analysis): &(String, Analysis)| {
        let mut text = format!(
            "{name}: {} avatars, {:.2} online on average\n  \
             AoI radius  condition   cluster ratio  mean reporting  mean period\n",
            analysis.avatars, analysis.online_mean,
        );
        for o in &analysis.results {
            text += &format!(
                "  {:>8} m  {:<10}  {:>13.4}  {:>14.2}  {:>9.1} s\n",
                o.aoi_radius, o.condition, o.cluster_ratio, o.backbone_mean, o.period_mean_s,
            );
        }
        text
    };
    analyses.iter().map(section).collect::<Vec<_>>().join("\n")
}
