//! What a client does over HTTP: the login, and the region's event queue.

mod accounts;
mod events;
mod login;
mod xml;

use std::sync::Arc;
use std::time::Duration;

use ureq::http::Uri;
use ureq::tls::TlsConfig;

pub use self::accounts::{Account, AccountsError};
pub(crate) use self::events::EventQueue;
pub use self::events::Interruption;
pub use self::login::{Login, LoginError, Start};
use self::xml::Element;

/// The longest reply is a login's, which may list every folder of the account's inventory.
const MOST_REPLY_BYTES: u64 = 8 << 20;

/// A login service, and the means to reach its regions' web services.
#[derive(Debug, Clone)]
pub struct Grid {
    login_uri: String,
    http: ureq::Agent,
}

/// Why a login URI cannot be used. It is not quoted, as it may hold a password.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum UriError {
    #[error("--login-uri must be a web address, such as http://127.0.0.1:9000/")]
    NotHttp,
    #[error("--login-uri must not hold a user or a password; those belong in --accounts")]
    Credentials,
}

/// Why an exchange over HTTP failed.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum HttpError {
    #[error(transparent)]
    Transport(#[from] ureq::Error),
    #[error("the answer has HTTP status {0}")]
    Status(u16),
    #[error("the answer is not well-formed XML")]
    NotXml,
    #[error("the answer has no valid {0}")]
    Lacks(&'static str),
}

impl Grid {
    /// The grid whose login service is at `login_uri`. Nothing is sent yet.
    pub fn new(login_uri: &str) -> Result<Self, UriError> {
        let uri: Uri = login_uri.parse().map_err(|_| UriError::NotHttp)?;
        match (uri.scheme_str(), uri.authority()) {
            (_, Some(host)) if host.as_str().contains('@') => return Err(UriError::Credentials),
            (Some("http" | "https"), Some(_)) => {}
            _ => return Err(UriError::NotHttp),
        }
        #[expect(deprecated, reason = "it lacks only post-quantum key exchange")]
        let cryptography = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(cryptography).build();
        let config = ureq::Agent::config_builder()
            .tls_config(tls)
            .http_status_as_error(false)
            // A password goes to the address that the user gave, and nowhere else.
            .max_redirects(0)
            // A region expects HTTP from the address that its datagrams come from.
            .proxy(None)
            // It also closes idle connections without notice, and a login cannot be repeated.
            .max_idle_connections(0);
        Ok(Self { login_uri: login_uri.to_owned(), http: config.build().into() })
    }

    /// The address of its login service.
    pub fn login_uri(&self) -> &str {
        &self.login_uri
    }

    fn post(
        &self,
        url: &str,
        (content_type, body): (&str, &str),
        timeout: Duration,
    ) -> Result<Element, HttpError> {
        let request = self.http.post(url).config().timeout_global(Some(timeout)).build();
        let mut response = request.content_type(content_type).send(body)?;
        if !response.status().is_success() {
            return Err(HttpError::Status(response.status().as_u16()));
        }
        let bytes = response.body_mut().with_config().limit(MOST_REPLY_BYTES).read_to_vec()?;
        Element::parse(&String::from_utf8_lossy(&bytes)).ok_or(HttpError::NotXml)
    }
}
