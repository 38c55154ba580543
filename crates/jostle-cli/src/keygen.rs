//! `jostle keygen`: a backbone's key.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use jostle::SecretKey;

use crate::serve::config::read_key;

#[derive(Debug, clap::Args)]
#[command(after_help = "The public key, which games need, goes to standard output.

Examples:
  jostle keygen -o backbone.key
  jostle keygen --show backbone.key")]
pub struct Args {
    /// The file to write the secret key to. It is never overwritten
    #[arg(short, long, value_name = "FILE", default_value = "backbone.key")]
    output: PathBuf,

    /// Make no key, but print the public half of this one
    #[arg(long, value_name = "FILE", conflicts_with = "output")]
    show: Option<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let key = match &args.show {
        Some(file) => read_key(file)?,
        None => {
            let (key, file) = (SecretKey::generate()?, args.output.display());
            match write(&key, &args.output) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    bail!("{file} exists, and games may rely on its key; --show prints that")
                }
                outcome => outcome.with_context(|| format!("cannot write {file}"))?,
            }
            eprintln!("The secret key is in {file}. Games need its public half:");
            key
        }
    };
    println!("{}", key.public());
    Ok(())
}

fn write(key: &SecretKey, file: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(file)?;
    writeln!(file, "{}", key.reveal())?;
    file.sync_all()
}
