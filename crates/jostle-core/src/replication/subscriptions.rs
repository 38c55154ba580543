//! Which links are kept up to date on which avatars.

use rustc_hash::FxHashMap;

use crate::base::{IdSet, VisitId};

/// Pairs of a subscriber and a subject, found from either side.
#[derive(Debug, Default)]
pub(crate) struct Subscriptions {
    subjects: Index,
    subscribers: Index,
}

#[derive(Debug, Default)]
struct Index(FxHashMap<VisitId, IdSet>);

impl Index {
    fn of(&self, id: VisitId) -> impl ExactSizeIterator<Item = VisitId> {
        self.0.get(&id).map(|set| set.iter()).unwrap_or_default().copied()
    }

    fn remove(&mut self, id: VisitId, other: VisitId) {
        if self.0.get_mut(&id).is_some_and(|set| set.swap_remove(&other) && set.is_empty()) {
            self.0.remove(&id);
        }
    }

    /// Removes every pair of `id`, here and in the `opposite` index.
    fn forget(&mut self, id: VisitId, opposite: &mut Self) -> IdSet {
        let others = self.0.remove(&id).unwrap_or_default();
        others.iter().for_each(|&other| opposite.remove(other, id));
        others
    }
}

impl Subscriptions {
    pub(crate) fn subjects_of(
        &self,
        subscriber: VisitId,
    ) -> impl ExactSizeIterator<Item = VisitId> {
        self.subjects.of(subscriber)
    }

    pub(crate) fn subscribers_of(&self, subject: VisitId) -> impl Iterator<Item = VisitId> {
        self.subscribers.of(subject)
    }

    pub(crate) fn contains(&self, subscriber: VisitId, subject: VisitId) -> bool {
        self.subjects.0.get(&subscriber).is_some_and(|subjects| subjects.contains(&subject))
    }

    /// Returns whether the pair is new.
    pub(crate) fn insert(&mut self, subscriber: VisitId, subject: VisitId) -> bool {
        self.subjects.0.entry(subscriber).or_default().insert(subject)
            && self.subscribers.0.entry(subject).or_default().insert(subscriber)
    }

    pub(crate) fn remove(&mut self, subscriber: VisitId, subject: VisitId) {
        self.subjects.remove(subscriber, subject);
        self.subscribers.remove(subject, subscriber);
    }

    /// Returns the subjects that it had.
    pub(crate) fn forget_subscriber(&mut self, subscriber: VisitId) -> IdSet {
        self.subjects.forget(subscriber, &mut self.subscribers)
    }

    pub(crate) fn forget_subject(&mut self, subject: VisitId) {
        self.subscribers.forget(subject, &mut self.subjects);
    }
}
