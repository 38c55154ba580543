//! The certificate of the TCP port, which is read again when its files change.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;
use tracing::{info, warn};

use super::StartError;
use super::text_file::read_text;

const RELOAD: Duration = Duration::from_secs(2);

/// A chain of certificates and its key, in PEM.
type Pems = [Vec<u8>; 2];

#[derive(Clone)]
pub(super) enum Certificate {
    Given(Pems),
    Files([PathBuf; 2]),
}

impl Certificate {
    fn read(&self) -> Result<Pems, StartError> {
        let read = |file| read_text(file).map(String::into_bytes).map_err(StartError::Setting);
        match self {
            Self::Given(pems) => Ok(pems.clone()),
            Self::Files([chain, key]) => Ok([read(chain)?, read(key)?]),
        }
    }
}

pub(super) struct Tls {
    certificate: Certificate,
    /// What was last read, and when.
    read: (Pems, Instant),
    acceptor: TlsAcceptor,
}

impl Tls {
    pub(super) fn new(certificate: Certificate) -> Result<Self, StartError> {
        let pems = certificate.read()?;
        Ok(Self { certificate, acceptor: acceptor(&pems)?, read: (pems, Instant::now()) })
    }

    /// A renewal writes its two files one after the other, so the last pair that fitted is kept.
    pub(super) fn acceptor(&mut self) -> TlsAcceptor {
        if self.read.1.elapsed() >= RELOAD {
            self.read.1 = Instant::now();
            if let Err(cause) = self.reload() {
                warn!(%cause, "keeping the last TLS certificate");
            }
        }
        self.acceptor.clone()
    }

    fn reload(&mut self) -> Result<(), StartError> {
        let pems = self.certificate.read()?;
        if pems != self.read.0 {
            self.read.0 = pems;
            self.acceptor = acceptor(&self.read.0)?;
            info!("using a new TLS certificate");
        }
        Ok(())
    }
}

#[allow(deprecated, reason = "the other provider takes minutes to build")]
fn acceptor([certificates, key]: &Pems) -> Result<TlsAcceptor, StartError> {
    let unusable = |what: &str, cause: &dyn fmt::Display| {
        StartError::Setting(format!("cannot use the TLS {what}: {cause}"))
    };
    let chain: Result<_, _> = CertificateDer::pem_slice_iter(certificates).collect();
    let chain = chain.map_err(|cause| unusable("certificates", &cause))?;
    let key = PrivateKeyDer::from_pem_slice(key)
        .map_err(|cause| unusable("key, which must be a private key in PEM", &cause))?;
    ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map(|config| Arc::new(config).into())
        .map_err(|cause| unusable("certificates with that key", &cause))
}
