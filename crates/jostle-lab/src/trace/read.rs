//! Reads a trace from a file or a stream.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::{ReadOptions, Trace, TraceError, formats};

impl Trace {
    /// Reads a file in any [`Format`](super::Format), gzipped or not. The path `-` is standard input.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Self, TraceError> {
        if path == Path::new("-") {
            return Self::from_reader("standard input", io::stdin().lock(), options);
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| TraceError::new(error).in_file(&name))?;
        Self::from_reader(&name, file, options)
    }

    /// Like [`read`](Self::read), from any stream. Errors call it `name`.
    pub fn from_reader(
        name: &str,
        input: impl Read,
        options: &ReadOptions,
    ) -> Result<Self, TraceError> {
        options.check()?;
        formats::read(name, input, options).map_err(|error| error.in_file(name))
    }
}
