//! What both directions of the mail work with.

use std::collections::VecDeque;

use crate::base::{AT_ONCE, VisitId};
use crate::connectivity::Parts;
use crate::crypto::Identity;
use crate::peer::event::Event;
use crate::replication::{BlobMessage, BlobStore, Content, SignedBlob};

/// With this many events unread, messages are neither accepted nor confirmed, so that their
/// senders learn that they were not delivered.
const MAX_EVENTS: usize = 1024;

/// The peer's key and its cache: what both directions of the mail work with.
pub(super) struct Desk {
    pub(super) identity: Identity,
    pub(super) blobs: BlobStore,
    pub(super) events: VecDeque<Event>,
}

impl Desk {
    pub(super) fn is_full(&self) -> bool {
        self.events.len() >= MAX_EVENTS
    }

    /// Signs content, and caches it for whoever asks. Fails before the first login.
    pub(super) fn publish(&mut self, parts: &mut Parts, content: Content) -> Option<()> {
        let admission = parts.uplink.admission.as_ref()?;
        let blob = content.sign(&self.identity, &admission.pass);
        let claims = admission.claims.clone();
        let askers = self.blobs.store(parts.shared_now(), claims, content, blob.clone());
        hand_out(parts, &askers, blob);
        Some(())
    }
}

pub(super) fn hand_out(parts: &mut Parts, askers: &[VisitId], blob: SignedBlob) {
    let message = BlobMessage::Blob(blob);
    for &asker in askers {
        if let Some(link) = parts.links.to(asker) {
            link.send(&message, AT_ONCE);
        }
    }
}
