//! `say` and `send`: at most once, in order, retried, and otherwise reported.

use jostle_core::Scheme;
use jostle_core::peer::{Command, CommandError, Event, SendError};
use jostle_core::replication::MAX_MESSAGE;
use jostle_lab::sim::{FaultKind, Host};

use crate::stage::Stage;
use crate::story::grid;

fn post(stage: &mut Stage, from: Host, to: Option<Host>, bytes: &[u8]) -> Result<u32, SendError> {
    let to = to.map(|host| stage.id(host));
    let command = to.map_or(Command::Say(bytes.into()), |to| Command::Send(to, bytes.into()));
    match stage.command(from, command) {
        Err(CommandError::Send(error)) => Err(error),
        outcome => Ok(outcome.unwrap().unwrap()),
    }
}

fn heard(stage: &mut Stage, host: Host) -> Vec<Vec<u8>> {
    let bytes = |event| match event {
        Event::Message { bytes, .. } => Some(bytes.to_vec()),
        _ => None,
    };
    stage.events(host).into_iter().filter_map(bytes).collect()
}

#[test]
fn messages_arrive_once_and_in_order_through_forwarders_on_a_bad_network() {
    for scheme in [Scheme::Hybrid, Scheme::Server] {
        let mut stage = Stage::new();
        let mut join =
            |spot| stage.join_with(spot, |config| (config.scheme, config.max_links) = (scheme, 10));
        let crowd: Vec<Host> = grid(6, 4.0).map(&mut join).collect();
        let (speaker, friend, stranger) = (crowd[0], crowd[35], join((200.0, 0.0)));
        stage.wait(4.0);
        stage.events(speaker);
        stage.fault(30.0, FaultKind::Loss(0.05));
        stage.fault(30.0, FaultKind::Duplicates(0.2));

        let long = vec![9; MAX_MESSAGE];
        let script = [
            (None, &b"one"[..]),
            (None, &long),
            (Some(friend), b"psst"),
            (Some(friend), &long),
            (None, b"two"),
        ];
        for (to, bytes) in script {
            post(&mut stage, speaker, to, bytes).unwrap();
        }
        post(&mut stage, speaker, Some(stranger), b"from afar").unwrap();
        stage.wait(15.0);

        for &host in &crowd[1..] {
            let meant = script.iter().filter(|(to, _)| to.is_none_or(|to| to == host));
            assert!(
                heard(&mut stage, host).iter().eq(meant.map(|(_, bytes)| bytes)),
                "{scheme}: {host:?}"
            );
        }
        assert_eq!(heard(&mut stage, stranger), [b"from afar"]);
        assert_eq!(stage.events(speaker), [], "{scheme}");
    }
}

#[test]
fn a_message_that_someone_does_not_confirm_is_reported_with_their_name() {
    let mut stage = Stage::new();
    let [speaker, listener, crashed] = [0.0, 1.0, 2.0].map(|x| stage.join((x, x * x)));
    stage.wait(2.0);
    stage.world.stop(crashed);
    let numbers = [None, Some(crashed)].map(|to| post(&mut stage, speaker, to, b"hello").unwrap());
    stage.wait(12.0);
    let mut events = stage.events(speaker);
    events.retain(|event| matches!(event, Event::Undelivered { .. }));
    assert_eq!(
        events,
        numbers.map(|message| Event::Undelivered { message, missed: vec![stage.id(crashed)] })
    );
    assert_eq!(heard(&mut stage, listener), [b"hello"]);
}

#[test]
fn a_letter_to_someone_who_has_left_does_not_hold_up_what_is_said_next() {
    let mut stage = Stage::new();
    let [speaker, listener, leaver] = [0.0, 1.0, 2.0].map(|x| stage.join((x, x * x)));
    stage.wait(2.0);
    stage.command(leaver, Command::Leave).unwrap();
    stage.wait(1.0);
    post(&mut stage, speaker, Some(leaver), b"wait").unwrap();
    post(&mut stage, speaker, None, b"she has gone").unwrap();
    stage.wait(1.0);
    assert_eq!(heard(&mut stage, listener), [b"she has gone"]);
}

#[test]
fn what_is_said_just_before_leaving_is_heard() {
    let mut stage = Stage::new();
    let (leaver, listener) = (stage.join((0.0, 0.0)), stage.join((1.0, 0.0)));
    stage.wait(2.0);
    stage.events(listener);
    post(&mut stage, leaver, None, b"bye").unwrap();
    stage.command(leaver, Command::Leave).unwrap();
    assert_eq!(stage.command(leaver, Command::Say(b"again".into())), Err(CommandError::Over));
    stage.wait(2.0);
    assert!(matches!(stage.events(listener)[..], [Event::Message { .. }, Event::Left { .. }]));
}

#[test]
fn sizes_and_rates_beyond_the_limits_are_refused() {
    let mut stage = Stage::new();
    let speaker = stage.join((0.0, 0.0));
    assert_eq!(
        post(&mut stage, speaker, None, &[0; MAX_MESSAGE + 1]),
        Err(SendError::TooLong(MAX_MESSAGE + 1))
    );
    let results: Vec<_> = (0..31).map(|_| post(&mut stage, speaker, None, b"spam")).collect();
    assert_eq!(results[29..], [Ok(30), Err(SendError::TooFast)]);
}
