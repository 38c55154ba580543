//! A headless client for OpenSimulator, which speaks Second Life's protocol. Internal: use
//! `jostle opensim`.
//!
//! It is the client of Varvello, Ferrari, Biersack and Diot, "Distributed avatar management for
//! Second Life": logged in to a region and a member of the overlay at once, with a view from each.
//!
//! From the bottom up:
//! - [`wire`] reads and writes the region's datagrams, and [`grid`] speaks HTTP: the login and the
//!   event queue.
//! - A [`session`] is one stay in a region, and a [`pilot`] steers its avatar. Neither has a socket
//!   or a clock.
//! - A `client` gives them both, and copies its avatar into a [`jostle::Peer`].
//! - A [`replay`] runs one client for each visit of a trace, and scores their two views.

mod client;
pub mod grid;
pub mod motion;
pub mod pilot;
pub mod replay;
pub mod session;
pub mod wire;

pub use client::ClientError;
pub use uuid::Uuid;

/// The most characters that are kept of a name or a message from the grid.
const MOST_CHARACTERS: usize = 500;

/// Text from the grid as one short line, which cannot steer a terminal.
fn printable(text: &str) -> String {
    let words = text.split(|c: char| c.is_control() || c.is_whitespace());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.join(" ").chars().take(MOST_CHARACTERS).collect()
}
