//! A stay in a region, told datagram by datagram, on a clock that the test moves.

use std::iter;
use std::time::{Duration, Instant};

use jostle_core::base::Point;
use jostle_opensim::Uuid;
use jostle_opensim::pilot::Order;
use jostle_opensim::session::{Ending, Session};
use jostle_opensim::wire::{Agent, Kind, Notice, Packet};

use crate::says::{self, AVATAR, Message, reliable};

const ME: Uuid = Uuid::from_u128(1);
const BO: u32 = 8;

struct Story {
    now: Instant,
    session: Session,
}

impl Story {
    fn knocking() -> Self {
        let agent = Agent { id: ME, session: Uuid::from_u128(9), circuit_code: 5, corner: [0, 0] };
        let now = Instant::now();
        Self { now, session: Session::open(now, agent, 35.0) }
    }

    /// In the region, with nothing left to acknowledge. The region has used numbers up to 9.
    fn inside() -> Self {
        let mut story = Self::knocking();
        story.admit();
        story.acknowledge(&[2, 3, 4]);
        story.wait(0.05);
        story
    }

    fn admit(&mut self) {
        self.acknowledge(&[1]);
        self.hear(1, says::handshake("Resort"));
        self.hear(2, says::arrival([100.0, 100.0]));
    }

    fn hear(&mut self, sequence: u32, message: Message) {
        self.session.handle_datagram(self.now, &reliable(sequence, message).encode());
    }

    /// Appends the acks to a message that means nothing.
    fn acknowledge(&mut self, acks: &[u32]) {
        let carrier = reliable(0, (Kind::SIM_STATS, vec![]));
        let packet = Packet { reliable: false, acks: acks.into(), ..carrier };
        self.session.handle_datagram(self.now, &packet.encode());
    }

    /// Lets time pass, and gives all that the client has sent since the last wait.
    fn wait(&mut self, seconds: f64) -> Vec<Packet> {
        let mut sent = Vec::new();
        for _ in 0..(seconds * 20.0).round() as u32 {
            self.now += Duration::from_millis(50);
            self.session.tick(self.now);
            sent.extend(iter::from_fn(|| self.session.poll_transmit()));
        }
        sent.iter().map(|datagram| Packet::decode(datagram).unwrap()).collect()
    }

    /// How far east each other avatar is, to the decimetre.
    fn eastings(&self) -> Vec<Option<f64>> {
        let others = self.session.others(self.now);
        others.map(|other| other.motion.map(|m| (10.0 * m.position[0]).round() / 10.0)).collect()
    }
}

fn bo_at(x: f64) -> Message {
    says::object(AVATAR, (BO, Uuid::from_u128(2)), "Bo Test", [x, 100.0], 0)
}

fn of(kind: Kind, sent: Vec<Packet>) -> Vec<Packet> {
    sent.into_iter().filter(|packet| packet.kind == kind).collect()
}

#[test]
fn the_circuit_code_is_resent_until_acknowledged_and_only_then_does_the_avatar_ask_in() {
    let mut story = Story::knocking();
    let copies: Vec<_> = story.wait(1.5).iter().map(|p| (p.kind, p.sequence, p.resent)).collect();
    assert_eq!(copies, [false, true, true].map(|resent| (Kind::USE_CIRCUIT_CODE, 1, resent)));

    story.admit();
    let reliable = story.wait(0.5).into_iter().filter(|packet| packet.reliable);
    let expected =
        [Kind::COMPLETE_AGENT_MOVEMENT, Kind::REGION_HANDSHAKE_REPLY, Kind::AGENT_THROTTLE];
    assert_eq!(reliable.map(|packet| packet.kind).collect::<Vec<_>>(), expected);
    assert_eq!(story.session.region(), Some("Resort"));
    assert_eq!(story.session.own(story.now).unwrap().ground(), Point::new(100.0, 100.0));
}

#[test]
fn a_walker_is_reckoned_between_updates_and_a_repeat_does_not_set_it_back() {
    let mut story = Story::inside();
    story.hear(10, bo_at(110.0));
    story.hear(11, says::moved(BO, [110.0, 100.0], [2.0, 0.0]));
    story.wait(2.0);
    story.hear(11, says::moved(BO, [110.0, 100.0], [2.0, 0.0]));
    assert_eq!(story.eastings(), [Some(114.0)]);

    let acks = of(Kind::PACKET_ACK, story.wait(0.05));
    assert_eq!(Notice::decode(&acks[0]), Ok(Notice::PacketAck(vec![11])));
}

#[test]
fn a_description_that_was_overtaken_names_the_avatar_but_does_not_move_it() {
    for (earlier, later) in [(10, 11), (0xff_ffff, 10)] {
        let mut story = Story::inside();
        story.hear(later, says::moved(BO, [120.0, 100.0], [0.0; 2]));
        assert_eq!(story.eastings(), []);
        story.hear(earlier, bo_at(110.0));
        assert_eq!(story.eastings(), [Some(120.0)]);
    }
}

#[test]
fn a_late_description_does_not_bring_back_an_avatar_that_has_gone() {
    let mut story = Story::inside();
    story.hear(11, says::gone(BO));
    story.hear(10, bo_at(110.0));
    assert_eq!(story.eastings(), []);
    story.hear(12, bo_at(115.0));
    assert_eq!(story.eastings(), [Some(115.0)]);
}

#[test]
fn an_avatar_on_a_seat_is_known_but_not_placed() {
    let mut story = Story::inside();
    story.hear(10, says::object(AVATAR, (BO, Uuid::from_u128(2)), "Bo Test", [0.2, 0.0], 99));
    assert_eq!(story.eastings(), [None]);
}

#[test]
fn a_ping_is_answered_with_its_number() {
    let mut story = Story::inside();
    story.hear(10, (Kind::START_PING_CHECK, vec![42, 0, 0, 0, 0]));
    assert_eq!(of(Kind::COMPLETE_PING_CHECK, story.wait(0.05))[0].body, [42]);
}

#[test]
fn only_the_latest_destination_is_resent() {
    let mut story = Story::inside();
    story.session.steer(story.now, Order::Walk(Point::new(1.0, 1.0)));
    story.session.steer(story.now, Order::Walk(Point::new(2.0, 2.0)));
    let walks = of(Kind::GENERIC_MESSAGE, story.wait(1.0));
    assert_eq!(walks[2..], [Packet { resent: true, ..walks[1].clone() }]);
}

#[test]
fn an_avatar_told_to_leave_on_its_way_in_still_logs_out() {
    let mut story = Story::knocking();
    story.session.leave(story.now);
    assert_eq!(of(Kind::LOGOUT_REQUEST, story.wait(1.0)), []);
    story.admit();
    assert_eq!(of(Kind::LOGOUT_REQUEST, story.wait(0.05)).len(), 1);
    story.hear(3, says::farewell());
    assert_eq!(story.session.ending(), Some(&Ending::LoggedOut));
}

#[test]
fn a_logout_that_gets_no_reply_is_resent_and_then_taken_as_done() {
    let mut story = Story::inside();
    story.session.leave(story.now);
    assert!(of(Kind::LOGOUT_REQUEST, story.wait(5.0)).len() > 2);
    assert_eq!(story.session.ending(), Some(&Ending::LoggedOut));
}

#[test]
fn a_kick_ends_the_stay_with_its_reason_as_plain_text() {
    let mut story = Story::inside();
    story.hear(10, says::kick("No bots\n\u{1b}[2Jhere"));
    assert_eq!(story.session.ending(), Some(&Ending::Kicked("No bots [2Jhere".into())));
    assert_eq!(story.session.own(story.now), None);
}

#[test]
fn a_region_that_falls_silent_is_pinged_and_then_given_up() {
    let mut story = Story::inside();
    assert!(of(Kind::START_PING_CHECK, story.wait(14.0)).len() > 3);
    assert_eq!(story.session.ending(), None);
    story.wait(2.0);
    assert_eq!(story.session.ending(), Some(&Ending::Silent));
}

#[test]
fn a_region_that_talks_but_never_lets_the_avatar_in_is_given_up() {
    let mut story = Story::knocking();
    for _ in 0..7 {
        story.acknowledge(&[1]);
        story.wait(10.0);
    }
    assert_eq!(story.session.ending(), Some(&Ending::KeptOut));
}
