//! The accounts file. A password is hashed as it is read, and no error quotes a line.

use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use md5::{Digest, Md5};

/// Room for ten thousand accounts.
const MOST_BYTES: u64 = 1 << 20;

/// An account on a grid. It prints as its name alone.
#[derive(Clone, PartialEq, Eq)]
pub struct Account {
    pub(super) first: String,
    pub(super) last: String,
    /// The password as the login call takes it, which is as secret as the password.
    pub(super) digest: String,
}

/// Why the accounts cannot be used. The first field is the file's name, and numbers are lines.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum AccountsError {
    #[error("cannot read the accounts in {0}")]
    Unreadable(String, #[source] io::Error),
    #[error("{0} is longer than {MOST_BYTES} bytes, so it is no list of accounts")]
    TooLong(String),
    #[error("{0}:{1}: expected a first name, a last name and a password, with spaces between")]
    Incomplete(String, usize),
    #[error("{0}:{1}: the same account as on line {2}; an account can be online only once")]
    Twice(String, usize, usize),
}

impl Account {
    /// The account with this name and password.
    pub fn new(first: &str, last: &str, password: &str) -> Self {
        let hex: String = Md5::digest(password).iter().map(|byte| format!("{byte:02x}")).collect();
        Self { first: first.to_owned(), last: last.to_owned(), digest: format!("$1${hex}") }
    }

    /// Reads a file with a line `First Last password` for each account. The password is the rest of
    /// the line. Empty lines, and those that start with `#`, are skipped.
    pub fn read_all(path: &Path) -> Result<Vec<Self>, AccountsError> {
        let (file, mut text) = (|| path.display().to_string(), String::new());
        let length = File::open(path)
            .and_then(|opened| {
                DecodeReaderBytes::new(opened.take(MOST_BYTES + 1)).read_to_string(&mut text)
            })
            .map_err(|error| AccountsError::Unreadable(file(), error))?;
        if length as u64 > MOST_BYTES {
            return Err(AccountsError::TooLong(file()));
        }

        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
        let mut first_lines = HashMap::new();
        let listed = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let accounts = listed.map(|(number, line)| {
            let account =
                Self::parse(line).ok_or_else(|| AccountsError::Incomplete(file(), number))?;
            match first_lines.insert(account.to_string().to_lowercase(), number) {
                Some(earlier) => Err(AccountsError::Twice(file(), number, earlier)),
                None => Ok(account),
            }
        });
        accounts.collect()
    }

    fn parse(line: &str) -> Option<Self> {
        let (first, rest) = line.split_once(char::is_whitespace)?;
        let (last, password) = rest.trim_start().split_once(char::is_whitespace)?;
        Some(Self::new(first, last, password.trim_start()))
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::printable(&format!("{} {}", self.first, self.last)))
    }
}

impl fmt::Debug for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
