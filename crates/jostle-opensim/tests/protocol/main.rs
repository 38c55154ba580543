//! The parts of the client that have no socket: the codec, the session and the pilot.

mod codec;
mod hippolyzer;
mod pilot;
mod recording;
mod says;
mod session;
