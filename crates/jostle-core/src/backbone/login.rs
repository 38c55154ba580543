//! From a peer's first datagram to its pass, and from there to the end of its visit.

use std::net::SocketAddr;

use rand::Rng;
use rand::seq::IteratorRandom;

use super::entry::Entries;
use super::federation::{Lookout, SpaceKey};
use super::member::Login;
use super::space::Space;
use super::{Backbone, Event, Parting, Terms};
use crate::link::{AT_ONCE, Knock, PATIENCE, Slot};
use crate::peer::{MAX_FALLBACKS, MAX_SPACE_NAME};
use crate::range::{Place, Range};
use crate::traffic::Dropped;
use crate::trust::{Claims, Gate, Pass, Salt};
use crate::wire::{
    Address, Credential, Frame, Hello, MAX_ADDRESSES, Refusal, Status, Verdict, Welcome, codec,
};
use crate::{Time, VisitId};

/// A newcomer is sent this many of the latest revocations, which leaves room in its link's queue.
const REVOCATIONS_TOLD: usize = 256;

impl Backbone {
    pub(super) fn knocked(
        &mut self,
        now: Time,
        from: Address,
        knock: Knock,
    ) -> Result<(), Dropped> {
        let hello: Hello = codec::decode(&knock.payload).ok_or(Dropped::Junk)?;
        let id = VisitId::of(&hello.key);
        if !knock.is_from(self.config.suite, &hello.key) || hello.space.len() > MAX_SPACE_NAME {
            return Err(Dropped::Forged);
        }
        if let Some(space) = self.spaces.of(id) {
            match space.members.get(&id) {
                _ if space.gate.space() != hello.space => return Err(Dropped::Forged),
                Some(member) if member.login.claims.key != hello.key => {
                    return Err(Dropped::Forged);
                }
                Some(member) if member.serial >= hello.serial => return Err(Dropped::Replayed),
                _ => {}
            }
        }
        let verdict = self.config.door.terms(&hello.space).and_then(|terms| {
            let claims = self.claims_for(now, &hello)?;
            self.check_room(from, &hello, &claims, terms)?;
            Ok((claims, terms))
        });
        match verdict {
            Ok((claims, terms)) => match self.referral(now, from, &hello, terms) {
                Some(node) => self.post.links.decline(now, knock, id, &Verdict::Referral(node)),
                None => self.admit(now, (from, knock), &hello, claims, terms),
            },
            Err(refusal) => {
                self.post.links.decline(now, knock, id, &Verdict::Refusal(refusal.clone()));
                self.events.push(Event::Refused { space: hello.space, address: from, refusal });
            }
        }
        Ok(())
    }

    /// The node whose ground a first login is on, if that is another. A redirect would come to the
    /// same, but only after this node had begun to listen there, and had told every other of it.
    fn referral(
        &self,
        now: Time,
        from: Address,
        hello: &Hello,
        terms: Terms,
    ) -> Option<SocketAddr> {
        let bus = self.post.bus.as_ref().filter(|_| hello.serial == 1 && from.udp().is_some())?;
        let space = SpaceKey::of(self.config.suite, &hello.space, hello.scheme);
        let point = Place::of(hello.record.as_ref()?, 0.0).now;
        Lookout::new(space, Range::new(terms.view_distance_m)).owner(now, bus, point)
    }

    fn gate(&self, space: &str) -> Gate {
        Gate::new(self.config.suite, self.identity.key(), space)
    }

    /// What the visit's pass will say. A pass that is shown earns one that ends no later.
    fn claims_for(&self, now: Time, hello: &Hello) -> Result<Claims, Refusal> {
        let claims = match &hello.credential {
            Credential::Token(token) => Claims {
                key: hello.key,
                issued: now,
                expiry: now + self.config.pass_lifetime,
                address: Default::default(),
                user: self.config.door.user(&hello.space, token.as_deref(), now)?,
            },
            Credential::Pass(pass) => (self.gate(&hello.space).check(pass, now))
                .filter(|claims| claims.key == hello.key)
                .ok_or_else(|| Refusal::new(Refusal::TOKEN, "the pass has expired"))?,
        };
        self.sanctions.check(now, &claims)?;
        let other = self.other_visit(&claims).and_then(|other| self.spaces.member(other));
        let is_newer = |other: &Claims| other.issued > claims.issued || claims.issued == now;
        match other {
            Some(other) if hello.resuming && is_newer(&other.login.claims) => Err(replaced()),
            _ => Ok(claims),
        }
    }

    /// The visit that the same user has already.
    fn other_visit(&self, claims: &Claims) -> Option<VisitId> {
        let visit = self.spaces.by_user.get(&claims.user.as_ref()?.id);
        visit.copied().filter(|&visit| visit != claims.visit())
    }

    fn check_room(
        &self,
        from: Address,
        hello: &Hello,
        claims: &Claims,
        terms: Terms,
    ) -> Result<(), Refusal> {
        let space = self.spaces.named(&hello.space);
        let is_in = |id: VisitId| space.is_some_and(|space| space.members.contains_key(&id));
        let limits = &self.config.limits;
        let crowded = |address| self.spaces.visits_from(address) >= limits.visits_per_address;
        let full = |reason: &str| Err(Refusal::new(Refusal::FULL, reason));
        match space {
            Some(space) if space.scheme != hello.scheme => {
                let reason =
                    format!("the space runs the scheme {}, not {}", space.scheme, hello.scheme);
                Err(Refusal::new(Refusal::SPACE, reason))
            }
            // It has a place already, or takes over that of the visit which it replaces.
            _ if is_in(claims.visit()) || self.other_visit(claims).is_some_and(is_in) => Ok(()),
            _ if space.map_or(0, Space::population) + usize::from(!hello.resuming)
                > terms.capacity =>
            {
                full("the space is full")
            }
            _ if self.post.links.count() >= self.config.capacity => full("the backbone is full"),
            _ if limits.rationed(from.ip()).is_some_and(crowded) => {
                full("too many visits come from this address")
            }
            _ => Ok(()),
        }
    }

    fn admit(
        &mut self,
        now: Time,
        (from, knock): (Address, Knock),
        hello: &Hello,
        claims: Claims,
        terms: Terms,
    ) {
        let (id, salt) = (claims.visit(), Salt(self.rng.random()));
        let claims = Claims { address: salt.conceal(self.config.suite, from.ip()), ..claims };
        let arrival =
            self.spaces.named(&hello.space).zip(hello.record.as_ref()).filter(|_| hello.arriving);
        let entries = arrival.map_or_else(Entries::new, |(space, record)| {
            space.entries_for_login(now, id, Place::of(record, 0.0).now)
        });
        let welcome = Welcome {
            pass: Pass::issue(&self.identity, &hello.space, &claims),
            now,
            view_distance_m: terms.view_distance_m as f32,
            observed: from,
            salt,
            entries: arrival.map(|(space, _)| space.cards(&entries)).unwrap_or_default(),
        };
        if self.post.links.accept(now, knock, id, &Verdict::Welcome(welcome)).is_none() {
            return;
        }

        let before = self.spaces.member(id).map(|member| member.login.address);
        self.recount(before, Some(from));
        if before.is_none() {
            let (space, user) =
                (hello.space.clone(), claims.user.as_ref().map(|user| user.id.clone()));
            self.events.push(Event::LoggedIn {
                visit: id,
                space,
                user,
                address: from,
                resuming: hello.resuming,
            });
        }
        let local = hello.local.iter().copied().take(MAX_ADDRESSES).collect();
        let login = Login {
            claims,
            address: from,
            shown: (!hello.private).then_some(local),
            browser: hello.browser,
        };
        let gate = self.gate(&hello.space);
        let space = self.spaces.enter(id, &hello.space, || {
            let space = Space::new(hello.scheme, terms.view_distance_m, gate);
            self.post.bus.iter_mut().for_each(|bus| space.open(bus));
            space
        });
        space.log_in(now, &mut self.post, login, hello);
        space.start_walks(&mut self.post, id, &entries);
    }

    /// The peer has shown that it got its pass, so its login was no replay.
    pub(super) fn confirmed(&mut self, now: Time, slot: Slot) {
        let id = self.post.links[slot].peer();
        for revocation in self.sanctions.revocations(now).take(REVOCATIONS_TOLD) {
            self.post.links.at(slot).send(&Frame::Revocation(revocation.clone()), AT_ONCE);
        }
        let fellows = self
            .fellows()
            .collect::<Vec<_>>()
            .into_iter()
            .choose_multiple(&mut self.rng, MAX_FALLBACKS);
        if !fellows.is_empty() {
            self.post.links.at(slot).send_lazily(&Frame::Fallbacks(fellows), now + PATIENCE);
        }
        self.proclaim(id);
        let user = self.spaces.member(id).and_then(|member| Some(member.user()?.id.clone()));
        if let Some(earlier) = user.and_then(|user| self.spaces.by_user.insert(user, id))
            && earlier != id
        {
            self.dismiss(now, earlier, replaced());
        }
    }

    /// The peer's datagrams now come from another address.
    pub(super) fn moved(&mut self, slot: Slot) -> Option<()> {
        let (id, address) = (self.post.links[slot].peer(), self.post.links[slot].path().address()?);
        let member = self.spaces.of_mut(id)?.members.get_mut(&id)?;
        let before = std::mem::replace(&mut member.login.address, address);
        self.recount(Some(before), Some(address));
        self.post.links.at(slot).send(&Frame::Observed(address), AT_ONCE);
        Some(())
    }

    fn recount(&mut self, from: Option<Address>, to: Option<Address>) {
        let [from, to] = [from, to].map(|address| self.config.limits.rationed(address?.ip()));
        self.spaces.recount(from, to);
    }

    /// Ends a visit, and tells it why.
    pub(super) fn dismiss(&mut self, now: Time, id: VisitId, refusal: Refusal) {
        if let Some(slot) = self.post.links.find(id) {
            self.post.links.at(slot).send(&Frame::Dismiss(refusal.clone()), AT_ONCE);
            self.post.links.close(now, slot);
        }
        self.log_out(now, id, Parting::Dismissed(refusal));
    }

    pub(super) fn log_out(&mut self, now: Time, id: VisitId, parting: Parting) -> Option<()> {
        let status = match parting {
            Parting::Moved => None,
            _ if self.draining => None,
            Parting::TimedOut => Some(Status::Lost),
            Parting::Closed | Parting::Dismissed(_) => Some(Status::Left),
        };
        let space = self.spaces.of_mut(id)?;
        let Login { claims, address, .. } = space.log_out(now, &mut self.post, id, status)?.login;
        let (space, user) = (space.gate.space().into(), claims.user.map(|user| user.id));
        if let Some(user) = user.as_ref().filter(|&user| self.spaces.by_user.get(user) == Some(&id))
        {
            self.spaces.by_user.remove(user);
        }
        self.recount(Some(address), None);
        self.events.push(Event::LoggedOut { visit: id, space, user, parting });
        Some(())
    }
}

pub(super) fn replaced() -> Refusal {
    Refusal::new(Refusal::REPLACED, "the same user has logged in again")
}
