//! An avatar's word that it has been handed a message. It is signed, since it goes by way of others.

use serde::{Deserialize, Serialize};

use crate::base::{VisitId, codec};
use crate::crypto::{Identity, PublicKey, Signature, Suite};

/// Confirms one message to its sender.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// The key of the visit that was handed it.
    pub key: PublicKey,
    /// The message's number.
    pub number: u32,
    signature: Signature,
}

impl Receipt {
    pub(crate) fn new(recipient: &Identity, sender: VisitId, number: u32) -> Self {
        Self {
            key: recipient.key(),
            number,
            signature: recipient.sign(&signed_text(sender, number)),
        }
    }

    pub(crate) fn is_genuine(&self, suite: &dyn Suite, sender: VisitId) -> bool {
        suite.verify(&self.key, &signed_text(sender, self.number), &self.signature)
    }
}

fn signed_text(sender: VisitId, number: u32) -> Vec<u8> {
    codec::encode(&("jostle receipt", sender, number))
}
