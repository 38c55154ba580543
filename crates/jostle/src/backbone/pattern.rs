//! Names of spaces in which `*` stands for any text.

use wildmatch::WildMatchPattern;

pub(super) fn matches(pattern: &str, space: &str) -> bool {
    // A name may well hold a question mark, so nothing stands for one character.
    WildMatchPattern::<'*', '\0'>::new(pattern).matches(space)
}
