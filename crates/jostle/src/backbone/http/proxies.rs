//! Whose address a request has, when it comes through reverse proxies.

use std::net::{IpAddr, SocketAddr};

use axum::http::HeaderMap;
use ipnet::IpNet;

use crate::backbone::StartError;

/// The proxies that the operator has named.
#[derive(Debug)]
pub(in crate::backbone) struct Proxies(Vec<IpNet>);

impl Proxies {
    pub(in crate::backbone) fn parse(texts: &[String]) -> Result<Self, StartError> {
        let parse = |text: &String| {
            let network =
                text.trim().parse().or_else(|_| text.trim().parse::<IpAddr>().map(IpNet::from));
            network.map_err(|_| {
                StartError::Setting(format!(
                    "the proxy {text:?} is not an IP address, nor a network such as 10.0.0.0/8"
                ))
            })
        };
        texts.iter().map(parse).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn contains(&self, ip: IpAddr) -> bool {
        self.0.iter().any(|network| network.contains(&ip))
    }

    /// Each proxy appends the address that it heard from, and what stands before that is the client's
    /// own word. The port stays that of the connection, to tell a client's connections apart.
    pub(super) fn client(&self, from: SocketAddr, headers: &HeaderMap) -> SocketAddr {
        let lines = headers.get_all("x-forwarded-for").iter().rev();
        let mut hops =
            lines.flat_map(|line| line.to_str().unwrap_or_default().rsplit(',')).map(str::trim);
        let parse =
            |hop: &str| hop.parse().ok().or_else(|| hop.parse().ok().as_ref().map(SocketAddr::ip));
        let mut ip = from.ip();
        while self.contains(ip)
            && let Some(earlier) = hops.next().and_then(parse)
        {
            ip = earlier.to_canonical();
        }
        SocketAddr::new(ip, from.port())
    }
}
