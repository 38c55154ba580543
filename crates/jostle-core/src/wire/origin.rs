//! Telling an HTTP request that a program on this machine meant from one that some web page made.

use std::net::IpAddr;

/// Whether a request with these `Host` and `Origin` headers was addressed to no name that another's DNS
/// could point here, and came from no other site's page.
pub fn is_local(host: Option<&[u8]>, origin: Option<&[u8]>) -> bool {
    let Some(Ok(host)) = host.map(str::from_utf8) else { return false };
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| !port.ends_with(']'))
        .map_or(host, |(name, _)| name);
    let is_own = |origin: &[u8]| {
        ["http://", "https://"]
            .iter()
            .any(|scheme| origin.strip_prefix(scheme.as_bytes()) == Some(host.as_bytes()))
    };
    (name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok())
        && origin.is_none_or(is_own)
}
