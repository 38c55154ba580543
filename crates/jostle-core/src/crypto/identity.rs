//! A key pair, and what can be done with it.

use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha20Rng;
use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{CryptoResolver, FallbackResolver};
use snow::types::{Cipher, Dh, Hash, Random};
use snow::{Builder, HandshakeState};

use super::suite::{PublicKey, Signature, Suite};
use crate::base::VERSION;

/// The key of every development backbone. Such a backbone admits anyone, so a secret would guard
/// nothing, and a known key lets a peer log in in one round trip with no set-up.
pub const DEVELOPMENT_SECRET: [u8; 32] = *b"jostle: a key for development...";

/// Links: the dialer knows the other's key, and both are authenticated in one round trip.
const LINK_PATTERN: &str = "Noise_IK_25519_ChaChaPoly_BLAKE2s";
/// Direct messages: one message that only its recipient can read.
const SEAL_PATTERN: &str = "Noise_N_25519_ChaChaPoly_BLAKE2s";
/// What [`Identity::seal`] adds: an ephemeral key and a tag.
const SEAL_OVERHEAD: usize = 48;

/// A key pair, with the suite that it belongs to.
#[derive(Clone)]
pub struct Identity {
    suite: &'static dyn Suite,
    secret: [u8; 32],
    key: PublicKey,
}

impl Identity {
    /// The key pair that grows from `secret`.
    pub fn new(suite: &'static dyn Suite, secret: [u8; 32]) -> Self {
        Self { suite, secret, key: suite.public_key(&secret) }
    }

    /// The public half.
    pub fn key(&self) -> PublicKey {
        self.key
    }

    pub(crate) fn suite(&self) -> &'static dyn Suite {
        self.suite
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Signature {
        self.suite.sign(&self.secret, message)
    }

    /// Starts a link's handshake with the holder of `key`.
    pub(crate) fn initiate(&self, key: &PublicKey, entropy: [u8; 32]) -> Option<HandshakeState> {
        self.noise(LINK_PATTERN, Some(key), entropy)
    }

    /// Prepares for the first message of a link's handshake.
    pub(crate) fn respond(&self, entropy: [u8; 32]) -> Option<HandshakeState> {
        self.noise(LINK_PATTERN, None, entropy)
    }

    /// Encrypts `message` for the holder of `key` alone.
    pub(crate) fn seal(
        &self,
        key: &PublicKey,
        message: &[u8],
        entropy: [u8; 32],
    ) -> Option<Vec<u8>> {
        let mut sealed = vec![0; message.len() + SEAL_OVERHEAD];
        self.noise(SEAL_PATTERN, Some(key), entropy)?.write_message(message, &mut sealed).ok()?;
        Some(sealed)
    }

    /// Decrypts what was sealed for this key.
    pub(crate) fn unseal(&self, sealed: &[u8]) -> Option<Vec<u8>> {
        let mut message = vec![0; sealed.len().checked_sub(SEAL_OVERHEAD)?];
        // The reader of a one-way message makes no key, so it draws no entropy.
        self.noise(SEAL_PATTERN, None, [0; 32])?.read_message(sealed, &mut message).ok()?;
        Some(message)
    }

    /// The initiator's state if the other's key is given, and otherwise the responder's.
    fn noise(
        &self,
        pattern: &str,
        other: Option<&PublicKey>,
        entropy: [u8; 32],
    ) -> Option<HandshakeState> {
        const PROLOGUE: [u8; 7] = [b'j', b'o', b's', b't', b'l', b'e', VERSION];
        let resolver = FallbackResolver::new(Box::new(Entropy(entropy)), self.suite.primitives());
        let secret = self.suite.exchange_secret(&self.secret);
        let builder = Builder::with_resolver(pattern.parse().ok()?, Box::new(resolver))
            .prologue(&PROLOGUE)
            .and_then(|builder| builder.local_private_key(&secret))
            .ok()?;
        match other {
            Some(key) => {
                let key = self.suite.exchange_key(key)?;
                builder.remote_public_key(&key).ok()?.build_initiator().ok()
            }
            None => builder.build_responder().ok(),
        }
    }
}

/// Gives Noise the caller's randomness, so that nothing in this crate reads the system's.
struct Entropy([u8; 32]);

impl CryptoResolver for Entropy {
    fn resolve_rng(&self) -> Option<Box<dyn Random>> {
        Some(Box::new(Stream(ChaCha20Rng::from_seed(self.0))))
    }

    fn resolve_dh(&self, _: &DHChoice) -> Option<Box<dyn Dh>> {
        None
    }

    fn resolve_hash(&self, _: &HashChoice) -> Option<Box<dyn Hash>> {
        None
    }

    fn resolve_cipher(&self, _: &CipherChoice) -> Option<Box<dyn Cipher>> {
        None
    }
}

struct Stream(ChaCha20Rng);

impl Random for Stream {
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), snow::Error> {
        self.0.fill_bytes(bytes);
        Ok(())
    }
}
