//! Sending a member those who report around it, as a plain server does.
//!
//! An avatar is streamed from when it comes into range until the member is told that it no longer
//! is. So nobody goes on predicting one that has since stopped, or turned, out of range.

use std::time::Duration;

use super::outlets::Outlets;
use super::space::Space;
use crate::base::{AT_ONCE, IdSet, TICK, Time, VisitId};
use crate::replication::{Change, Place};
use crate::schemes::Tracking;
use crate::wire::Urgency;

/// A leaf with this many direct links, and this many who report around it, hears of nearly all of
/// those from its hosts as well. Its stream then waits for full packets.
const HOSTS: u16 = 2;
const CROWD: usize = 10;

const HOSTED_WAIT: Duration = Duration::from_millis(500);

impl Space {
    /// The members and remote members that are streamed the records of `id`, when that is at `place`.
    pub(super) fn audience(
        &self,
        now: Time,
        id: VisitId,
        place: Place,
    ) -> impl Iterator<Item = VisitId> {
        let streamed = match self.service.tracking {
            Tracking::Stream => Some(&self.indexes.reporters),
            _ => self.service.tends_overlay.then_some(&self.indexes.leaves),
        };
        let around = move |index| self.around(now, index, (id, place), self.range.update);
        streamed.into_iter().flat_map(around).map(|(other, _)| other)
    }

    /// Whether a reporting member is sent every record of those who report around it. A leaf on a
    /// rim may have no link that sees them.
    fn is_streamed(&self, id: VisitId) -> bool {
        matches!(self.service.tracking, Tracking::Stream)
            || self.service.tends_overlay && self.is_leaf(id)
    }

    /// Passes on the new record of `id`. One that has just arrived is sent to those around at once.
    pub(super) fn stream(&mut self, now: Time, outlets: &mut Outlets, id: VisitId, change: Change) {
        if let Some(report) = self
            .report_of(id)
            .filter(|report| change == Change::Event && !report.record.is_ending())
        {
            let audience: Vec<VisitId> = match self.speakers.contains(&id) {
                true => self.indexes.reporters.all().filter(|&other| other != id).collect(),
                false => self.audience(now, id, report.place(now)).collect(),
            };
            audience.into_iter().for_each(|other| self.subscribe(outlets, other, id, AT_ONCE));
        }
        self.notify_subscribers(now, outlets, id, change);
    }

    pub(super) fn notify_subscribers(
        &self,
        now: Time,
        outlets: &mut Outlets,
        id: VisitId,
        change: Change,
    ) {
        for subscriber in self.subscriptions.subscribers_of(id) {
            let earliest = match change {
                Change::Event => AT_ONCE,
                _ if self.is_hosted(subscriber) => now + HOSTED_WAIT,
                _ => now,
            };
            outlets
                .links
                .to(subscriber)
                .into_iter()
                .for_each(|link| link.feed.sender.notify(id, earliest));
        }
    }

    /// Starts streaming to a reporting member those who have come into its range, and withdraws those
    /// who have left it.
    pub(super) fn review_subscriptions(
        &mut self,
        now: Time,
        outlets: &mut Outlets,
        id: VisitId,
    ) -> Option<()> {
        let place = self.members.get(&id)?.place(now)?;
        let mut wanted: IdSet =
            self.speakers.iter().copied().filter(|&speaker| speaker != id).collect();
        if self.is_streamed(id) {
            let near = self.around(now, &self.indexes.reporters, (id, place), self.range.update);
            let kept = near.filter(|(other, there)| {
                there.is_within(self.range.offer, &place) || self.subscriptions.contains(id, *other)
            });
            wanted.extend(kept.map(|(other, _)| other));
        }
        let departed: Vec<VisitId> =
            self.subscriptions.subjects_of(id).filter(|other| !wanted.contains(other)).collect();
        for other in departed {
            self.subscriptions.remove(id, other);
            outlets.links.to(id)?.feed.sender.withdraw(other, now + TICK);
        }
        wanted.into_iter().for_each(|other| self.subscribe(outlets, id, other, now));
        Some(())
    }

    fn subscribe(
        &mut self,
        outlets: &mut Outlets,
        subscriber: VisitId,
        subject: VisitId,
        due: Time,
    ) {
        if self.members.contains_key(&subscriber)
            && self.subscriptions.insert(subscriber, subject)
            && let Some(link) = outlets.links.to(subscriber)
        {
            link.feed.sender.enqueue(subject, due, Urgency::Prompt);
        }
    }

    fn is_hosted(&self, id: VisitId) -> bool {
        self.service.tends_overlay
            && self.members.get(&id).is_some_and(|member| member.tally.direct >= HOSTS)
            && self.subscriptions.subjects_of(id).len() >= CROWD
    }
}
