//! What passes between a peer and its driver's WebRTC.

use serde::{Deserialize, Serialize};

use crate::connectivity::signal::{Candidate, Description};
use crate::wire::ChannelId;

/// What a peer asks of its driver's WebRTC.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum ChannelOrder {
    /// Make an offer. Only a browser is asked to.
    Call(ChannelId),
    /// Answer this offer.
    Answer(ChannelId, Description),
    /// Take this answer to a call.
    Connect(ChannelId, Description),
    /// Try this candidate of the other end's.
    Try(ChannelId, Candidate),
    /// Close the channel, and say no more of it.
    Close(ChannelId),
}

/// What a driver tells its peer about a channel.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub enum ChannelNews {
    /// This end's offer or answer is ready.
    Described(Description),
    /// This end has a candidate, other than the addresses of the peer's UDP socket.
    Found(Candidate),
    /// Datagrams can go.
    Opened,
    /// It has failed, or the other end has closed it.
    Closed,
}
