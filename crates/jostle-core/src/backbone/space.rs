//! One space at the backbone: its members, and what they send.

use std::time::Duration;

use indexmap::map::Entry;
use rand_chacha::ChaCha20Rng;

use super::federation::{NodeId, SpaceKey, TileSubscriptions};
use super::member::{Login, Member, RemoteMember, Report};
use super::outlets::Outlets;
use super::spatial_index::SpatialIndexes;
use super::subscriptions::Subscriptions;
use crate::base::{IdMap, IdSet, Periodic, Stamp, Time, VisitId};
use crate::connectivity::{Hello, Seek};
use crate::crypto::PassVerifier;
use crate::replication::{BlobStore, Change, Range, Record, Status};
use crate::schemes::{Scheme, Service};

/// The end of a visit is kept this long, for links that must resend it.
const ENDING_KEPT: Duration = Duration::from_secs(5);
/// A newcomer's place in the overlay is first checked after this long, in case its walks failed.
const FIRST_CHECK: Duration = Duration::from_millis(1200);
/// Most who lose their cover have it back within this long.
const JUST_UNCOVERED: Duration = Duration::from_millis(2000);
/// How often remote members are moved in the index. The search allows for what they walk meanwhile.
const REMOTE_REVIEW: Duration = Duration::from_secs(1);

pub(super) struct Space {
    pub(super) scheme: Scheme,
    pub(super) service: Service,
    pub(super) range: Range,
    pub(super) verifier: PassVerifier,
    pub(super) members: IdMap<Member>,
    pub(super) key: SpaceKey,
    pub(super) remote_members: IdMap<RemoteMember>,
    pub(super) tiles: TileSubscriptions,
    /// How many members each other node has, and when it said so.
    pub(super) counts: Vec<(NodeId, u32, Time)>,
    remote_review: Periodic,
    pub(super) indexes: SpatialIndexes,
    /// The members and remote members whom everyone sees.
    pub(super) speakers: IdSet,
    pub(super) subscriptions: Subscriptions,
    /// The visits that have just ended, oldest first: the record that says so, and when.
    endings: IdMap<(Option<Record>, Time)>,
    pub(super) blobs: BlobStore,
}

impl Space {
    pub(super) fn new(scheme: Scheme, view_distance_m: f64, verifier: PassVerifier) -> Self {
        let (key, range) =
            (SpaceKey::of(verifier.suite(), verifier.space(), scheme), Range::new(view_distance_m));
        Self {
            key,
            remote_members: IdMap::default(),
            tiles: TileSubscriptions::new(key, range),
            counts: Vec::new(),
            remote_review: Periodic::new(REMOTE_REVIEW),
            scheme,
            service: scheme.service(),
            range,
            verifier,
            members: IdMap::default(),
            indexes: SpatialIndexes::new(range.offer - range.view),
            speakers: IdSet::default(),
            subscriptions: Subscriptions::default(),
            endings: IdMap::default(),
            blobs: BlobStore::default(),
        }
    }

    /// Whether nobody is here, or was a moment ago.
    pub(super) fn is_deserted(&self) -> bool {
        self.members.is_empty() && self.endings.is_empty()
    }

    /// The latest record of a member or a remote member.
    pub(super) fn report_of(&self, id: VisitId) -> Option<&Report> {
        match self.members.get(&id) {
            Some(member) => member.report.as_ref(),
            None => self.remote_members.get(&id).map(|remote| &remote.report),
        }
    }

    /// The same, or the record that has just ended a member's visit.
    pub(super) fn latest(&self, id: VisitId) -> Option<&Record> {
        self.report_of(id)
            .map(|report| &report.record)
            .or_else(|| self.endings.get(&id)?.0.as_ref())
    }

    pub(super) fn is_leaf(&self, id: VisitId) -> bool {
        match self.members.get(&id) {
            Some(member) => member.is_leaf(),
            None => self.remote_members.get(&id).is_some_and(|remote| remote.leaf),
        }
    }

    /// Whether a member has lost its cover so lately that it still has the links that gave it. On a
    /// rim that happens all the time, and most are covered again before they need any help.
    pub(super) fn is_just_uncovered(&self, now: Time, id: VisitId) -> bool {
        self.members.get(&id).is_some_and(|member| now - member.uncovered < JUST_UNCOVERED)
    }

    /// The message that starts a walk towards a member.
    pub(super) fn seek(&self, outlets: &Outlets, id: VisitId, arriving: bool) -> Option<Seek> {
        let (member, link) = (self.members.get(&id)?, &outlets.links[outlets.links.find(id)?]);
        // Dated any later than it was last heard, a hint would keep a crashed avatar alive.
        let hint = member.report.as_ref()?.record.restated(Status::Hint, Stamp::of(link.heard()));
        Some(Seek { peer_address: member.peer_address(), hint, hops: 0, arriving, dialling: false })
    }

    /// Starts a visit, or resumes one over a new link.
    pub(super) fn log_in(&mut self, now: Time, outlets: &mut Outlets, login: Login, hello: &Hello) {
        let id = login.claims.visit();
        self.endings.shift_remove(&id);
        self.forget_remote_member(id);
        let member = match self.members.entry(id) {
            Entry::Vacant(entry) => entry.insert(Member::new(now, login)),
            Entry::Occupied(entry) => {
                let member = entry.into_mut();
                member.login = login;
                member
            }
        };
        member.introduced.clear();
        self.subscriptions.forget_subscriber(id);
        member.next_check = now + FIRST_CHECK;
        let is_hidden = member.is_hidden();
        match member.is_speaker() {
            true => self.speakers.insert(id),
            false => self.speakers.swap_remove(&id),
        };
        self.set_mode(now, outlets, id, hello.serial, hello.reporting);
        if let Some(record) = hello.record.clone().filter(|record| record.id == id) {
            // The peer had no clock to date it by, so it stands only until the peer's own arrives.
            // Nor did it know whether others could reach it.
            let mut hint = record.with_status(Status::Hint);
            hint.motion.stamp = Stamp::of(now);
            hint.membership.leaf |= is_hidden;
            self.take_record(now, outlets, hint);
        }
    }

    /// Takes a member off the books. If its visit is over, with this `status`, tells those who were
    /// being sent it.
    pub(super) fn log_out(
        &mut self,
        now: Time,
        outlets: &mut Outlets,
        id: VisitId,
        status: Option<Status>,
    ) -> Option<Member> {
        let member = self.members.get(&id)?;
        let (place, last) =
            (member.place(now), member.report.as_ref().map(|report| &report.record));
        let ending = last
            .zip(status)
            .map(|(last, status)| last.restated(status, Stamp::of(now).after(last.stamp())));
        if let Some(ending) = &ending {
            self.publish_ending(outlets, member, ending.clone());
            if let Some(place) = place.filter(|_| member.is_leaf() && member.reporting) {
                self.announce_ending(now, outlets, id, place.now);
            }
            self.notify_subscribers(now, outlets, id, Change::Event);
            self.subscriptions.forget_subject(id);
        }
        self.subscriptions.forget_subscriber(id);
        self.speakers.swap_remove(&id);
        self.indexes.remove(id);
        self.endings.insert(id, (ending, now));
        self.members.swap_remove(&id)
    }

    /// Forgets the visits that ended a while ago, and returns them.
    pub(super) fn forget_endings(&mut self, now: Time) -> Vec<VisitId> {
        let old =
            self.endings.values().take_while(|&&(_, ended)| now - ended >= ENDING_KEPT).count();
        self.endings.drain(..old).map(|(id, _)| id).collect()
    }

    /// Takes a member's own record.
    pub(super) fn report(&mut self, now: Time, outlets: &mut Outlets, record: Record) {
        let record = match self.report_of(record.id) {
            _ if record.status() != Status::Present => None,
            Some(held) => held.updated_by(now, record),
            None => Some(record),
        };
        if let Some(record) = record {
            self.take_record(now, outlets, record);
        }
    }

    fn take_record(&mut self, now: Time, outlets: &mut Outlets, record: Record) {
        let id = record.id;
        let Some(member) = self.members.get_mut(&id) else { return };
        let change =
            member.report.as_ref().map_or(Change::Event, |old| record.change_from(&old.record));
        member.report = Some(Report::new(now, record));
        if change == Change::Event {
            member.next_scan = now;
            outlets.links.to(id).into_iter().for_each(|link| link.download.start_afresh(now));
        }
        self.pin(now, id);
        self.stream(now, outlets, id, change);
        self.publish_if_missed(now, outlets, id);
    }

    fn set_mode(
        &mut self,
        now: Time,
        outlets: &mut Outlets,
        id: VisitId,
        serial: u32,
        reporting: bool,
    ) {
        let Some(member) = self.members.get_mut(&id).filter(|member| member.serial < serial) else {
            return;
        };
        (member.serial, member.reporting) = (serial, reporting);
        if let Some(slot) = outlets.links.find(id) {
            outlets.links.set_idle_timeout(slot, member.idle_timeout());
        }
        self.pin(now, id);
        if !reporting {
            for subject in self.subscriptions.forget_subscriber(id) {
                outlets.links.to(id).into_iter().for_each(|link| link.feed.sender.cancel(subject));
            }
            self.publish(now, outlets, id);
        }
    }

    /// Brings a member's place in the indexes up to date.
    pub(super) fn pin(&mut self, now: Time, id: VisitId) {
        let Some(member) = self.members.get(&id) else { return };
        let Some(place) = member.place(now) else { return };
        self.indexes.put(id, place.now, member.reporting, member.is_leaf());
    }

    /// A member says whether it reports.
    pub(super) fn change_mode(
        &mut self,
        now: Time,
        outlets: &mut Outlets,
        id: VisitId,
        serial: u32,
        reporting: bool,
    ) {
        if let Some(member) =
            self.members.get_mut(&id).filter(|member| reporting && !member.reporting)
        {
            member.uncovered = now;
        }
        self.set_mode(now, outlets, id, serial, reporting);
    }

    /// A member asks for entry peers, and gives a `hint` of where it is.
    pub(super) fn enter(&mut self, now: Time, outlets: &mut Outlets, hint: Record) {
        if self.service.entry {
            let id = hint.id;
            self.take_record(now, outlets, hint.with_status(Status::Hint));
            self.find_entry_peers(now, outlets, id);
        }
    }

    pub(super) fn tick(&mut self, now: Time, outlets: &mut Outlets, rng: &mut ChaCha20Rng) {
        let due =
            self.members.iter().filter(|(_, member)| member.reporting && now >= member.next_scan);
        for id in due.map(|(&id, _)| id).collect::<Vec<VisitId>>() {
            self.pin(now, id);
            self.review_subscriptions(now, outlets, id);
            self.scan(now, outlets, id);
            self.check_overlay(now, outlets, id, rng);
            self.federate(now, outlets, id);
        }
        self.request_blobs(now, outlets);
        self.blobs.tidy(now, |author| self.members.contains_key(&author));
        if let Some(bus) = outlets.bus.as_mut().filter(|_| self.remote_review.fires(now)) {
            self.tend_remote_members(now, bus);
        }
    }
}
