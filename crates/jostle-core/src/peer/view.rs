//! Every avatar that the peer knows of: its latest record, and where that puts it.

use std::ops::{Index, IndexMut};
use std::time::Duration;

use rustc_hash::FxHashMap;
use slab::Slab;

use super::moderation::Regard;
use super::smoothing::Smoothing;
use crate::geometry::Point;
use crate::haste::Haste;
use crate::range::{Place, Range};
use crate::wire::{Mark, Record, Status};
use crate::{Time, VisitId};

/// The most avatars that a peer keeps track of, those that have just left included.
pub const MAX_KNOWN: usize = 8192;
/// Clocks never disagree by this much, so a record from further ahead is false.
const MOST_AHEAD: Duration = Duration::from_secs(2);
/// Only after this long can the backbone's hint be newer than the loss of a link.
const LOSS_SETTLES: Duration = Duration::from_secs(2);

/// A record does not lapse this soon after it came: its sender may have seen a turn towards it that
/// the last survey did not.
const BENEFIT_OF_DOUBT: Duration = Duration::from_millis(600);

/// A position in the [`View`]. It is reused after the avatar is forgotten.
pub(crate) type Entry = usize;

/// What is known of one avatar.
#[derive(Debug)]
pub(crate) struct Known {
    pub(crate) record: Record,
    /// The local time of the record's stamp.
    pub(crate) dated: Time,
    /// When the record was last received.
    pub(crate) heard: Time,
    /// When a record last changed its course.
    pub(crate) changed: Time,
    /// How far that moved the point that it was about to reach.
    pub(crate) swerve: f64,
    /// The link that it came over.
    pub(crate) via: VisitId,
    /// Where the avatar was at the last survey.
    pub(crate) place: Place,
    /// Where the record before this one had it, if that was somewhere else.
    pub(crate) trail: Option<Point>,
    /// Whether it has been too far away to be kept up to date since it was last received.
    pub(crate) lapsed: bool,
    /// Whether it is heard from directly, over a link of its own.
    pub(crate) linked: bool,
    /// Whether it has been found to pass nothing on.
    pub(crate) mute: bool,
    /// A newer record that came second-hand while it was linked. It stands if the link ends first.
    hearsay: Option<Box<Record>>,
    /// What its pass, if that has been seen, entitles it to.
    pub(crate) regard: Regard,
    /// Since when the game has been shown it.
    pub(crate) shown: Option<Time>,
    pub(super) smoothing: Smoothing,
}

impl Known {
    /// Whether the avatar is there, and where its record says.
    pub(crate) fn is_current(&self) -> bool {
        !self.lapsed && !self.record.is_ending() && self.regard != Regard::Expelled
    }

    /// Whether it can be relied on to pass things on.
    pub(crate) fn relays(&self) -> bool {
        !self.record.leaf && !self.mute
    }

    pub(crate) fn is_speaker(&self) -> bool {
        self.regard == Regard::Speaker
    }

    fn position(&self, now: Time) -> [f64; 3] {
        self.record.position_after(now.seconds_since(self.dated))
    }

    /// Whether `record`, which came over the link `via`, should replace the one held.
    fn yields_to(&self, record: &Record, dated: Time, via: VisitId) -> bool {
        match (self.record.status, record.status) {
            // First-hand knowledge always wins.
            _ if self.linked != (via == record.id) => !self.linked && *record != self.record,
            (Status::Present, Status::Hint) => self.lapsed,
            (Status::Lost, Status::Hint) => dated - self.dated > LOSS_SETTLES,
            _ => record.supersedes(&self.record),
        }
    }
}

/// What became of a record.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Learned {
    /// It is the latest of its avatar.
    News(Entry, Haste),
    /// The peer had that very record.
    Repeat(Entry),
    /// It is older than the one held, or not to be believed.
    Nothing,
}

pub(crate) struct View {
    entries: Slab<Known>,
    by_id: FxHashMap<VisitId, Entry>,
    by_mark: FxHashMap<Mark, Entry>,
    /// The instant of the last survey. All places are for that one instant, so that a group that
    /// moves together keeps its shape.
    surveyed: Time,
    /// Where the peer itself was then.
    pub(crate) centre: Place,
    pub(crate) range: Range,
    /// Whether corrections are blended in. Where records predict nothing, that only adds lag.
    blends: bool,
}

impl View {
    pub(super) fn new(now: Time, range: Range, blends: bool) -> Self {
        let (entries, by_id, by_mark) = Default::default();
        Self { entries, by_id, by_mark, surveyed: now, centre: Place::default(), range, blends }
    }

    pub(crate) fn find(&self, id: VisitId) -> Option<Entry> {
        self.by_id.get(&id).copied()
    }

    pub(crate) fn get(&self, id: VisitId) -> Option<&Known> {
        self.find(id).map(|entry| &self[entry])
    }

    /// The avatar whose latest record has this mark.
    pub(crate) fn find_mark(&self, mark: Mark) -> Option<Entry> {
        self.by_mark.get(&mark).copied()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Entry, &Known)> {
        self.entries.iter()
    }

    pub(super) fn entries(&self) -> Vec<Entry> {
        self.entries.iter().map(|(entry, _)| entry).collect()
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Known> {
        self.entries.iter_mut().map(|(_, known)| known)
    }

    /// Where a record from `dated` puts its avatar, at the same instant as every other place.
    pub(crate) fn place_of(&self, record: &Record, dated: Time) -> Place {
        Place::of(record, self.surveyed.seconds_since(dated))
    }

    /// Takes in a record, made at `dated`, that came over the link to `via`.
    pub(super) fn learn(
        &mut self,
        now: Time,
        record: Record,
        dated: Time,
        via: VisitId,
    ) -> Learned {
        if now - dated > record.lifetime() || dated - now > MOST_AHEAD {
            return Learned::Nothing;
        }
        let place = self.place_of(&record, dated);
        let linked = via == record.id;

        let Some(entry) = self.find(record.id) else {
            if self.entries.len() >= MAX_KNOWN {
                return Learned::Nothing;
            }
            self.by_id.insert(record.id, self.entries.vacant_key());
            self.by_mark.insert(record.mark(), self.entries.vacant_key());
            let (heard, trail, shown, smoothing) = (now, None, None, Smoothing::none(now, &record));
            let known = Known {
                record,
                dated,
                heard,
                changed: Time::LONG_AGO,
                swerve: 0.0,
                via,
                place,
                trail,
                lapsed: false,
                linked,
                mute: false,
                hearsay: None,
                regard: Regard::Usual,
                shown,
                smoothing,
            };
            return Learned::News(self.entries.insert(known), Haste::Urgent);
        };

        let known = &mut self.entries[entry];
        let learned = if known.yields_to(&record, dated, via) {
            let haste = Haste::of(&known.record, &record);
            if haste != Haste::ROUTINE {
                (known.changed, known.swerve) = (now, known.place.swerve_to(&place));
            }
            let moved = known.place.now.distance(place.now) > self.range.update - self.range.lapse;
            known.trail = (moved && known.is_current()).then_some(known.place.now);
            known.smoothing = match self.blends && known.shown.is_some() && haste != Haste::Urgent {
                true => {
                    let position = record.position_after(now.seconds_since(dated));
                    known.smoothing.redirect(now, &known.record, known.position(now), position)
                }
                false => Smoothing::none(now, &record),
            };
            self.by_mark.remove(&known.record.mark());
            self.by_mark.insert(record.mark(), entry);
            (known.record, known.dated, known.place, known.via) = (record, dated, place, via);
            Learned::News(entry, haste)
        } else if record == known.record {
            Learned::Repeat(entry)
        } else {
            if known.linked && record.supersedes(known.hearsay.as_deref().unwrap_or(&known.record))
            {
                known.hearsay = Some(record.into());
            }
            return Learned::Nothing;
        };
        known.hearsay.take_if(|hearsay| !hearsay.supersedes(&known.record));
        known.linked |= linked;
        (known.heard, known.lapsed) = (now, false);
        learned
    }

    /// Stops believing every record until it is sent again.
    pub(super) fn doubt_everything(&mut self) {
        self.iter_mut().for_each(|known| known.lapsed = true);
    }

    /// Notes that `id` is no longer heard from directly, and returns what others have said of it since.
    pub(super) fn unlink(&mut self, id: VisitId) -> Option<Record> {
        let known = self.entries.get_mut(*self.by_id.get(&id)?)?;
        known.linked = false;
        known.hearsay.take().map(|record| *record)
    }

    /// Moves every avatar to where its record predicts, and forgets those whose records have expired.
    pub(super) fn survey(&mut self, now: Time, centre: Place, mut forget: impl FnMut(&Known)) {
        (self.surveyed, self.centre) = (now, centre);
        self.entries.retain(|_, known| {
            known.place = Place::of(&known.record, now.seconds_since(known.dated));
            known.lapsed |= !known.linked
                && !known.is_speaker()
                && now - known.heard > BENEFIT_OF_DOUBT
                && !known.place.is_within(self.range.lapse, &centre);
            let expired = now - known.dated > known.record.lifetime();
            if expired {
                self.by_id.remove(&known.record.id);
                self.by_mark.remove(&known.record.mark());
                forget(known);
            }
            !expired
        });
    }
}

impl Index<Entry> for View {
    type Output = Known;

    fn index(&self, entry: Entry) -> &Known {
        &self.entries[entry]
    }
}

impl IndexMut<Entry> for View {
    fn index_mut(&mut self, entry: Entry) -> &mut Known {
        &mut self.entries[entry]
    }
}
