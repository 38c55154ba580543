//! What a link is owed, and how it is packed.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::fragments::Fragmenter;
use crate::traffic::{Purpose, Traffic};
use crate::wire::{Frame, Record, Urgency};
use crate::{Time, VisitId};

/// Frames beyond this many are dropped; everything that sends one can do without it, or retries.
const MAX_FRAMES: usize = 512;
/// The list of owed avatars is cleared of repeats when it has grown by this many.
const OWED_SLACK: usize = 256;

/// An avatar whose latest record the link must get.
#[derive(Debug, Clone, Copy)]
struct Owed {
    id: VisitId,
    due: Time,
    urgency: Urgency,
}

#[derive(Debug)]
struct Queued {
    piece: Vec<u8>,
    purpose: Purpose,
    /// How soon it should be acknowledged; `None` if it is not resent.
    urgency: Option<Urgency>,
}

/// What one packet carried. Avatars are kept by name, so that a resend carries their latest record.
#[derive(Debug, Default)]
pub(super) struct Load {
    avatars: SmallVec<[VisitId; 4]>,
    frames: Vec<Queued>,
}

impl Load {
    pub(super) fn is_empty(&self) -> bool {
        self.avatars.is_empty() && self.frames.is_empty()
    }
}

/// The frames and records that wait for a link's next packet.
#[derive(Debug)]
pub(super) struct Outbox {
    frames: VecDeque<Queued>,
    owed: Vec<Owed>,
    tidy_at: usize,
    due: Time,
    fragmenter: Fragmenter,
}

impl Outbox {
    pub(super) fn new() -> Self {
        Self {
            frames: VecDeque::new(),
            owed: Vec::new(),
            tidy_at: OWED_SLACK,
            due: Time::NEVER,
            fragmenter: Fragmenter::default(),
        }
    }

    /// When the first thing in the outbox should go. The rest rides along.
    pub(super) fn due(&self) -> Time {
        self.due
    }

    /// The room that a packet needs to be worth sending: `enough`, or more for a long frame.
    pub(super) fn least_room(&self, enough: usize) -> usize {
        self.frames.front().map_or(enough, |frame| frame.piece.len().max(enough))
    }

    pub(super) fn frames(&self) -> usize {
        self.frames.len()
    }

    pub(super) fn queue(&mut self, frame: &Frame, due: Time, urgency: Urgency) {
        for piece in self.fragmenter.split(frame) {
            self.push(Queued { piece, purpose: purpose_of(frame), urgency: Some(urgency) }, due);
        }
    }

    /// Queues a frame that fits a packet, and that is not sent again if it is lost.
    pub(super) fn queue_once(&mut self, frame: &Frame, due: Time) {
        self.push(
            Queued { piece: frame.to_piece(), purpose: purpose_of(frame), urgency: None },
            due,
        );
    }

    fn push(&mut self, frame: Queued, due: Time) {
        if self.frames.len() < MAX_FRAMES {
            self.frames.push_back(frame);
            self.due = self.due.min(due);
        }
    }

    pub(super) fn owe(&mut self, id: VisitId, due: Time, urgency: Urgency) {
        self.owed.push(Owed { id, due, urgency });
        self.due = self.due.min(due);
        if self.owed.len() >= self.tidy_at {
            self.tidy();
        }
    }

    /// Moves the record of `id`, if that is owed, ahead of all others.
    pub(super) fn put_first(&mut self, id: VisitId) {
        for owed in self.owed.iter_mut().filter(|owed| owed.id == id) {
            owed.due = super::AT_ONCE;
        }
    }

    /// Queues a lost packet's load again.
    pub(super) fn take_back(&mut self, now: Time, load: Load) {
        for frame in load.frames.into_iter().rev() {
            self.frames.push_front(frame);
        }
        for id in load.avatars {
            self.owe(id, now, Urgency::Prompt);
        }
        self.due = self.due.min(now);
    }

    /// Appends as much as fits in `room` bytes to `packet`: frames, then the most pressing records.
    pub(super) fn pack<'a>(
        &mut self,
        now: Time,
        packet: &mut Vec<u8>,
        room: usize,
        latest: impl Fn(VisitId) -> Option<&'a Record>,
        traffic: &mut Traffic,
    ) -> (Load, Urgency) {
        let limit = packet.len() + room;
        let (mut load, mut urgency) = (Load::default(), Urgency::Lazy);
        while let Some(frame) =
            self.frames.pop_front_if(|frame| packet.len() + frame.piece.len() <= limit)
        {
            packet.extend(&frame.piece);
            traffic.count_sent(frame.purpose, frame.piece.len());
            if let Some(asked) = frame.urgency {
                urgency = urgency.max(asked);
                load.frames.push(frame);
            }
        }

        self.tidy();
        let mut settled = 0;
        for owed in &self.owed {
            if let Some(record) = latest(owed.id) {
                let start = packet.len();
                record.write_piece(packet);
                if packet.len() > limit {
                    packet.truncate(start);
                    break;
                }
                traffic.count_sent(Purpose::Poses, packet.len() - start);
                load.avatars.push(owed.id);
                urgency = urgency.max(owed.urgency);
            }
            settled += 1;
        }
        self.owed.drain(..settled);

        let frames_due = if self.frames.is_empty() { Time::NEVER } else { self.due.min(now) };
        self.due = self.owed.first().map_or(frames_due, |owed| owed.due.min(frames_due));
        (load, urgency)
    }

    /// Merges repeats, and puts the earliest due first.
    fn tidy(&mut self) {
        self.owed.sort_unstable_by_key(|owed| (owed.id, owed.due));
        self.owed.dedup_by(|later, first| {
            if later.id == first.id {
                first.urgency = first.urgency.max(later.urgency);
            }
            later.id == first.id
        });
        self.owed.sort_unstable_by_key(|owed| (owed.due, owed.id));
        self.tidy_at = 2 * self.owed.len() + OWED_SLACK;
    }
}

fn purpose_of(frame: &Frame) -> Purpose {
    match frame {
        Frame::Advert(_) => Purpose::Adverts,
        Frame::Offer(_) | Frame::Request(_) | Frame::Query(_) => Purpose::Poses,
        Frame::Ask { .. } | Frame::Parcel(_) | Frame::Announcement { .. } => Purpose::Content,
        Frame::Forward { .. } => Purpose::Forwarded,
        _ => Purpose::Control,
    }
}
