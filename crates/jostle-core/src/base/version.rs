//! The protocol's version.

/// The version of the wire format. It is bound into every handshake.
pub const VERSION: u8 = 2;
