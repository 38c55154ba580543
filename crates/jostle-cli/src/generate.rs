//! `jostle generate`: synthetic traces.

use std::path::{Path, PathBuf};

use jostle_lab::models::{Players, Plaza, Region};
use jostle_lab::trace::Trace;

use crate::convert::save;

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Model {
    /// The benchmark crowd: random waypoints on a square
    Plaza,
    /// Players on a square, who steer, jump and emote: z, yaw and state, at 20 Hz
    Players,
    /// A day in a crowded region, spread out and on the move
    Freebies,
    /// A day in a crowded region with a few attractions
    Isis,
    /// A day in a crowded camping region, packed and still
    Pharm,
    /// A day in a sparse region
    Ross,
    /// An hour in a popular region, sampled every second
    JapanResort,
}

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  jostle generate plaza --avatars 1000 --duration 60 -o plaza.csv
  jostle generate players --avatars 300 --side 55 --duration 40 -o hall.csv
  jostle generate japan-resort --seed 2 -o resort.csv")]
pub struct Args {
    /// Which crowd
    model: Model,

    /// Avatars online [default: 100 for plaza and players; a region's published number]
    #[arg(long, value_name = "N")]
    avatars: Option<usize>,

    /// The side of the square [default: 100 for plaza and players; 256 for a region]
    #[arg(long, value_name = "M")]
    side: Option<f64>,

    /// The length of the trace [default: 120 for plaza and players; a day or an hour for a region]
    #[arg(long, value_name = "S")]
    duration: Option<f64>,

    /// The same seed gives the same trace
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,

    /// Nobody logs in or out (plaza and players only)
    #[arg(long)]
    no_churn: bool,

    /// The CSV file to write, gzipped if it ends in .gz, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let trace = match args.model {
        Model::Plaza => plaza(args),
        Model::Players => players(args),
        Model::Freebies => region(Region::freebies(), args),
        Model::Isis => region(Region::isis(), args),
        Model::Pharm => region(Region::pharm(), args),
        Model::Ross => region(Region::ross(), args),
        Model::JapanResort => region(Region::japan_resort(), args),
    }?;
    save(&trace, &args.output)?;
    let name =
        if args.output == Path::new("-") { "standard output".as_ref() } else { &*args.output };
    eprintln!("{} (synthetic)\n{}", name.display(), trace.summary());
    Ok(())
}

fn plaza(args: &Args) -> anyhow::Result<Trace> {
    let usual = Plaza::default();
    let plaza = Plaza {
        avatars: args.avatars.unwrap_or(usual.avatars),
        side: args.side.unwrap_or(usual.side),
        duration: args.duration.unwrap_or(usual.duration),
        seed: args.seed,
        churn: !args.no_churn,
    };
    Ok(plaza.try_trace()?)
}

fn players(args: &Args) -> anyhow::Result<Trace> {
    let usual = Players::default();
    let players = Players {
        avatars: args.avatars.unwrap_or(usual.avatars),
        side: args.side.unwrap_or(usual.side),
        duration: args.duration.unwrap_or(usual.duration),
        seed: args.seed,
        churn: !args.no_churn,
    };
    Ok(players.try_trace()?)
}

fn region(mut region: Region, args: &Args) -> anyhow::Result<Trace> {
    anyhow::ensure!(
        !args.no_churn,
        "--no-churn is for plaza and players only; a region is its comings and goings"
    );
    region.side = args.side.unwrap_or(region.side);
    region.duration = args.duration.unwrap_or(region.duration);
    region.seed = args.seed;
    if let Some(avatars) = args.avatars {
        region = region.with_online(avatars);
    }
    Ok(region.trace()?)
}
