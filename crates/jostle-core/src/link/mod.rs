//! Encrypted links, for peers and for the backbone alike.
//!
//! A link delivers two things reliably and in no order: frames, and the *latest* record of each
//! avatar that it is owed. It keeps its keys whichever [`Path`] its datagrams take.
//! [`Links`] holds all of an endpoint's links, and its upload budget.

mod budget;
mod flight;
mod forwarding;
mod fragments;
mod handshake;
mod limits;
mod liveness;
mod outbox;
mod path;
mod received;
mod receiving;
mod rerouting;
mod sending;
mod session;
mod table;

pub(crate) use self::budget::Budget;
use self::fragments::Assembler;
pub(crate) use self::handshake::Knock;
use self::handshake::{Answer, Dialing, HANDSHAKE_TIMEOUT};
pub(crate) use self::limits::Allowance;
pub use self::limits::Limits;
use self::limits::Usage;
pub(crate) use self::liveness::PATIENCE;
use self::outbox::Outbox;
pub(crate) use self::path::Attempt;
pub use self::path::Path;
use self::path::Trials;
pub(crate) use self::receiving::Arrival;
pub use self::sending::Transmit;
pub use self::session::PACKET_OVERHEAD;
use self::session::Session;
pub(crate) use self::table::{Ended, Ending, Links};
use crate::wire::{Frame, Record, Urgency};
use crate::{Time, VisitId};

/// Things are sent at the first tick after they are due. One that is due at this time does not wait
/// for a tick, and takes whatever else its link is owed along.
pub(crate) const AT_ONCE: Time = Time::LONG_AGO;

/// Where links find the record to send when an owed avatar's turn comes.
pub(crate) trait Records {
    /// The record of `id`, for the link to `receiver`.
    fn latest(&self, id: VisitId, receiver: VisitId) -> Option<&Record>;
}

/// The number by which an endpoint knows one of its links. Freed numbers are reused.
pub(crate) type Slot = usize;

enum State {
    /// This end has sent the first message of the handshake.
    Dialing(Box<Dialing>),
    /// This end has answered, and sends nothing more until the dialer shows that it heard.
    Answering(Session),
    Open(Session),
    /// Sending what is left, and a `Close`, until the given time.
    Closing(Session, Time),
    /// Over, but its owner has yet to hear so. Also stands in while one state becomes the next.
    Gone,
}

impl State {
    fn session(&mut self) -> Option<&mut Session> {
        match self {
            Self::Answering(session) | Self::Open(session) | Self::Closing(session, _) => {
                Some(session)
            }
            Self::Dialing(_) | Self::Gone => None,
        }
    }
}

/// A connection to one peer, or to the backbone.
pub(crate) struct Link {
    peer: VisitId,
    /// Where its datagrams go.
    path: Path,
    /// When one last came that way.
    path_heard: Time,
    trials: Trials,
    /// When a path was last put on trial because a packet came by it.
    challenged: Time,
    /// When it last brought a datagram of a forwarded link.
    pub(crate) carried: Time,
    /// When it entered its present state.
    since: Time,
    state: State,
    /// This end's answer to the handshake, until the dialer shows that it heard.
    answer: Option<Box<Answer>>,
    outbox: Outbox,
    assembler: Assembler,
    usage: Usage,
}

impl Link {
    fn new(now: Time, peer: VisitId, path: Path, state: State) -> Self {
        Self {
            peer,
            path,
            path_heard: now,
            trials: Trials::default(),
            challenged: Time::LONG_AGO,
            carried: Time::LONG_AGO,
            since: now,
            state,
            answer: None,
            outbox: Outbox::new(),
            assembler: Assembler::default(),
            usage: Usage::default(),
        }
    }

    pub(crate) fn peer(&self) -> VisitId {
        self.peer
    }

    pub(crate) fn path(&self) -> Path {
        self.path
    }

    pub(crate) fn is_trying(&self, path: Path) -> bool {
        self.trials.has(path)
    }

    /// When it was dialled, answered or opened, whichever was last.
    pub(crate) fn since(&self) -> Time {
        self.since
    }

    /// When something last came over it, or it was last dialled or answered.
    pub(crate) fn heard(&self) -> Time {
        match &self.state {
            State::Open(session) => session.liveness.heard(),
            _ => self.since,
        }
    }

    pub(crate) fn is_dialing(&self) -> bool {
        matches!(self.state, State::Dialing(_))
    }

    pub(crate) fn is_open(&self) -> bool {
        matches!(self.state, State::Open(_))
    }

    /// Whether it is open, and has not begun to miss probes.
    pub(crate) fn is_live(&self) -> bool {
        matches!(&self.state, State::Open(session) if !session.liveness.is_doubtful())
    }

    /// How many times it has called for help, if it has missed enough probes to do so again.
    pub(crate) fn needs_help(&self) -> Option<u8> {
        match &self.state {
            State::Open(session) if self.answer.is_none() => session.liveness.needs_help(),
            _ => None,
        }
    }

    /// Checks at the next tick that the other end is there, however patient the link is.
    pub(crate) fn probe(&mut self, now: Time) {
        if let Some(session) = self.state.session() {
            session.liveness.probe_by(now);
        }
    }

    /// Queues a frame, to go by `due` or as soon after as the link is open and the budget allows.
    pub(crate) fn send(&mut self, frame: &Frame, due: Time) {
        self.outbox.queue(frame, due, Urgency::Prompt);
    }

    /// The same for a frame that probably changes nothing, and so is not worth a prompt acknowledgement.
    pub(crate) fn send_lazily(&mut self, frame: &Frame, due: Time) {
        self.outbox.queue(frame, due, Urgency::Lazy);
    }

    /// Owes the link an avatar's latest record.
    pub(crate) fn owe(&mut self, id: VisitId, due: Time) {
        self.outbox.owe(id, due, Urgency::Prompt);
    }

    /// Owes the link a record that changes nothing, and so is not worth a prompt acknowledgement.
    pub(crate) fn owe_lazily(&mut self, id: VisitId, due: Time) {
        self.outbox.owe(id, due, Urgency::Lazy);
    }

    /// Gives up on overdue packets, and says how the link has ended if it has.
    fn expire(&mut self, now: Time) -> Option<Ending> {
        self.trials.expire(now);
        match &mut self.state {
            State::Open(session) => {
                session.flight.expire(now, &mut self.outbox);
                let dead = session.liveness.is_dead(now, session.flight.round_trip());
                dead.then(|| Ending::Silent(session.liveness.heard()))
            }
            State::Closing(session, until) => {
                session.flight.expire(now, &mut self.outbox);
                let all_said = session.flight.is_empty()
                    && self.outbox.due().min(session.received.ack_due()) == Time::NEVER;
                (all_said || now > *until).then_some(Ending::Closed)
            }
            _ => (now - self.since >= HANDSHAKE_TIMEOUT).then_some(Ending::NeverOpened),
        }
    }
}
