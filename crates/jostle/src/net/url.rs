//! A backbone's address, as a game gives it.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::str::FromStr;

use super::socket::canonical;

/// `host:port`, or a URL that also says whether the backbone has TLS. UDP goes to the same port.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Url {
    secure: bool,
    authority: String,
}

impl Url {
    /// `host:port`.
    pub(crate) fn authority(&self) -> &str {
        &self.authority
    }

    /// Its address, if it has no name to look up.
    pub(crate) fn literal(&self) -> Option<SocketAddr> {
        self.authority.parse().ok().map(canonical)
    }

    pub(crate) fn is_loopback(&self) -> bool {
        let is_local = |at: SocketAddr| at.ip().is_loopback() || at.ip().is_unspecified();
        self.literal()
            .map_or_else(|| self.authority.to_lowercase().starts_with("localhost:"), is_local)
    }

    pub(super) fn is_secure(&self) -> bool {
        self.secure
    }

    pub(super) fn websocket(&self) -> String {
        format!("{}://{}/ws", if self.secure { "wss" } else { "ws" }, self.authority)
    }
}

impl FromStr for Url {
    type Err = io::Error;

    fn from_str(text: &str) -> io::Result<Self> {
        let invalid = |cause: String| io::Error::new(ErrorKind::InvalidInput, cause);
        let text = text.trim();
        if !text.contains("://") {
            return match text.rsplit_once(':').map(|(host, port)| (host, port.parse::<u16>())) {
                Some((host, Ok(_))) if !host.is_empty() => {
                    Ok(Self { secure: false, authority: text.into() })
                }
                _ => Err(invalid("it lacks a host, or a port from 0 to 65535".into())),
            };
        }
        let uri =
            tungstenite::http::Uri::from_str(text).map_err(|error| invalid(error.to_string()))?;
        let (secure, port) = match uri.scheme_str() {
            Some("ws" | "http") => (false, 80),
            Some("wss" | "https") => (true, 443),
            _ => return Err(invalid("the scheme is not ws, wss, http or https".into())),
        };
        match (uri.host(), uri.path()) {
            (Some(host), "/" | "/ws") => {
                Ok(Self { secure, authority: format!("{host}:{}", uri.port_u16().unwrap_or(port)) })
            }
            _ => Err(invalid("a backbone's URL has a host, and no path".into())),
        }
    }
}
