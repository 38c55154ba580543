//! `say` and `send`.

use jostle::{Departure, Event, Peer, SendError};

use crate::player::{Player, backbone, builder, pair};

#[test]
fn speech_reaches_all_in_view_and_a_direct_message_only_one_in_order() {
    let backbone = backbone();
    let (mut ada, mut bo) = pair(&backbone);
    let mut cy = Player::join(builder(backbone.address()), [-5.0, 0.0, 0.0]);
    ada.meets(cy.id());
    cy.meets(ada.id());

    let longest = "x".repeat(Peer::MAX_MESSAGE);
    ada.say("first").unwrap();
    ada.send(bo.id(), "psst").unwrap();
    ada.say(&longest).unwrap();

    let from_ada = |text: &str, direct| (ada.id(), text.to_owned(), direct);
    let (first, last) = (from_ada("first", false), from_ada(&longest, false));
    assert_eq!([(); 3].map(|()| bo.hears()), [first.clone(), from_ada("psst", true), last.clone()]);
    assert_eq!([(); 2].map(|()| cy.hears()), [first, last]);
}

#[test]
fn a_message_to_someone_who_crashed_is_reported_as_undelivered() {
    let backbone = backbone();
    let (mut ada, bo) = pair(&backbone);
    let id = bo.id();
    bo.peer.crash();
    let sent = ada.send(id, "still there?").unwrap();

    let undelivered = ada.awaits("Undelivered", |event| match event {
        Event::Undelivered { message, missed, .. } => Some((*message, missed.clone())),
        _ => None,
    });
    assert_eq!(undelivered, (sent, vec![id]));
}

#[test]
fn last_words_and_the_goodbye_are_out_when_leave_returns() {
    let backbone = backbone();
    let (ada, mut bo) = pair(&backbone);
    let id = ada.id();
    ada.say("bye").unwrap();
    ada.leave();
    assert_eq!(ada.say("one more thing"), Err(SendError::Over));
    ada.peer.crash();

    assert_eq!(bo.hears(), (id, "bye".into(), false));
    assert_eq!(bo.loses(id), Departure::Goodbye);
}

#[test]
fn messages_that_are_too_long_or_too_many_are_refused() {
    let backbone = backbone();
    let (ada, _bo) = pair(&backbone);
    let too_long = Peer::MAX_MESSAGE + 1;
    assert_eq!(ada.say(vec![0; too_long]), Err(SendError::TooLong(too_long)));
    assert_eq!((0..1000).find_map(|_| ada.say("spam").err()), Some(SendError::TooFast));
}
