//! A node's connection to NATS. It carries the core's bus, the bans, and the operator's questions.

mod bans;
mod bus;
mod polls;

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use async_nats::connection::State;
use async_nats::{Client, ConnectOptions, Event, ServerAddr};
use percent_encoding::percent_decode_str;
use tracing::{info, warn};

use super::StartError;
use super::http::Office;

/// A server that has not answered three pings, this far apart, is given up for another.
const PING_INTERVAL: Duration = Duration::from_secs(1);
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(3);
/// The wait between two rounds of attempts to connect again.
const RECONNECT: Duration = Duration::from_millis(250);
/// Messages that may wait on one subject. More are dropped.
const SUBJECT_BACKLOG: usize = 4096;
/// IP and TCP add about this to a segment, and a message is reckoned to take one.
const TCP_OVERHEAD: u64 = 52;
/// The verb, the numbers and the line ends of a NATS command.
const FRAMING: u64 = 12;

/// How a backbone reaches NATS, and so the other nodes of its federation.
///
/// ```no_run
/// use jostle::{Backbone, Nats};
///
/// let node = Backbone::development("127.0.0.1:7401").nats(Nats::new("nats://127.0.0.1:4222")).start()?;
/// # Ok::<(), jostle::StartError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Nats {
    urls: String,
    credentials: Option<String>,
    root_certificates: Option<PathBuf>,
    client_certificate: Option<(PathBuf, PathBuf)>,
    pub(super) advertised: Option<SocketAddr>,
}

impl Nats {
    /// The servers' URLs, with commas between them. `tls://` asks for TLS, and `user:password@` or
    /// `token@` logs in. They must have JetStream.
    pub fn new(urls: impl Into<String>) -> Self {
        Self {
            urls: urls.into(),
            credentials: None,
            root_certificates: None,
            client_certificate: None,
            advertised: None,
        }
    }

    /// Logs in with the text of a `.creds` file.
    pub fn credentials(mut self, credentials: impl Into<String>) -> Self {
        self.credentials = Some(credentials.into());
        self
    }

    /// Requires TLS, and trusts the certificates in this PEM file.
    pub fn root_certificates(mut self, file: impl Into<PathBuf>) -> Self {
        self.root_certificates = Some(file.into());
        self
    }

    /// Shows the servers the certificate in one PEM file, whose key is in the other.
    pub fn client_certificate(
        mut self,
        certificate_file: impl Into<PathBuf>,
        key_file: impl Into<PathBuf>,
    ) -> Self {
        self.client_certificate = Some((certificate_file.into(), key_file.into()));
        self
    }

    /// The address to which other nodes redirect peers, if it is not the one that this listens on.
    pub fn advertise(mut self, address: SocketAddr) -> Self {
        self.advertised = Some(address);
        self
    }

    pub(super) async fn connect(&self) -> Result<Fellowship, StartError> {
        let servers: Result<Vec<ServerAddr>, _> =
            self.urls.split(',').map(|url| url.trim().parse()).collect();
        let servers = servers.map_err(|cause| {
            StartError::Setting(format!(
                "cannot read the NATS URL: {cause}; in a password, write / as %2F"
            ))
        })?;
        let failure = |cause: &dyn fmt::Display| {
            let hosts: Vec<String> = servers
                .iter()
                .map(|server| format!("{}:{}", server.host(), server.port()))
                .collect();
            StartError::Nats(format!("cannot use NATS at {}: {cause}", hosts.join(", ")))
        };
        let options = self.options(&servers).map_err(|cause| failure(&cause))?;
        let client = options.connect(&servers[..]).await.map_err(|cause| failure(&cause))?;
        match client.server_info().jetstream {
            true => Ok(Fellowship { client, sent: Arc::default() }),
            false => Err(failure(&"it has no JetStream, where bans are kept; start it with -js")),
        }
    }

    fn options(&self, servers: &[ServerAddr]) -> std::io::Result<ConnectOptions> {
        let mut options = ConnectOptions::new()
            .name("jostle")
            .no_echo()
            .ping_interval(PING_INTERVAL)
            .connection_timeout(CONNECTION_TIMEOUT)
            .subscription_capacity(SUBJECT_BACKLOG)
            .reconnect_delay_callback(
                |attempts| if attempts <= 3 { Duration::ZERO } else { RECONNECT },
            )
            .event_callback(|event| async move {
                match event {
                    Event::Connected => info!("connected to NATS"),
                    Event::Disconnected => {
                        warn!("lost NATS; serving this node's own peers meanwhile")
                    }
                    Event::ClientError(_) => {}
                    event => warn!(%event, "NATS"),
                }
            });
        let plain = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        options = match servers
            .iter()
            .find_map(|server| Some((server.username()?, server.password())))
        {
            Some((user, Some(password))) => options.user_and_password(plain(user), plain(password)),
            Some((token, None)) => options.token(plain(token)),
            None => options,
        };
        if let Some(file) = &self.root_certificates {
            options = options.add_root_certificates(file.clone()).require_tls(true);
        }
        if let Some((certificate, key)) = self.client_certificate.clone() {
            options = options.add_client_certificate(certificate, key).require_tls(true);
        }
        self.credentials
            .iter()
            .try_fold(options, |options, credentials| options.credentials(credentials))
    }
}

/// Leaves out the URLs, which may hold a password.
impl fmt::Debug for Nats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Nats").finish_non_exhaustive()
    }
}

/// The connection, which mends itself.
#[derive(Clone)]
pub(super) struct Fellowship {
    client: Client,
    sent: Arc<AtomicU64>,
}

impl Fellowship {
    /// Sets its tasks going on the current runtime.
    pub(super) fn serve(&self, office: &Arc<Office>) {
        tokio::spawn(bus::run(self.clone(), office.clone()));
        tokio::spawn(bans::share(self.clone(), office.clone()));
        tokio::spawn(polls::answer(self.clone(), office.clone()));
    }

    pub(super) fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// The bytes received and sent, with an estimate for TCP and IP.
    pub(super) fn bytes(&self) -> (u64, u64) {
        let counts = self.client.statistics();
        let [bytes, messages] =
            [&counts.in_bytes, &counts.in_messages].map(|count| count.load(Ordering::Relaxed));
        (bytes + TCP_OVERHEAD * messages, self.sent.load(Ordering::Relaxed))
    }

    /// Counts something sent. The client's own count takes each payload twice.
    fn count_sent(&self, subject: &str, payload: usize) {
        self.sent.fetch_add(
            (subject.len() + payload) as u64 + FRAMING + TCP_OVERHEAD,
            Ordering::Relaxed,
        );
    }
}

/// Every subject is under one name, so that NATS can be shared, and a node's permissions kept narrow.
fn subject(suffix: &str) -> String {
    format!("jostle.{suffix}")
}
