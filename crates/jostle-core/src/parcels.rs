//! Profiles and speech: signed by their author, and fetched by whoever a record tells of them.
//!
//! Nothing here is learned only from a change. A record names the author's latest profile and its
//! recent speech; whoever lacks one asks the link that the record came over, which answers from
//! its shelf or asks in turn. Peers and the backbone run the same code.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::id::IdMap;
use crate::link::{AT_ONCE, Links};
use crate::trust::{Claims, Gate, Identity, Pass, User};
use crate::wire::{Frame, Item, Parcel, Record, codec};
use crate::{Time, VisitId};

/// How long an unanswered request waits before it is repeated, perhaps over another link.
const ASK_AGAIN: Duration = Duration::from_millis(700);
/// A request is dropped when nobody has renewed it for this long.
const WANT_LIFETIME: Duration = Duration::from_secs(3);
/// Speech is kept for as long as a record can mention it.
const SPEECH_LIFETIME: Duration = Duration::from_secs(15);
/// The most things said that are kept for one author: more than its rate allows it to mention.
pub(crate) const MAX_SPEECH: usize = 96;
/// The most requests outstanding: a whole view's profiles at once.
const MAX_WANTS: usize = 4096;
/// A parcel of more bytes than this can outlast [`ASK_AGAIN`] on its way, and a second copy would
/// only slow the first. So it is not given to the same link again for a while.
const LONG_PARCEL: usize = 1000;
const UNDER_WAY: Duration = Duration::from_secs(2);
const MAX_GIVEN: usize = 256;

/// What an author signs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Content {
    Profile(Profile),
    /// The author's `index`th thing said to those in view.
    Speech {
        index: u32,
        message: Message,
    },
    /// A message for one avatar. It travels sealed.
    Letter {
        to: VisitId,
        message: Message,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Profile {
    pub(crate) version: u32,
    pub(crate) bytes: Arc<[u8]>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Message {
    /// Its place among all of the author's messages.
    pub(crate) number: u32,
    /// When it was sent, on the backbone's clock.
    pub(crate) sent: Time,
    pub(crate) bytes: Arc<[u8]>,
}

impl Content {
    pub(crate) fn sign(&self, author: &Identity, pass: &Pass) -> Parcel {
        let content = codec::encode(self);
        Parcel { pass: pass.clone(), signature: author.sign(&signed_text(&content)), content }
    }

    /// A parcel's author and content, if both its pass and its signature hold.
    pub(crate) fn verify(parcel: &Parcel, gate: &Gate, shared_now: Time) -> Option<(Claims, Self)> {
        let claims = gate.check(&parcel.pass, shared_now)?;
        let genuine =
            gate.suite().verify(&claims.key, &signed_text(&parcel.content), &parcel.signature);
        Some((claims, codec::decode(&parcel.content).filter(|_| genuine)?))
    }

    fn answers(&self, item: Item) -> bool {
        match (self, item) {
            (Self::Profile(profile), Item::Profile(least)) => profile.version >= least,
            (Self::Speech { index, .. }, Item::Speech(wanted)) => *index == wanted,
            _ => false,
        }
    }
}

fn signed_text(content: &[u8]) -> Vec<u8> {
    codec::encode(&("jostle parcel", content))
}

struct Held {
    content: Content,
    parcel: Parcel,
    /// After this, others would refuse the parcel, or have no use for it.
    expiry: Time,
}

/// What is held of one author.
struct Shelf {
    claims: Claims,
    profile: Option<Held>,
    speech: VecDeque<Held>,
    /// When something was last put on it.
    stocked: Time,
}

struct Want {
    /// The links that wait for it.
    askers: SmallVec<[VisitId; 2]>,
    renewed: Time,
    asked: Time,
    attempts: u32,
}

/// The parcels held and wanted. Every `now` here is on the backbone's clock.
#[derive(Default)]
pub(crate) struct Parcels {
    shelves: IdMap<Shelf>,
    wants: IndexMap<(VisitId, Item), Want, FxBuildHasher>,
    /// The long parcels that links have lately been given, and when. They may still be on their way.
    given: Vec<(VisitId, VisitId, Item, Time)>,
    /// Whether avatars must prove their user before they are shown.
    pub(crate) users_required: bool,
}

impl Parcels {
    pub(crate) fn claims(&self, author: VisitId) -> Option<&Claims> {
        self.shelves.get(&author).map(|shelf| &shelf.claims)
    }

    pub(crate) fn user(&self, author: VisitId) -> Option<&User> {
        self.claims(author)?.user.as_ref()
    }

    pub(crate) fn profile(&self, author: VisitId) -> Option<&Profile> {
        match &self.shelves.get(&author)?.profile.as_ref()?.content {
            Content::Profile(profile) => Some(profile),
            _ => None,
        }
    }

    pub(crate) fn speech(&self, author: VisitId, index: u32) -> Option<&Message> {
        match &self.held(author, Item::Speech(index))?.content {
            Content::Speech { message, .. } => Some(message),
            _ => None,
        }
    }

    /// Whether the pass on the shelf of `author` names a user, and has expired.
    pub(crate) fn is_outdated(&self, now: Time, author: VisitId) -> bool {
        self.users_required && self.claims(author).is_some_and(|claims| now >= claims.expiry)
    }

    /// Whether the profile that `record` names is held, so that its avatar can be shown.
    pub(crate) fn can_show(&self, record: &Record) -> bool {
        record.profile == 0 && !self.users_required
            || self.held(record.id, Item::Profile(record.profile)).is_some()
    }

    fn held(&self, author: VisitId, item: Item) -> Option<&Held> {
        let shelf = self.shelves.get(&author)?;
        shelf.profile.iter().chain(&shelf.speech).find(|held| held.content.answers(item))
    }

    /// Resolves to fetch an item, for this endpoint or for the link to `asker`.
    pub(crate) fn want(&mut self, now: Time, author: VisitId, item: Item, asker: Option<VisitId>) {
        if self.wants.len() < MAX_WANTS || self.wants.contains_key(&(author, item)) {
            let fresh = || Want {
                askers: SmallVec::new(),
                renewed: now,
                asked: Time::LONG_AGO,
                attempts: 0,
            };
            let want = self.wants.entry((author, item)).or_insert_with(fresh);
            want.renewed = now;
            want.askers.extend(asker.filter(|asker| !want.askers.contains(asker)));
        }
    }

    /// The answer to a link's `Ask`. If there is none yet, the link gets it when it arrives.
    pub(crate) fn ask(
        &mut self,
        now: Time,
        author: VisitId,
        item: Item,
        asker: VisitId,
    ) -> Option<Frame> {
        let held = self.held(author, item).filter(|held| now < held.expiry);
        let Some(parcel) = held.map(|held| held.parcel.clone()) else {
            self.want(now, author, item, Some(asker));
            return None;
        };
        let is_repeat =
            self.given.iter().any(|&(to, by, what, _)| (to, by, what) == (asker, author, item));
        (!is_repeat).then(|| {
            self.note_given(now, asker, (author, item), &parcel);
            Frame::Parcel(parcel)
        })
    }

    fn note_given(
        &mut self,
        now: Time,
        to: VisitId,
        (author, item): (VisitId, Item),
        parcel: &Parcel,
    ) {
        if parcel.content.len() > LONG_PARCEL && self.given.len() < MAX_GIVEN {
            self.given.push((to, author, item, now));
        }
    }

    /// Whether `parcel` claims to be something that is wanted. Nothing else is worth verifying.
    pub(crate) fn awaits(&self, parcel: &Parcel) -> bool {
        let author = parcel.pass.unchecked_visit();
        self.wants.keys().any(|&(wanted, _)| Some(wanted) == author)
    }

    /// Shelves a genuine parcel, and returns the links that were waiting for it.
    pub(crate) fn stock(
        &mut self,
        now: Time,
        claims: Claims,
        content: Content,
        parcel: Parcel,
    ) -> Vec<VisitId> {
        let author = claims.visit();
        let answered = self
            .wants
            .extract_if(.., |&(wanted, item), _| wanted == author && content.answers(item));
        let mut askers = Vec::new();
        for (wanted, want) in answered.collect::<Vec<_>>() {
            want.askers.iter().for_each(|&asker| self.note_given(now, asker, wanted, &parcel));
            askers.extend(want.askers);
        }
        let newest = self.profile(author).map_or(0, |profile| profile.version);
        let empty = || Shelf {
            claims: claims.clone(),
            profile: None,
            speech: VecDeque::new(),
            stocked: now,
        };
        let shelf = self.shelves.entry(author).or_insert_with(empty);
        shelf.stocked = now;
        match content {
            Content::Profile(Profile { version, .. }) if version >= newest => {
                shelf.profile = Some(Held { content, parcel, expiry: claims.expiry });
                shelf.claims = claims;
            }
            Content::Speech { .. } => {
                shelf.speech.truncate(MAX_SPEECH - 1);
                shelf.speech.push_front(Held { content, parcel, expiry: now + SPEECH_LIFETIME });
            }
            Content::Profile(_) | Content::Letter { .. } => {}
        }
        askers
    }

    /// Sends the requests that are due, each over the link that `source` names for its
    /// author and the number of attempts so far.
    pub(crate) fn pursue(
        &mut self,
        now: Time,
        links: &mut Links,
        source: impl Fn(&Links, VisitId, u32) -> Option<VisitId>,
    ) {
        self.wants.retain(|&(author, item), want| {
            if now - want.asked >= ASK_AGAIN
                && let Some(link) = source(links, author, want.attempts).and_then(|id| links.to(id))
            {
                link.send(&Frame::Ask { author, item }, AT_ONCE);
                (want.asked, want.attempts) = (now, want.attempts + 1);
            }
            now - want.renewed < WANT_LIFETIME
        });
    }

    /// Forgets old speech, and the shelves of authors that no longer `matter`.
    pub(crate) fn tidy(&mut self, now: Time, matter: impl Fn(VisitId) -> bool) {
        self.given.retain(|&(.., given)| now - given < UNDER_WAY);
        self.shelves.retain(|&author, shelf| {
            shelf.speech.retain(|held| now < held.expiry);
            now - shelf.stocked < SPEECH_LIFETIME || matter(author)
        });
    }
}
