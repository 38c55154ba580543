//! Postcard, in the shapes that the wire format uses.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Appends `value` to `out`.
pub(crate) fn put<T: Serialize + ?Sized>(out: &mut Vec<u8>, value: &T) {
    *out = postcard::to_extend(value, std::mem::take(out)).expect("wire types have known lengths");
}

/// Reads a value from the front of `input`, and advances past it.
pub(crate) fn take<'a, T: Deserialize<'a>>(input: &mut &'a [u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(input).ok()?;
    *input = rest;
    Some(value)
}

pub(crate) fn encode<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    let mut out = Vec::new();
    put(&mut out, value);
    out
}

/// Reads a value, and ignores whatever a later version has appended to it.
pub(crate) fn decode<'a, T: Deserialize<'a>>(mut input: &'a [u8]) -> Option<T> {
    take(&mut input)
}

impl<T: Serialize> Serialize for Skippable<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0.as_ref().map(encode).unwrap_or_default())
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Skippable<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|bytes| Self(decode(bytes)))
    }
}

/// A value sent with its length, so that a kind from a later version reads as `None`.
#[derive(Debug, Clone, PartialEq)]
pub struct Skippable<T>(pub Option<T>);
