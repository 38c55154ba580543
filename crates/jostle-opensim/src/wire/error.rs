//! Why a datagram cannot be read.

/// Why a datagram cannot be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    /// A field runs past the end.
    #[error("it is cut short")]
    CutShort,
    /// Its runs of zeros add up to more than any message holds.
    #[error("it unpacks to more than {limit} bytes")]
    TooLong {
        /// The most bytes that are unpacked.
        limit: usize,
    },
    /// A coordinate is NaN, or beyond any region.
    #[error("it has a coordinate that no region has")]
    Absurd,
}
