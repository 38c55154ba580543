//! The directory that `--out` names.

use std::fs;
use std::path::Path;

use anyhow::Context;
use jostle_lab::report::Report;

/// Makes the directory before a long run, so that a bad path fails at once.
pub fn prepare(directory: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(directory).with_context(|| complaint(directory))
}

/// Writes the report, and says on standard error where its page is.
pub fn write(directory: &Path, report: &Report) -> anyhow::Result<()> {
    let page = report.write(directory).with_context(|| complaint(directory))?;
    eprintln!("wrote {}", page.display());
    Ok(())
}

fn complaint(directory: &Path) -> String {
    format!("cannot write the report to {}", directory.display())
}
