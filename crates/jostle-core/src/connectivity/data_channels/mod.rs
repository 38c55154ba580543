//! WebRTC data channels: the direct paths of links that have a browser at one end.
//!
//! Such a link starts forwarded, and carries its own signalling. The driver does the WebRTC: it is
//! given [`ChannelOrder`]s, and reports [`ChannelNews`]. An open channel is one more address.

mod channel;
mod onward;
mod orders;
mod outcomes;
mod starts;

use std::collections::VecDeque;
use std::time::Duration;

use self::channel::Channel;
pub(crate) use self::onward::hand_on;
pub use self::orders::{ChannelNews, ChannelOrder};
use self::outcomes::Outcomes;
pub(crate) use self::starts::forwarded_starts;
use super::messages::MeshMessage;
use super::parts::Parts;
use super::peer_address::PeerAddress;
use super::reach::Router;
use super::signal::{Description, Signal};
use crate::base::{IdMap, Time, VisitId};
use crate::transport::{Allowance, Slot};
use crate::wire::ChannelId;

/// What one end sends to open a channel: ICE checks, DTLS and SCTP, with their headers.
const OPENING_BYTES: usize = 2000;
/// A browser has only so many peer connections, and gets closed ones back slowly. So it calls once
/// in this long, beyond a first burst; any peer answers until it is twice that burst ahead.
const CALL_INTERVAL: Duration = Duration::from_secs(1);
const CALL_BURST: Duration = Duration::from_secs(150);
/// The wait after a link's first channel has failed. It doubles with each failure.
const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// A channel outlives its link by this long, for the link's last words.
const LAST_WORDS: Duration = Duration::from_millis(1500);
/// No channel is begun while the driver has left this many orders uncollected.
const MAX_ORDERS: usize = 256;

/// One link's attempts at a channel.
#[derive(Debug)]
struct Line {
    /// Whether this end is the one to call.
    calls: bool,
    channel: Option<Channel>,
    /// The number of the latest call.
    call: u32,
    next_call: Time,
    wait: Duration,
}

impl Line {
    fn new(calls: bool) -> Self {
        Self { calls, channel: None, call: 0, next_call: Time::LONG_AGO, wait: FIRST_WAIT }
    }
}

#[derive(Debug, Default)]
pub(crate) struct DataChannels {
    lines: IdMap<Line>,
    /// Those whose links have ended, and when to close each.
    retired: VecDeque<(Time, ChannelId)>,
    /// How many have been begun, which also numbers them.
    begun: u32,
    ration: Allowance,
    orders: VecDeque<ChannelOrder>,
    outcomes: Outcomes,
}

impl DataChannels {
    /// Whether so few of its channels open that nobody should rely on the peer.
    pub(crate) fn mostly_fail(&self) -> bool {
        self.outcomes.mostly_fail()
    }

    /// The other end of a forwarded link has shown its address. Of two browsers, the lower id calls.
    pub(crate) fn shown(&mut self, parts: &Parts, peer: VisitId, peer_address: &PeerAddress) {
        let is_native = peer_address.sockets().next().is_some();
        if parts.reach.is_browser()
            && parts.reach.needs_channel(peer_address)
            && (is_native || parts.own.id() < peer)
        {
            self.lines.entry(peer).or_insert(Line::new(true));
        }
    }

    /// Takes the other end's word on a channel.
    pub(crate) fn signalled(&mut self, parts: &mut Parts, slot: Slot, signal: &Signal) {
        let peer = parts.links[slot].peer();
        let description = signal.description.as_ref().filter(|theirs| theirs.is_valid());
        let line = self.lines.entry(peer).or_insert(Line::new(false));
        if !line.calls && signal.call > line.call {
            line.call = signal.call;
            self.orders.extend(line.channel.take().map(|old| old.close(parts, peer)));
            if let Some(offer) = description {
                self.answer(parts, slot, offer);
            }
        }
        let line = &mut self.lines[&peer];
        match (line.channel.as_mut().filter(|_| line.call == signal.call), description) {
            (Some(channel), Some(theirs)) => {
                channel.hear(&parts.reach, theirs, &signal.candidates, &mut self.orders);
            }
            (Some(_), None) => self.end(parts, peer),
            (None, _) => {}
        }
    }

    fn answer(&mut self, parts: &mut Parts, slot: Slot, offer: &Description) {
        let peer = parts.links[slot].peer();
        match self.begin(parts, 2 * CALL_BURST) {
            Some(id) => {
                self.lines[&peer].channel = Some(Channel::answering(parts, id));
                self.orders.push_back(ChannelOrder::Answer(id, offer.clone()));
            }
            None => hang_up(parts, peer, self.lines[&peer].call),
        }
    }

    /// Numbers a new channel, if the peer can afford one.
    fn begin(&mut self, parts: &mut Parts, burst: Duration) -> Option<ChannelId> {
        let mut ration = self.ration;
        let affordable = parts.reach.has_channels()
            && self.orders.len() < MAX_ORDERS
            && ration.take_time(parts.now, CALL_INTERVAL, burst)
            && parts.links.pay_for_channel(parts.now, OPENING_BYTES);
        affordable.then(|| {
            (self.ration, self.begun) = (ration, self.begun + 1);
            ChannelId(self.begun)
        })
    }

    pub(crate) fn poll_order(&mut self) -> Option<ChannelOrder> {
        self.orders.pop_front()
    }

    /// Call it every tick.
    pub(crate) fn tend(&mut self, parts: &mut Parts) {
        let now = parts.now;
        if matches!(parts.reach.router, Router::Silent(until) if now >= until) {
            parts.reach.router = Router::Unknown;
        }
        while let Some((_, id)) = self.retired.pop_front_if(|(until, _)| *until <= now) {
            self.orders.push_back(ChannelOrder::Close(id));
        }
        for index in 0..self.lines.len() {
            let Some((&peer, line)) = self.lines.get_index_mut(index) else { break };
            let Some(slot) = parts.links.find(peer) else { continue };
            if let Some(channel) = &mut line.channel {
                channel.tend(parts, slot, line.call);
                if parts.reach.is_browser() {
                    let has_let_in = parts.links.direct(peer).is_some()
                        && parts
                            .view
                            .get(peer)
                            .is_some_and(|known| known.record.membership.symmetric);
                    parts.reach.router =
                        match (parts.reach.router, channel.router(now, &parts.reach)) {
                            (Router::KeepsPorts, _) if has_let_in => Router::Open,
                            (Router::Unknown | Router::Silent(_), Some(found)) => found,
                            (held, _) => held,
                        };
                }
                if channel.is_useless(now) {
                    hang_up(parts, peer, line.call);
                    self.end(parts, peer);
                }
            } else if line.calls
                && now >= line.next_call
                && let Some(id) = self.begin(parts, CALL_BURST)
            {
                let line = &mut self.lines[index];
                (line.call, line.channel) = (line.call + 1, Some(Channel::calling(parts, id)));
                self.orders.push_back(ChannelOrder::Call(id));
            }
        }
    }

    pub(crate) fn take_news(
        &mut self,
        parts: &mut Parts,
        id: ChannelId,
        news: ChannelNews,
    ) -> Option<()> {
        let (peer, call, channel) = self.lines.iter_mut().find_map(|(&peer, line)| {
            Some((peer, line.call, line.channel.as_mut().filter(|channel| channel.id == id)?))
        })?;
        match news {
            ChannelNews::Described(description) => channel.describe(description),
            ChannelNews::Found(candidate) => channel.find(candidate),
            ChannelNews::Opened => {
                channel.open(parts, parts.links.find(peer)?);
                self.outcomes.note(true);
            }
            ChannelNews::Closed => {
                hang_up(parts, peer, call);
                self.end(parts, peer);
            }
        }
        Some(())
    }

    /// Closes the channel of a link that goes on.
    fn end(&mut self, parts: &mut Parts, peer: VisitId) {
        let line = &mut self.lines[&peer];
        let Some(channel) = line.channel.take() else { return };
        self.note_end(parts, peer, &channel);
        let line = &mut self.lines[&peer];
        if channel.has_served(parts.now) {
            line.wait = FIRST_WAIT;
        }
        (line.next_call, line.wait) = (parts.now + line.wait, LONGEST_WAIT.min(2 * line.wait));
        self.orders.push_back(channel.close(parts, peer));
    }

    fn note_end(&mut self, parts: &Parts, peer: VisitId, channel: &Channel) {
        // With a leaf, the fault is probably at the other end.
        if channel.has_failed(parts.now) && parts.view.get(peer).is_some_and(|known| known.relays())
        {
            self.outcomes.note(false);
        }
    }

    pub(crate) fn link_ended(&mut self, parts: &Parts, peer: VisitId) {
        if let Some(channel) = self.lines.swap_remove(&peer).and_then(|line| line.channel) {
            self.note_end(parts, peer, &channel);
            self.retired.push_back((parts.now + LAST_WORDS, channel.id));
        }
    }
}

fn hang_up(parts: &mut Parts, peer: VisitId, call: u32) {
    if let Some(link) = parts.links.to(peer) {
        let signal = Signal { call, description: None, candidates: Vec::new() };
        link.send(&MeshMessage::Signal(signal), parts.now);
    }
}
