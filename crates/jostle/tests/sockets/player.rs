//! A peer with a memory of its events, and the patience to wait for them.

use std::net::Ipv4Addr;
use std::ops::Deref;
use std::thread;
use std::time::{Duration, Instant};

use jostle::{Avatar, Backbone, Connection, Departure, Event, Peer, PeerBuilder, Up, VisitId};

/// Far beyond what the protocol promises, so that a busy machine fails no test.
pub const DEADLINE: Duration = Duration::from_secs(30);
pub const ORIGIN: [f64; 3] = [0.0; 3];

pub fn backbone() -> Backbone {
    Backbone::development("127.0.0.1:0").start().unwrap()
}

pub fn builder(address: impl ToString) -> PeerBuilder {
    Peer::builder(address, Up::Y).local_address((Ipv4Addr::LOCALHOST, 0))
}

/// Polls until `found` gives something.
#[track_caller]
pub fn until<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(started.elapsed() < DEADLINE, "waited in vain for {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// Ada and Bo, a few metres apart, who have seen each other enter.
pub fn pair(backbone: &Backbone) -> (Player, Player) {
    let mut ada = Player::join(builder(backbone.address()).profile("Ada"), ORIGIN);
    let mut bo = Player::join(builder(backbone.address()).profile("Bo"), [3.0, 0.0, 4.0]);
    ada.meets(bo.id());
    bo.meets(ada.id());
    (ada, bo)
}

pub struct Player {
    pub peer: Peer,
    /// Events that no wait has yet asked for.
    pub unread: Vec<Event>,
}

impl Player {
    pub fn join(builder: PeerBuilder, position: [f64; 3]) -> Self {
        Self { peer: builder.join(position).unwrap(), unread: Vec::new() }
    }

    /// Waits for the first event that `pick` takes.
    #[track_caller]
    pub fn awaits<T>(&mut self, what: &str, pick: impl Fn(&Event) -> Option<T>) -> T {
        until(what, || {
            self.unread.extend(self.peer.events());
            let place = self.unread.iter().position(|event| pick(event).is_some())?;
            pick(&self.unread.remove(place))
        })
    }

    /// Waits for `other` to enter, and returns its profile.
    #[track_caller]
    pub fn meets(&mut self, other: VisitId) -> Vec<u8> {
        self.awaits("an avatar to enter", |event| match event {
            Event::Entered { id, profile, .. } if *id == other => Some(profile.clone()),
            _ => None,
        })
    }

    #[track_caller]
    pub fn loses(&mut self, other: VisitId) -> Departure {
        self.awaits("an avatar to leave", |event| match event {
            Event::Left { id, reason, .. } if *id == other => Some(*reason),
            _ => None,
        })
    }

    /// Waits for a message: its author, its text, and whether it was direct.
    #[track_caller]
    pub fn hears(&mut self) -> (VisitId, String, bool) {
        self.awaits("a message", |event| match event {
            Event::Message { from, bytes, direct, .. } => {
                Some((*from, String::from_utf8(bytes.clone()).unwrap(), *direct))
            }
            _ => None,
        })
    }

    #[track_caller]
    pub fn becomes(&mut self, connection: Connection) {
        let (what, wanted) = (format!("{connection:?}"), Event::Connection(connection));
        self.awaits(&what, |event| (*event == wanted).then_some(()));
    }

    /// Waits until it shows `other` at `position`, to the centimetre.
    #[track_caller]
    pub fn sees(&self, other: VisitId, position: [f64; 3]) -> Avatar {
        until(&format!("an avatar to show at {position:?}"), || {
            self.nearby().into_iter().find(|avatar| {
                let mut axes = avatar.position().into_iter().zip(position);
                avatar.id() == other && axes.all(|(shown, truly)| (shown - truly).abs() <= 0.01)
            })
        })
    }
}

impl Deref for Player {
    type Target = Peer;

    fn deref(&self) -> &Peer {
        &self.peer
    }
}
