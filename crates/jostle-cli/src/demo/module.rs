//! The browser package that "Walk in" needs. It is built apart, and read whenever a page asks for it.

use std::fs;
use std::path::{Path, PathBuf};

/// Where the package's one file is to be found.
pub struct Module {
    given: Option<PathBuf>,
    /// `web/` in the source that this program was built from. `cargo install` leaves that in place.
    package: PathBuf,
}

impl Module {
    pub fn new(given: Option<PathBuf>) -> Self {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
        Self { given, package: source.unwrap_or(Path::new(".")).join("web") }
    }

    /// Its text, or else what to do about that.
    pub fn read(&self) -> Result<Vec<u8>, String> {
        let (built, script) = (self.package.join("dist/jostle.js"), self.package.join("build.js"));
        fs::read(self.given.as_ref().unwrap_or(&built)).map_err(|error| {
            let command = match script.is_file() {
                true => format!("node \"{}\"", script.display()),
                false => "node web/build.js".into(),
            };
            match &self.given {
                None if script.is_file() => {
                    format!("\"Walk in\" needs the browser package. To add it, run: {command}")
                }
                None => format!(
                    "\"Walk in\" needs the browser package. In Jostle's source, run: {command} && \
                     jostle demo --module web/dist/jostle.js"
                ),
                Some(given) => format!(
                    "\"Walk in\" cannot read {}: {error}. To build that file, run: {command}",
                    given.display()
                ),
            }
        })
    }
}
