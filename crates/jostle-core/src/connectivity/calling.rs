//! Asking for a peer's address, and giving one's own so that those who pass it on cannot read it.

use rand::Rng;

use super::messages::Cargo;
use super::parts::Parts;
use super::peer_address::PeerAddress;
use crate::base::{VisitId, codec};
use crate::crypto::{Pass, PublicKey, Regard, Signature};

impl Parts {
    pub(crate) fn call(&mut self, to: VisitId, near: bool) -> Option<()> {
        let pass = self.uplink.admission.as_ref()?.pass.clone();
        self.route(to, &Cargo::Call { pass, near });

        Some(())
    }

    /// The key in a caller's pass, if that holds, and the caller is neither blocked nor expelled.
    pub(crate) fn caller(&mut self, pass: &Pass) -> Option<PublicKey> {
        let claims = self.uplink.verifier.check(pass, self.shared_now())?;
        let regard = self.moderation.regard(self.shared_now(), claims.visit(), Some(&claims));
        matches!(regard, Regard::Usual | Regard::Speaker).then_some(claims.key)
    }

    pub(crate) fn give_address(&mut self, to: &PublicKey) -> Option<()> {
        let address = self.peer_address();
        let signature = self.identity.sign(&signed_address(&address, to.visit()));
        let sealed =
            self.identity.seal(to, &codec::encode(&(address, signature)), self.rng.random())?;
        self.route(to.visit(), &Cargo::Address(sealed));

        Some(())
    }

    /// The address that its holder has given this peer. Unsigned, it could lure a handshake to anyone.
    pub(crate) fn unseal_address(&self, sealed: &[u8]) -> Option<PeerAddress> {
        let (address, signature): (PeerAddress, Signature) =
            codec::decode(&self.identity.unseal(sealed)?)?;
        let text = signed_address(&address, self.own.id());

        self.identity.suite().verify(&address.key, &text, &signature).then_some(address)
    }
}

fn signed_address(address: &PeerAddress, to: VisitId) -> Vec<u8> {
    codec::encode(&("jostle address", address, to))
}
