//! A suite that protects nothing and costs next to nothing, with the real one's sizes.
//!
//! Handshakes run in full over it, and a packet for another session still fails to decrypt.

use std::hash::Hasher;

use jostle_core::crypto::{PublicKey, Signature, Suite};
use rustc_hash::FxHasher;
use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{BoxedCryptoResolver, CryptoResolver};
use snow::types::{Cipher, Dh, Hash, Random};

const TAG: usize = 16;

/// Every public key is its own secret, and nothing is encrypted.
#[derive(Debug, Clone, Copy)]
pub struct NullSuite;

/// A checksum of `parts`, repeated to fill `N` bytes.
fn checksum<const N: usize>(parts: &[&[u8]]) -> [u8; N] {
    let mut hasher = FxHasher::default();
    parts.iter().for_each(|part| hasher.write(part));
    let bytes = hasher.finish().to_le_bytes();
    std::array::from_fn(|i| bytes[i % bytes.len()])
}

impl Suite for NullSuite {
    fn public_key(&self, secret: &[u8; 32]) -> PublicKey {
        PublicKey(*secret)
    }

    fn sign(&self, secret: &[u8; 32], message: &[u8]) -> Signature {
        Signature([checksum(&[secret, message]); 2])
    }

    fn verify(&self, key: &PublicKey, message: &[u8], signature: &Signature) -> bool {
        self.sign(&key.0, message) == *signature
    }

    fn exchange_secret(&self, secret: &[u8; 32]) -> [u8; 32] {
        *secret
    }

    fn exchange_key(&self, key: &PublicKey) -> Option<[u8; 32]> {
        Some(key.0)
    }

    fn primitives(&self) -> BoxedCryptoResolver {
        Box::new(Self)
    }
}

impl CryptoResolver for NullSuite {
    fn resolve_rng(&self) -> Option<Box<dyn Random>> {
        None
    }

    fn resolve_dh(&self, _: &DHChoice) -> Option<Box<dyn Dh>> {
        Some(Box::new(Key::default()))
    }

    fn resolve_hash(&self, _: &HashChoice) -> Option<Box<dyn Hash>> {
        Some(Box::new(Key::default()))
    }

    fn resolve_cipher(&self, _: &CipherChoice) -> Option<Box<dyn Cipher>> {
        Some(Box::new(Key::default()))
    }
}

/// The whole state of each null primitive.
#[derive(Default)]
struct Key([u8; 32]);

impl Dh for Key {
    fn name(&self) -> &'static str {
        "null"
    }

    fn pub_len(&self) -> usize {
        self.0.len()
    }

    fn priv_len(&self) -> usize {
        self.0.len()
    }

    fn set(&mut self, secret: &[u8]) {
        self.0.copy_from_slice(secret);
    }

    fn generate(&mut self, rng: &mut dyn Random) -> Result<(), snow::Error> {
        rng.try_fill_bytes(&mut self.0)
    }

    fn pubkey(&self) -> &[u8] {
        &self.0
    }

    fn privkey(&self) -> &[u8] {
        &self.0
    }

    fn dh(&self, other: &[u8], out: &mut [u8]) -> Result<(), snow::Error> {
        out.iter_mut().zip(self.0.iter().zip(other)).for_each(|(out, (a, b))| *out = a ^ b);
        Ok(())
    }
}

impl Hash for Key {
    fn name(&self) -> &'static str {
        "null"
    }

    fn block_len(&self) -> usize {
        2 * self.0.len()
    }

    fn hash_len(&self) -> usize {
        self.0.len()
    }

    fn reset(&mut self) {
        *self = Self::default();
    }

    fn input(&mut self, data: &[u8]) {
        self.0 = checksum(&[&self.0, data]);
    }

    fn result(&mut self, out: &mut [u8]) {
        out[..self.0.len()].copy_from_slice(&self.0);
    }
}

impl Cipher for Key {
    fn name(&self) -> &'static str {
        "null"
    }

    fn set(&mut self, key: &[u8; 32]) {
        self.0 = *key;
    }

    fn encrypt(&self, nonce: u64, header: &[u8], plain: &[u8], out: &mut [u8]) -> usize {
        let tag: [u8; TAG] = checksum(&[&self.0, &nonce.to_le_bytes(), header, plain]);
        out[..plain.len()].copy_from_slice(plain);
        out[plain.len()..][..TAG].copy_from_slice(&tag);
        plain.len() + TAG
    }

    fn decrypt(
        &self,
        nonce: u64,
        header: &[u8],
        sealed: &[u8],
        out: &mut [u8],
    ) -> Result<usize, snow::Error> {
        let (plain, tag) = sealed.split_last_chunk::<TAG>().ok_or(snow::Error::Decrypt)?;
        if *tag != checksum(&[&self.0, &nonce.to_le_bytes(), header, plain]) {
            return Err(snow::Error::Decrypt);
        }
        out[..plain.len()].copy_from_slice(plain);
        Ok(plain.len())
    }
}
