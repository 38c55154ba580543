//! `jostle demo`: a backbone, a crowd of real peers, and a live map of them.

mod module;
mod snapshot;
mod stage;
mod web;

use std::path::PathBuf;
use std::sync::Arc;

use jostle_core::Scheme;
use jostle_lab::models::Plaza;
use jostle_lab::run::{Script, Settings};
use jostle_lab::trace::Trace;

use self::module::Module;
use self::stage::Stage;
use crate::interrupt;
use crate::trace_args::ReadArgs;

/// Enough for a core that outnumbers its rim, and light for a laptop.
const AVATARS: usize = 150;
/// The synthetic crowd starts over after this long, which few will watch for.
const PLAZA_DURATION_S: f64 = 1800.0;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  jostle demo
  jostle demo --avatars 300
  jostle demo --scheme server
  jostle demo station.csv --from 3690 --to 3810")]
pub struct Args {
    /// A trace to play, over and over [default: a synthetic plaza]
    #[arg(value_name = "TRACE")]
    trace: Option<PathBuf>,

    /// Where to serve the map; port 0 takes any free port
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7480")]
    listen: String,

    /// How many avatars the synthetic plaza has
    #[arg(long, value_name = "N", default_value_t = AVATARS, conflicts_with = "trace")]
    avatars: usize,

    /// View distance, in metres
    #[arg(long, value_name = "M", default_value_t = Settings::default().view)]
    view: f64,

    /// Start here, in the trace's own time [default: its beginning]
    #[arg(long, value_name = "S")]
    from: Option<f64>,

    /// Start over here [default: its end]
    #[arg(long, value_name = "S")]
    to: Option<f64>,

    /// How peers meet, and how state travels
    #[arg(long, value_name = "NAME", default_value_t)]
    scheme: Scheme,

    /// The browser package's jostle.js, for "Walk in" [default: the one built in Jostle's source]
    #[arg(long, value_name = "FILE")]
    module: Option<PathBuf>,

    #[command(flatten)]
    reading: ReadArgs,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let listener = web::listen(&args.listen)?;
    let (title, trace) = load(args)?;
    let Args { view, from, to, scheme, .. } = *args;
    let settings =
        Settings { view, from, to, scheme: scheme.into(), warmup: 0.0, ..Settings::default() };
    let script = Script::new(&trace, &settings, 0)?;

    let interrupted = interrupt::watch()?;
    let stage = Arc::new(Stage::new(title, &script, listener.local_addr()?.ip())?);
    let module = Module::new(args.module.clone());
    let advice = module.read().err();
    let address = web::serve(listener, stage.clone(), module)?;
    println!("The crowd is live. Open http://{address}/ to watch it; Ctrl-C stops it.");
    advice.into_iter().for_each(|advice| println!("{advice}"));
    stage.play(&script, || interrupted.try_recv().is_ok())
}

/// The crowd, and what the page calls it.
fn load(args: &Args) -> anyhow::Result<(String, Trace)> {
    let Some(path) = &args.trace else {
        let plaza = Plaza { avatars: args.avatars, duration: PLAZA_DURATION_S, ..Plaza::default() };
        return Ok(("a synthetic plaza".into(), plaza.try_trace()?));
    };
    let name = path.file_name().unwrap_or(path.as_os_str());
    Ok((name.display().to_string(), args.reading.load(path)?))
}
