//! Takes fields off the front of a message. Numbers in a body are little-endian.

use uuid::Uuid;

use super::Malformed;

/// No position or speed reaches this: the largest regions are 8 km wide.
const MOST_METRES: f32 = 100_000.0;

pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Reader<'a> {
    pub(super) fn take(&mut self, length: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..length).ok_or(Malformed::CutShort)
    }

    pub(super) fn skip(&mut self, length: usize) -> Result<(), Malformed> {
        self.take(length).map(drop)
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (array, rest) = self.0.split_first_chunk().ok_or(Malformed::CutShort)?;
        self.0 = rest;
        Ok(*array)
    }

    pub(super) fn u8(&mut self) -> Result<u8, Malformed> {
        self.array().map(u8::from_le_bytes)
    }

    pub(super) fn u16(&mut self) -> Result<u16, Malformed> {
        self.array().map(u16::from_le_bytes)
    }

    pub(super) fn u32(&mut self) -> Result<u32, Malformed> {
        self.array().map(u32::from_le_bytes)
    }

    pub(super) fn uuid(&mut self) -> Result<Uuid, Malformed> {
        self.array().map(Uuid::from_bytes)
    }

    pub(super) fn vector(&mut self) -> Result<[f64; 3], Malformed> {
        let mut component = || match f32::from_le_bytes(self.array()?) {
            value if value.abs() <= MOST_METRES => Ok(value.into()),
            _ => Err(Malformed::Absurd),
        };
        Ok([component()?, component()?, component()?])
    }

    /// A number from `-limit` to `limit`, in 16 bits.
    pub(super) fn quantised(&mut self, limit: f64) -> Result<f64, Malformed> {
        let step = 2.0 * limit / f64::from(u16::MAX);
        let value = f64::from(self.u16()?) * step - limit;
        // Zero falls between two steps, and an avatar that stands must not creep.
        Ok(if value.abs() < step { 0.0 } else { value })
    }

    /// A field whose length is given in one byte.
    pub(super) fn short_field(&mut self) -> Result<&'a [u8], Malformed> {
        let length = self.u8()?;
        self.take(length.into())
    }

    /// A field whose length is given in two bytes.
    pub(super) fn long_field(&mut self) -> Result<&'a [u8], Malformed> {
        let length = self.u16()?;
        self.take(length.into())
    }

    /// A count in one byte, and then that many blocks.
    pub(super) fn blocks<T>(
        &mut self,
        read: impl Fn(&mut Self) -> Result<T, Malformed>,
    ) -> Result<Vec<T>, Malformed> {
        (0..self.u8()?).map(|_| read(self)).collect()
    }
}
