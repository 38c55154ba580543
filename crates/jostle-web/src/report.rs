//! What a peer tells its page. `web/src/reports.ts` reads the same, by position.

use jostle_core::peer::{ChannelOrder, Connection, Departure, Event, LinkInsight, Seen};
use jostle_core::trust::User;
use jostle_core::wire::{ChannelId, Complaint};
use jostle_core::{Path, VisitId};
use serde::Serialize;

#[derive(Serialize)]
pub(crate) enum Report<'a> {
    /// The command was refused.
    Error(&'a str),
    /// A message for the WebSocket to the URL with this index.
    Stream(u16, &'a [u8]),
    /// A message for a data channel.
    Transmit(ChannelId, &'a [u8]),
    Order(ChannelOrder),
    /// The milliseconds to the next tick, unless the visit is gone.
    Rest(Option<f64>),

    Joined(VisitId),
    /// The number of the message just sent.
    Posted(u32),
    Avatar {
        id: VisitId,
        position: [f64; 3],
        velocity: [f64; 3],
        rotation: [f32; 4],
        state: &'a [u8],
        first_hand: bool,
    },
    Standing {
        view_distance: Option<f64>,
        reporting: bool,
        leaf: bool,
        sent: u64,
        received: u64,
    },
    Link {
        peer: VisitId,
        way: &'a str,
        neighbour: bool,
    },
    Account(&'a str),

    Entered(VisitId, &'a [u8], Option<&'a User>),
    Left(VisitId, &'a str),
    Teleported(VisitId),
    ProfileChanged(VisitId, &'a [u8]),
    Message {
        from: VisitId,
        user: Option<&'a User>,
        bytes: &'a [u8],
        direct: bool,
    },
    Undelivered(u32, &'a [VisitId]),
    /// The state's name, and for some states a code and words that explain it.
    Connection(&'a str, u8, &'a str),
    Announcement(&'a [u8]),
    TokenRefused(&'a str),
}

impl<'a> Report<'a> {
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        *out = postcard::to_extend(self, std::mem::take(out)).expect("reports have known lengths");
    }

    pub(crate) fn of_avatar(seen: Seen<'a>) -> Self {
        let Seen { id, position, velocity, rotation, state, first_hand, .. } = seen;
        Self::Avatar { id, position, velocity, rotation, state, first_hand }
    }

    pub(crate) fn of_link(link: LinkInsight) -> Self {
        let way = match link.path {
            _ if !link.open => "opening",
            Path::Direct(_) => "direct",
            Path::BACKBONE => "backbone",
            Path::Via(_) => "neighbour",
        };
        Self::Link { peer: link.peer, way, neighbour: link.neighbour }
    }

    pub(crate) fn of_event(event: &'a Event) -> Self {
        match event {
            Event::Entered { id, profile, user } => Self::Entered(*id, profile, user.as_ref()),
            Event::Left { id, reason } => Self::Left(*id, name_of(*reason)),
            Event::Teleported { id } => Self::Teleported(*id),
            Event::ProfileChanged { id, profile } => Self::ProfileChanged(*id, profile),
            Event::Message { from, user, bytes, direct } => {
                Self::Message { from: *from, user: user.as_ref(), bytes, direct: *direct }
            }
            Event::Undelivered { message, missed } => Self::Undelivered(*message, missed),
            Event::Connection(connection) => Self::of_connection(connection),
            Event::Announcement(bytes) => Self::Announcement(bytes),
            Event::TokenRefused(refusal) => Self::TokenRefused(&refusal.reason),
        }
    }

    fn of_connection(connection: &'a Connection) -> Self {
        let (state, code, words) = match connection {
            Connection::Connecting => ("connecting", 0, ""),
            Connection::Connected => ("connected", 0, ""),
            Connection::Reconnecting => ("reconnecting", 0, ""),
            Connection::Unreachable(None) => ("unreachable", 0, ""),
            Connection::Unreachable(Some(Complaint::Key)) => ("key", 0, ""),
            Connection::Unreachable(Some(Complaint::Version(theirs))) => ("version", *theirs, ""),
            Connection::Refused(refusal) => ("refused", refusal.code, refusal.reason.as_str()),
        };
        Self::Connection(state, code, words)
    }
}

fn name_of(departure: Departure) -> &'static str {
    match departure {
        Departure::OutOfView => "out-of-view",
        Departure::Goodbye => "goodbye",
        Departure::TimedOut => "timed-out",
        Departure::Blocked => "blocked",
        Departure::Expelled => "expelled",
    }
}
