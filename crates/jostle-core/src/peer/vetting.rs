//! Asking the backbone about those to whom the peer is linked, when it has more revocations than it tells.
//!
//! An avatar is seen only by way of a link of its own, so one that is refused those is refused by all.

use crate::base::{IdSet, VisitId};
use crate::connectivity::{Parts, ToBackbone};
use crate::crypto::Party;
use crate::replication::BlobStore;

/// One message asks about this many, which fit it whatever their ids.
const BATCH: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Vetting {
    /// The links that have been asked about; none until the backbone says to ask.
    vetted: Option<IdSet>,
}

impl Vetting {
    pub(super) fn start_afresh(&mut self) {
        self.vetted = Some(IdSet::default());
    }

    pub(super) fn review(&mut self, parts: &mut Parts, blobs: &BlobStore) -> Option<()> {
        let (vetted, backbone) = (self.vetted.as_mut()?, parts.links.direct(VisitId::BACKBONE)?);
        vetted.retain(|&id| parts.links.find(id).is_some());
        let links = parts.links.peers().map(|(_, link)| link.peer());
        let due = links.filter(|&id| {
            (!blobs.users_required || blobs.claims(id).is_some()) && vetted.insert(id)
        });
        let names = |id| {
            blobs
                .user(id)
                .map(|user| Party::User(user.id.clone()))
                .into_iter()
                .chain([Party::Visit(id)])
        };
        let parties: Vec<Party> = due.flat_map(names).collect();
        for batch in parties.chunks(BATCH) {
            parts.links.at(backbone).send(&ToBackbone::Vet(batch.into()), parts.now);
        }
        Some(())
    }
}
