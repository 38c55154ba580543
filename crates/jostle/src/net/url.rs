//! A backbone's address, as a game gives it.

use std::io::{self, ErrorKind};
use std::str::FromStr;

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
            return Ok(Self { secure: false, authority: text.into() });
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
