//! A native peer's end of data channels to browsers, on the UDP socket that it has anyway.
//!
//! Browsers call, so this end only answers. It is given no SDP, only the fields that matter.

use std::collections::{BTreeMap, VecDeque};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use jostle_core::connectivity::{Candidate, ChannelNews, ChannelOrder, Description};
use jostle_core::wire::ChannelId;
use str0m::channel::{ChannelConfig, Reliability};
use str0m::config::{CryptoProvider, DtlsCert, Fingerprint};
use str0m::net::{Protocol, Receive};
use str0m::{Event, IceConnectionState, IceCreds, Input, Output, Rtc, RtcError};

/// A channel that has this many bytes unsent or unacknowledged drops more, as a full router would.
const BACKLOG_BYTES: usize = 32 * 1024;

/// Something that a channel has to say. Each call leaves a few; take them all before the next.
pub(crate) enum Outcome {
    /// A datagram for the UDP socket.
    Transmit(SocketAddr, Vec<u8>),
    /// A datagram for the peer.
    Datagram(ChannelId, Vec<u8>),
    News(ChannelId, ChannelNews),
}

struct Connection {
    rtc: Rtc,
    channel: str0m::channel::ChannelId,
    timeout: Instant,
}

#[derive(Default)]
pub(crate) struct WebRtc {
    /// Made when the first browser calls.
    keys: Option<(Arc<CryptoProvider>, DtlsCert)>,
    connections: BTreeMap<ChannelId, Connection>,
    outcomes: VecDeque<Outcome>,
}

impl WebRtc {
    pub(crate) fn obey(&mut self, order: ChannelOrder) {
        match order {
            ChannelOrder::Answer(id, offer) => {
                let news =
                    self.answer(id, offer).map_or(ChannelNews::Closed, ChannelNews::Described);
                self.outcomes.push_back(Outcome::News(id, news));
                self.drive(id, |_| Ok(()));
            }
            ChannelOrder::Try(id, Candidate::Socket(socket)) => self.drive(id, |connection| {
                let candidate = str0m::Candidate::host(socket, Protocol::Udp);
                candidate.into_iter().for_each(|host| connection.rtc.add_remote_candidate(host));
                Ok(())
            }),
            ChannelOrder::Close(id) => _ = self.connections.remove(&id),
            // A browser behind a name is found by the checks that it sends.
            ChannelOrder::Try(_, Candidate::Named(..)) => {}
            ChannelOrder::Call(_) | ChannelOrder::Connect(..) => {}
        }
    }

    fn answer(&mut self, id: ChannelId, offer: Description) -> Option<Description> {
        if self.keys.is_none() {
            let provider = Arc::new(str0m::crypto::from_feature_flags());
            self.keys = provider.dtls_provider.generate_certificate().map(|cert| (provider, cert));
        }
        let ((provider, certificate), now) = (self.keys.clone()?, Instant::now());
        let config = Rtc::builder().set_crypto_provider(provider).set_dtls_cert(certificate);
        let mut rtc = config.clear_codecs().build(now);
        for local in [true, false].map(stand_in) {
            rtc.add_local_candidate(str0m::Candidate::host(local, Protocol::Udp).ok()?);
        }
        let mut api = rtc.direct_api();
        api.set_ice_controlling(false);
        api.set_remote_ice_credentials(IceCreds { ufrag: offer.ufrag, pass: offer.password });
        let bytes = offer.fingerprint.into();
        api.set_remote_fingerprint(Fingerprint { hash_func: "sha-256".into(), bytes });
        api.start_dtls(true).ok()?;
        api.start_sctp(true);
        let channel = api.create_data_channel(ChannelConfig {
            ordered: false,
            reliability: Reliability::MaxRetransmits { retransmits: 0 },
            negotiated: Some(0),
            ..ChannelConfig::default()
        });
        let IceCreds { ufrag, pass: password } = api.local_ice_credentials();
        let fingerprint = api.local_dtls_fingerprint().bytes.as_slice().try_into().ok()?;
        self.connections.insert(id, Connection { rtc, channel, timeout: now });
        Some(Description { ufrag, password, fingerprint })
    }

    /// Takes a datagram from the UDP socket, and returns whether it was for one of the channels.
    pub(crate) fn receive(&mut self, from: SocketAddr, bytes: &[u8]) -> bool {
        // STUN and DTLS, by RFC 7983.
        let is_webrtc = matches!(bytes.first(), Some(0..=3 | 20..=63));
        let receive = || Receive::new(Protocol::Udp, from, stand_in(from.is_ipv4()), bytes).ok();
        let Some(receive) = is_webrtc.then(receive).flatten() else { return false };
        let input = Input::Receive(Instant::now(), receive);
        let taker = self.connections.iter().rev().find(|(_, held)| held.rtc.accepts(&input));
        let Some((&id, _)) = taker else { return false };
        self.drive(id, |connection| connection.rtc.handle_input(input));
        true
    }

    pub(crate) fn send(&mut self, id: ChannelId, bytes: &[u8]) {
        self.drive(id, |connection| {
            if let Some(mut channel) = connection.rtc.channel(connection.channel)
                && channel.buffered_amount() < BACKLOG_BYTES
            {
                channel.write(true, bytes)?;
            }
            Ok(())
        });
    }

    /// Call it every tick.
    pub(crate) fn handle_timeout(&mut self) {
        let now = Instant::now();
        let due = self.connections.iter().filter(|(_, connection)| connection.timeout <= now);
        for id in due.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.drive(id, |connection| connection.rtc.handle_input(Input::Timeout(now)));
        }
    }

    pub(crate) fn poll(&mut self) -> Option<Outcome> {
        self.outcomes.pop_front()
    }

    /// Acts on a connection, and collects all that it then has to say.
    fn drive(&mut self, id: ChannelId, act: impl FnOnce(&mut Connection) -> Result<(), RtcError>) {
        let Some(connection) = self.connections.get_mut(&id) else { return };
        if !act(connection).and_then(|()| connection.drain(id, &mut self.outcomes)).unwrap_or(false)
        {
            self.connections.remove(&id);
            self.outcomes.push_back(Outcome::News(id, ChannelNews::Closed));
        }
    }
}

impl Connection {
    /// Returns whether it is still alive.
    fn drain(&mut self, id: ChannelId, outcomes: &mut VecDeque<Outcome>) -> Result<bool, RtcError> {
        // Some of str0m's timers are due at once, and a tick is too long for those to wait.
        let mut hurried = false;
        loop {
            outcomes.push_back(match self.rtc.poll_output()? {
                Output::Timeout(due) if !hurried && due <= Instant::now() => {
                    hurried = true;
                    self.rtc.handle_input(Input::Timeout(Instant::now()))?;
                    continue;
                }
                Output::Timeout(due) => {
                    self.timeout = due;
                    return Ok(self.rtc.is_alive());
                }
                Output::Transmit(sent) => Outcome::Transmit(sent.destination, sent.contents.into()),
                Output::Event(Event::ChannelOpen(opened, _)) if opened == self.channel => {
                    Outcome::News(id, ChannelNews::Opened)
                }
                Output::Event(Event::ChannelData(data)) => Outcome::Datagram(id, data.data),
                Output::Event(Event::ChannelClose(_) | Event::Closed) => return Ok(false),
                // Before the first candidate has come, that is no failure.
                Output::Event(Event::IceConnectionStateChange(
                    IceConnectionState::Disconnected,
                )) if self.rtc.channel(self.channel).is_some() => {
                    return Ok(false);
                }
                Output::Event(_) => continue,
            });
        }
    }
}

/// What ICE takes for the socket's address in one family. It is never sent: the peer names the real
/// ones, and the system chooses among them.
fn stand_in(is_ipv4: bool) -> SocketAddr {
    if is_ipv4 { (Ipv4Addr::LOCALHOST, 9).into() } else { (Ipv6Addr::LOCALHOST, 9).into() }
}
