//! Numbers the ids of a trace.

use rustc_hash::FxHashMap;

use super::error::quoted;
use super::limits::MAX_ID_BYTES;

/// The ids seen so far, numbered in order of appearance.
#[derive(Default)]
pub(super) struct Ids {
    numbers: FxHashMap<String, u32>,
    names: Vec<String>,
}

impl Ids {
    pub fn number(&mut self, id: &str) -> Result<u32, String> {
        if let Some(&number) = self.numbers.get(id) {
            return Ok(number);
        }
        if id.is_empty() {
            return Err("id is empty".to_owned());
        }
        if id.len() > MAX_ID_BYTES {
            return Err(format!("id {} is past the limit of {MAX_ID_BYTES} bytes", quoted(id)));
        }
        // Different letters of another encoding all decode to this one, and would merge avatars.
        if id.contains(char::REPLACEMENT_CHARACTER) {
            return Err(format!("id {} is not UTF-8; save the file as UTF-8", quoted(id)));
        }
        let number = self.names.len() as u32;
        self.numbers.insert(id.to_owned(), number);
        self.names.push(id.to_owned());
        Ok(number)
    }

    /// Where every id is a whole number, renames those that were written as floats: `7.0` to `7`.
    /// If two avatars would then share a name, it renames none, and gives a warning instead.
    pub fn shorten_floats(&mut self) -> Option<String> {
        self.names.iter().find(|name| name.contains(DECIMAL_MARKS))?;
        let short: Vec<String> =
            self.names.iter().map(|id| whole_number(id)).collect::<Option<_>>()?;
        let mut taken = FxHashMap::default();
        for (new, old) in short.iter().zip(&self.names) {
            if let Some(other) = taken.insert(new, old) {
                return Some(format!("the ids {other:?} and {old:?} are read as two avatars"));
            }
        }
        self.names = short;
        None
    }

    pub fn into_names(self) -> Vec<String> {
        self.names
    }
}

const DECIMAL_MARKS: [char; 2] = ['.', ','];

fn whole_number(id: &str) -> Option<String> {
    /// Above this, an `f64` no longer holds every whole number.
    const EXACT: f64 = (1_u64 << 53) as f64;
    if !id.contains(DECIMAL_MARKS) {
        return id.parse::<i64>().is_ok().then(|| id.to_owned());
    }
    let value: f64 = id.replacen(',', ".", 1).parse().ok()?;
    (value.fract() == 0.0 && value.abs() < EXACT).then(|| value.to_string())
}
