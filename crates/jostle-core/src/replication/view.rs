//! Every avatar that the peer knows of: its latest record, and where that puts it.

use std::ops::{Index, IndexMut};
use std::time::Duration;

use rustc_hash::FxHashMap;
use slab::Slab;

use super::playback::{Playback, Style};
use super::range::{Place, Range};
use super::record::{Change, Mark, Record, Status};
use super::sender::MAX_KNOWN;
use crate::base::{Point, Time, VisitId};
use crate::crypto::Regard;

/// How often every avatar is moved to where it is predicted, and the overlay looked over.
pub(crate) const SURVEY: Duration = Duration::from_millis(200);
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
    pub(crate) from: VisitId,
    /// The link that leads towards the avatar. That is the same, but for a seeker's hint.
    pub(crate) route: VisitId,
    /// When the backbone last sent it with the promise to keep it up to date.
    streamed: Option<Time>,
    /// Where the avatar was at the last survey.
    pub(crate) place: Place,
    /// Where the record before this one had it, if that was somewhere else.
    pub(crate) jumped_from: Option<Point>,
    /// Whether it has been too far away to be kept up to date since it was last received.
    pub(crate) lapsed: bool,
    /// Whether it is heard from directly, over a link of its own.
    pub(crate) linked: bool,
    /// Whether it has been found to pass nothing on.
    pub(crate) mute: bool,
    /// A newer record that came second-hand while it was linked, and from whom. It stands if the link ends first.
    hearsay: Option<Box<(Record, VisitId)>>,
    /// What its pass, if that has been seen, entitles it to.
    pub(crate) regard: Regard,
    /// Since when the game has been shown it.
    pub(crate) shown: Option<Time>,
    pub(crate) playback: Box<Playback>,
}

impl Known {
    /// Whether the avatar is there, and where its record says.
    pub(crate) fn is_current(&self) -> bool {
        !self.lapsed && !self.record.is_ending() && self.regard != Regard::Expelled
    }

    /// Whether it can be relied on to pass things on.
    pub(crate) fn relays(&self) -> bool {
        !self.record.is_leaf() && !self.mute
    }

    pub(crate) fn is_speaker(&self) -> bool {
        self.regard == Regard::Speaker
    }

    /// Whether its record is the word of the avatar itself or of the backbone, with no peer between.
    pub(crate) fn is_first_hand(&self) -> bool {
        [self.record.id, VisitId::BACKBONE].contains(&self.from)
    }

    /// Whether its record is one that the backbone streams, and no hint.
    pub(crate) fn is_streamed(&self) -> bool {
        self.from == VisitId::BACKBONE && self.record.status() == Status::Present
    }

    /// What to hold in place of the record, given one that came over the link `from`; if anything.
    fn updated_by(&self, record: &Record, dated: Time, from: VisitId) -> Option<Record> {
        let replaces = match (self.record.status(), record.status()) {
            // First-hand knowledge always wins.
            _ if self.linked != (from == record.id) => !self.linked && *record != self.record,
            (Status::Present, Status::Hint) => self.lapsed,
            (Status::Lost, Status::Hint) => dated - self.dated > LOSS_SETTLES,
            _ => return self.record.updated_by(record),
        };
        replaces.then(|| record.clone())
    }

    /// Whether `record`, though it has nothing new, says what the one held does. Each sender leaves
    /// out the versions that change too little, so two of them seldom hold the same.
    fn is_confirmed_by(&self, record: &Record, from: VisitId) -> bool {
        *record == self.record
            || (!self.linked || from == record.id)
                && record.membership == self.record.membership
                && record.status() == Status::Present
                && self.record.keeps_course_of(record)
    }
}

/// Where a record came from.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Provenance {
    /// The link that it came over.
    pub(crate) from: VisitId,
    /// The link that leads towards its avatar.
    pub(crate) route: VisitId,
}

impl Provenance {
    pub(crate) fn link(from: VisitId) -> Self {
        Self { from, route: from }
    }
}

/// What became of a record.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Learned {
    /// It is the latest of its avatar.
    News(Entry, Change),
    /// The peer knew as much.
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
    style: Style,
}

impl View {
    pub(crate) fn new(now: Time, range: Range, style: Style) -> Self {
        let (entries, by_id, by_mark) = Default::default();
        Self { entries, by_id, by_mark, surveyed: now, centre: Place::default(), range, style }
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

    pub(crate) fn entries(&self) -> Vec<Entry> {
        self.entries.iter().map(|(entry, _)| entry).collect()
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Known> {
        self.entries.iter_mut().map(|(_, known)| known)
    }

    /// Where a record from `dated` puts its avatar, at the same instant as every other place.
    pub(crate) fn place_of(&self, record: &Record, dated: Time) -> Place {
        Place::of(record, self.surveyed.seconds_since(dated))
    }

    /// Takes in a record that was made at `dated`.
    pub(crate) fn learn(
        &mut self,
        now: Time,
        record: Record,
        dated: Time,
        provenance: Provenance,
    ) -> Learned {
        if now - dated > record.lifetime() || dated - now > MOST_AHEAD {
            return Learned::Nothing;
        }
        let from = provenance.from;
        let Some(entry) = self.find(record.id) else {
            return self.insert(now, record, dated, provenance);
        };
        let learned = match self.entries[entry].updated_by(&record, dated, from) {
            Some(updated) => {
                // A channel that a peer brought stays hearsay, whoever brings the others.
                let known = &mut self.entries[entry];
                if updated == record || from != VisitId::BACKBONE {
                    (known.from, known.route) = (from, provenance.route);
                }
                let dated = if updated.stamp() == record.stamp() { dated } else { known.dated };
                Learned::News(entry, self.replace(now, entry, updated, dated))
            }
            None if self.entries[entry].is_confirmed_by(&record, from) => Learned::Repeat(entry),
            None => {
                let known = &mut self.entries[entry];
                if known.linked
                    && record.supersedes(
                        known.hearsay.as_deref().map_or(&known.record, |(held, _)| held),
                    )
                {
                    known.hearsay = Some((record, from).into());
                }
                return Learned::Nothing;
            }
        };
        let known = &mut self.entries[entry];
        known.hearsay.take_if(|hearsay| !hearsay.0.supersedes(&known.record));
        if from == record.id {
            (known.linked, known.from, known.route) = (true, from, from);
        }
        (known.heard, known.lapsed) = (now, false);
        learned
    }

    fn insert(
        &mut self,
        now: Time,
        record: Record,
        dated: Time,
        Provenance { from, route }: Provenance,
    ) -> Learned {
        if self.entries.len() >= MAX_KNOWN {
            return Learned::Nothing;
        }
        self.by_id.insert(record.id, self.entries.vacant_key());
        self.by_mark.insert(record.mark(), self.entries.vacant_key());
        let known = Known {
            dated,
            heard: now,
            changed: Time::LONG_AGO,
            swerve: 0.0,
            from,
            route,
            streamed: None,
            place: self.place_of(&record, dated),
            jumped_from: None,
            lapsed: false,
            linked: from == record.id,
            mute: false,
            hearsay: None,
            regard: Regard::Usual,
            shown: None,
            playback: Playback::new(now, &record, dated, self.style).into(),
            record,
        };
        Learned::News(self.entries.insert(known), Change::Event)
    }

    fn replace(&mut self, now: Time, entry: Entry, record: Record, dated: Time) -> Change {
        let place = self.place_of(&record, dated);
        let known = &mut self.entries[entry];
        let change = record.change_from(&known.record);
        if record.motion != known.record.motion {
            let moved = known.place.now.distance(place.now) > self.range.update - self.range.lapse;
            known.jumped_from = (moved && known.is_current()).then_some(known.place.now);
        }
        if change != Change::Slight {
            (known.changed, known.swerve) = (now, known.place.swerve_to(&place));
        }
        let is_smooth = known.shown.is_some() && change != Change::Event;
        known.playback.follow(now, (&known.record, &record), dated, self.style, is_smooth);
        self.by_mark.remove(&known.record.mark());
        self.by_mark.insert(record.mark(), entry);
        (known.record, known.dated, known.place) = (record, dated, place);
        change
    }

    /// Notes that the backbone keeps `id` up to date, or has just `withdrawn` from that.
    pub(crate) fn note_streamed(&mut self, now: Time, id: VisitId, withdrawn: bool) {
        let Some(known) = self.by_id.get(&id).map(|&entry| &mut self.entries[entry]) else {
            return;
        };
        known.streamed = (!withdrawn).then_some(now);
        // Nobody would say so if it stopped, and its prediction might walk into view.
        known.lapsed |= withdrawn
            && !known.linked
            && known.is_streamed()
            && !known.place.is_within(self.range.hide, &self.centre);
    }

    /// The local clock has been found to be ahead by that many microseconds more than was thought.
    pub(crate) fn shift(&mut self, micros: i64) {
        for known in self.iter_mut() {
            known.dated = known.dated.shifted(micros);
            known.playback.shift(micros);
        }
    }

    /// Stops believing every record until it is sent again.
    pub(crate) fn doubt_everything(&mut self) {
        self.iter_mut().for_each(|known| known.lapsed = true);
    }

    /// Notes that `id` is no longer heard from directly, and returns what others have said of it since.
    pub(crate) fn unlink(&mut self, id: VisitId) -> Option<(Record, VisitId)> {
        let known = self.entries.get_mut(*self.by_id.get(&id)?)?;
        known.linked = false;
        known.hearsay.take().map(|hearsay| *hearsay)
    }

    /// Moves every avatar to where its record predicts, and forgets those whose records have expired.
    /// The backbone's promises hold if it made them since it was `interrupted`.
    pub(crate) fn survey(
        &mut self,
        now: Time,
        centre: Place,
        interrupted: Time,
        mut forget: impl FnMut(&Known),
    ) {
        (self.surveyed, self.centre) = (now, centre);
        self.entries.retain(|_, known| {
            known.place = Place::of(&known.record, now.seconds_since(known.dated));
            known.lapsed |= !known.linked
                && !known.is_speaker()
                && known.streamed.is_none_or(|streamed| streamed < interrupted)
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
