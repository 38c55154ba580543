//! Keys that a thread of their own keeps up to date, from files or from a provider's URL.

use std::collections::HashSet;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use tracing::{info, warn};
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::keys::{self, Key};
use crate::backbone::StartError;
use crate::backbone::text_file::{MAX_TEXT, read_text};

/// How often keys are read again, so that one which is withdrawn stops working.
const FILE_INTERVAL: Duration = Duration::from_secs(2);
const URL_INTERVAL: Duration = Duration::from_secs(300);
/// A token with an unknown `kid` has them read as soon as this long has passed since the last time.
const LEAST_INTERVAL: Duration = Duration::from_secs(3);
/// The most unknown `kid`s that are remembered. A token with another waits, and is not refused.
const MOST_SOUGHT: usize = 64;
const FETCH_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) enum Source {
    PemFiles(Vec<PathBuf>),
    JwksFile(PathBuf),
    JwksUrl(Uri),
}

pub(super) struct Keyring {
    held: Mutex<Held>,
    /// Wakes the thread, which ends when this is dropped.
    wake: Option<SyncSender<()>>,
}

struct Held {
    keys: Arc<[Key]>,
    /// When the last attempt to read them ended.
    tried: Instant,
    /// The unknown `kid`s that it was made for, and those that have come since.
    missing: HashSet<String>,
    sought: HashSet<String>,
}

impl Keyring {
    pub(super) fn fixed(keys: Vec<Key>) -> Arc<Self> {
        Self::new(keys, None)
    }

    fn new(keys: Vec<Key>, wake: Option<SyncSender<()>>) -> Arc<Self> {
        let (missing, sought) = Default::default();
        let held = Held { keys: keys.into(), tried: Instant::now(), missing, sought };
        Arc::new(Self { held: Mutex::new(held), wake })
    }

    /// Reads the keys, and goes on doing so.
    pub(super) fn follow(source: Source) -> Result<Arc<Self>, StartError> {
        let (wake, woken) = mpsc::sync_channel(1);
        let keyring = Self::new(source.read().map_err(StartError::Setting)?, Some(wake));
        let weak = Arc::downgrade(&keyring);
        let thread = thread::Builder::new().name("jostle-keys".into());
        thread.spawn(move || source.keep_up(&weak, &woken)).map_err(StartError::System)?;
        Ok(keyring)
    }

    pub(super) fn keys(&self) -> Arc<[Key]> {
        self.lock().keys.clone()
    }

    /// Has the keys read again for an unknown `kid`, unless that has just been done in vain.
    pub(super) fn may_yet_get(&self, kid: &str) -> bool {
        let (Some(wake), mut held) = (&self.wake, self.lock()) else { return false };
        if held.missing.contains(kid) && held.tried.elapsed() < LEAST_INTERVAL {
            return false;
        }
        if held.sought.len() < MOST_SOUGHT {
            held.sought.insert(kid.into());
        }
        let _ = wake.try_send(());
        true
    }

    fn lock(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Source {
    /// Anyone on the path of plain HTTP could put in a key of their own.
    pub(super) fn url(text: &str) -> Result<Self, StartError> {
        let is_loopback = |host: &str| {
            host == "localhost"
                || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        };
        let url = text.trim().parse().ok().filter(|url: &Uri| match url.scheme_str() {
            Some("http") => url.host().is_some_and(is_loopback),
            scheme => scheme == Some("https"),
        });
        url.map(Self::JwksUrl).ok_or_else(|| {
            StartError::Setting(format!(
                "the JWKS URL {text:?} must begin with https://, unless it is on loopback"
            ))
        })
    }

    fn read(&self) -> Result<Vec<Key>, String> {
        let in_file = |file: &PathBuf, parse: fn(&str) -> Result<Vec<Key>, String>| {
            parse(&read_text(file)?).map_err(|cause| format!("{}: {cause}", file.display()))
        };
        match self {
            Self::PemFiles(files) if files.is_empty() => {
                Err("no file of keys for tokens is given".into())
            }
            Self::PemFiles(files) => files.iter().try_fold(Vec::new(), |keys, file| {
                Ok([keys, in_file(file, keys::from_pem)?].concat())
            }),
            Self::JwksFile(file) => in_file(file, keys::from_jwks),
            Self::JwksUrl(url) => fetch(url)
                .map_err(|cause| cause.to_string())
                .and_then(|text| keys::from_jwks(&text))
                .map_err(|cause| format!("cannot get the tokens' keys from {url}: {cause}")),
        }
    }

    fn keep_up(&self, keyring: &Weak<Keyring>, woken: &mpsc::Receiver<()>) {
        let interval = if matches!(self, Self::JwksUrl(_)) { URL_INTERVAL } else { FILE_INTERVAL };
        let mut has_failed = false;
        while woken.recv_timeout(interval) != Err(RecvTimeoutError::Disconnected) {
            let Some(keyring) = keyring.upgrade() else { return };
            let rest = LEAST_INTERVAL.min(interval).saturating_sub(keyring.lock().tried.elapsed());
            thread::sleep(rest);
            let outcome = self.read();
            match (&outcome, std::mem::replace(&mut has_failed, outcome.is_err())) {
                (Err(cause), false) => warn!(cause, "keeping the tokens' last keys"),
                (Ok(_), true) => info!("the tokens' keys can be read again"),
                _ => {}
            }
            let keys = outcome.map_or_else(|_| keyring.keys(), Into::into);
            let mut held = keyring.lock();
            let missing = std::mem::take(&mut held.sought);
            *held = Held { keys, tried: Instant::now(), missing, sought: HashSet::new() };
            // Tokens that came meanwhile have been answered by this.
            let _ = woken.try_recv();
        }
    }
}

#[allow(deprecated, reason = "the other provider takes minutes to build")]
fn fetch(url: &Uri) -> Result<String, ureq::Error> {
    let system = rustls_native_certs::load_native_certs().certs;
    let roots = RootCerts::from(system.iter().map(|der| Certificate::from_der(der).to_owned()));
    let tls = TlsConfig::builder()
        .root_certs(roots)
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_global(Some(FETCH_TIMEOUT))
        .https_only(url.scheme_str() == Some("https"));
    config
        .build()
        .new_agent()
        .get(url)
        .call()?
        .body_mut()
        .with_config()
        .limit(MAX_TEXT)
        .read_to_string()
}
