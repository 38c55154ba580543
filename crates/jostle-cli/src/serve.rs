//! `jostle serve`: a backbone.

use jostle::Backbone;

use crate::interrupt;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Admit anyone to any space, without a token
    #[arg(long)]
    dev: bool,

    /// The address for both UDP and HTTP; port 0 takes any free port
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7400")]
    listen: String,

    /// The view distance of every space, in metres
    #[arg(long, value_name = "M", default_value_t = jostle_core::DEFAULT_VIEW_DISTANCE_M)]
    #[arg(allow_negative_numbers = true)]
    view: f64,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    anyhow::ensure!(
        args.dev,
        "this release cannot check tokens; pass --dev for a backbone that admits anyone"
    );
    let interrupted = interrupt::watch()?;
    let backbone = Backbone::development(&args.listen).view_distance(args.view).start()?;
    let (address, view) = (backbone.address(), args.view);
    eprintln!("listening on {address}: a development backbone, with a view of {view} m");
    eprintln!("metrics at http://{address}/metrics; Ctrl-C stops it");
    interrupted.recv()?;

    let traffic = backbone.traffic();
    let (received, sent) = (traffic.received_bytes(), traffic.sent_bytes());
    eprintln!("stopped, after receiving {received} bytes and sending {sent}");
    Ok(())
}
