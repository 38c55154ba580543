//! The listeners whom carriers feed to the backbone, for those that it serves and for each other.

use std::time::Duration;

use smallvec::SmallVec;

use super::member::Report;
use super::outlets::Outlets;
use super::space::Space;
use crate::base::{IdSet, Time, VisitId};
use crate::replication::{Change, Update};
use crate::schemes::Tracking;

/// A listener that is no longer fed is kept this long, for its next carrier to take over.
pub(super) const HANDOVER: Duration = Duration::from_millis(400);
/// The most avatars that a carrier may speak of at once.
pub(super) const MAX_FED: usize = 256;
/// More than a listener has during any handover.
const MOST_CARRIERS: usize = 4;

#[derive(Debug)]
pub(super) struct Fed {
    pub(super) report: Report,
    /// Whether its carriers have all begun to miss probes.
    pub(super) is_doubtful: bool,
    /// Who feeds it, and until when: for good, unless it has been withdrawn.
    carriers: SmallVec<[(VisitId, Time); 2]>,
}

impl Fed {
    pub(super) fn carriers(&self) -> impl Iterator<Item = VisitId> {
        self.carriers.iter().map(|&(carrier, _)| carrier)
    }

    pub(super) fn is_fed_by(&self, carrier: VisitId) -> bool {
        self.carriers.contains(&(carrier, Time::NEVER))
    }

    fn note(&mut self, carrier: VisitId, until: Time) {
        self.carriers.retain(|&mut (held, _)| held != carrier);
        self.carriers.truncate(MOST_CARRIERS - 1);
        self.carriers.insert(0, (carrier, until));
    }
}

impl Space {
    /// Takes a member's update of one of its listeners, and passes it on to the other nodes.
    pub(super) fn feed(
        &mut self,
        now: Time,
        outlets: &mut Outlets,
        carrier: VisitId,
        update: Update,
    ) {
        if self.members.get(&carrier).is_some_and(|member| member.reporting)
            && self.is_carrier(carrier)
        {
            self.publish_fed(outlets, carrier, &update);
            self.take_fed(now, outlets, carrier, update);
        }
    }

    pub(super) fn take_fed(
        &mut self,
        now: Time,
        outlets: &mut Outlets,
        carrier: VisitId,
        Update { mut record, withdrawn }: Update,
    ) {
        let id = record.id;
        record.membership.relayed = true;
        let held = self.fed.get(&id).map(|fed| &fed.report);
        // Which visits the other nodes have is not known, only how many.
        let is_plausible = self.members.contains_key(&id)
            || outlets.bus.is_some() && self.fed.len() < self.population() + MAX_FED;
        if held.is_none() && (withdrawn || !is_plausible) {
            return;
        }
        let change = held.map_or(Change::Event, |held| record.change_from(&held.record));
        let news = match held {
            Some(held) => held.updated_by(now, record),
            None => Some(record),
        };
        let is_news = news.is_some();
        if let Some(report) = news.map(|record| Report::standing(now, record)) {
            let carriers = self.fed.swap_remove(&id).map(|fed| fed.carriers).unwrap_or_default();
            self.fed.insert(id, Fed { report, is_doubtful: false, carriers });
        }
        self.fed[&id].note(carrier, if withdrawn { now + HANDOVER } else { Time::NEVER });
        if is_news && !self.is_reporter(id) {
            self.pin(now, id);
            self.stream(now, outlets, id, change);
        }
    }

    /// Keeps the last `report` of one that has stopped reporting, until its carrier feeds it.
    pub(super) fn await_feed(&mut self, now: Time, report: Report) {
        let id = report.record.id;
        if self.service.tracking == Tracking::Hub && !report.record.is_ending() {
            let fed = self.fed.entry(id).or_insert(Fed {
                report: report.clone(),
                is_doubtful: false,
                carriers: SmallVec::new(),
            });
            if report.record.supersedes(&fed.report.record) {
                fed.report = report;
            }
            fed.note(id, now + HANDOVER);
        }
    }

    /// Stops counting on what `carrier` has fed so far, beyond `until`.
    pub(super) fn forsake(&mut self, carrier: VisitId, until: Time) {
        let fed = self.fed.values_mut().filter(|fed| fed.is_fed_by(carrier));
        fed.for_each(|fed| fed.note(carrier, until));
    }

    /// Moves the listeners along their predictions, and forgets those that nobody feeds.
    pub(super) fn tend_fed(&mut self, now: Time, outlets: &Outlets) {
        let carriers: IdSet = self.fed.values().flat_map(Fed::carriers).collect();
        for carrier in carriers {
            if !self.is_carrier(carrier) || !self.is_heard(now, carrier) {
                self.forsake(carrier, now);
            }
        }
        let ids: Vec<VisitId> = self.fed.keys().copied().collect();
        self.fed.retain(|_, fed| {
            fed.carriers.retain(|&mut (_, until)| now < until);
            let is_doubtful = fed.carriers().all(|id| {
                outlets.links.find(id).is_some_and(|slot| !outlets.links[slot].is_live())
            });
            fed.is_doubtful = is_doubtful;
            !fed.carriers.is_empty() && !fed.report.has_expired(now)
        });
        ids.into_iter().for_each(|id| self.pin(now, id));
    }
}
