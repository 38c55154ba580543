//! Jostle beside what people use today: the same traces, on real sockets, through the same scorer.
//!
//! Start it with `baselines/run`. `docs/performance.md` has the method and the results.

mod gauge;
mod results;
mod systems;
mod trial;

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use jostle_lab::models::Plaza;
use jostle_lab::run::{Script, Settings};

use self::systems::System;

/// Each trial takes the next port, since the last one's connections linger.
const FIRST_PORT: u16 = 7400;

/// Plays synthetic plazas through Jostle, Colyseus and bevy_replicon.
#[derive(Parser)]
#[command(name = "baselines/run")]
struct Args {
    /// The crowd sizes
    #[arg(long, value_name = "N,...", value_delimiter = ',', default_value = "50,100,200,300")]
    avatars: Vec<usize>,
    /// The systems
    #[arg(long, value_delimiter = ',', default_value = "jostle,colyseus,replicon")]
    systems: Vec<System>,
    /// How long each trace is, warm-up included
    #[arg(long, value_name = "S", default_value_t = 30.0)]
    duration: f64,
    /// How long everyone has to log in, before anything is scored or counted
    #[arg(long, value_name = "S", default_value_t = 10.0)]
    warmup: f64,
    /// Where the report goes
    #[arg(long, value_name = "DIR", default_value = "baselines-report")]
    out: PathBuf,
    #[command(subcommand)]
    role: Option<Role>,
}

#[derive(Subcommand)]
enum Role {
    /// Be the server of bevy_replicon
    #[command(hide = true)]
    RepliconServer { port: u16, range: f32 },
}

fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    if let Some(Role::RepliconServer { port, range }) = args.role {
        return systems::serve_replicon(port, range);
    }
    let settings = Settings { warmup: args.warmup, ..Settings::default() };
    let mut trials = Vec::new();
    println!("{}", results::header());
    for &avatars in &args.avatars {
        let trace = Plaza { avatars, duration: args.duration, ..Plaza::default() }.try_trace()?;
        let script = Script::new(&trace, &settings, 1)?;
        for &system in &args.systems {
            let trial = trial::run(system, &script, avatars, FIRST_PORT + trials.len() as u16)?;
            println!("{}", results::line(&trial));
            trials.push(trial);
        }
    }
    println!("wrote {}", results::report(&trials).write(&args.out)?.display());
    Ok(())
}
