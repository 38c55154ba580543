//! `jostle completions`: a script for the shell.

use std::io::{self, Write};

use clap_complete::Shell;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  source <(jostle completions bash)
  jostle completions zsh > ~/.zfunc/_jostle
  jostle completions fish > ~/.config/fish/completions/jostle.fish")]
pub struct Args {
    /// The shell that will read it
    shell: Shell,
}

pub fn run(args: &Args, mut command: clap::Command) -> anyhow::Result<()> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "jostle", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
