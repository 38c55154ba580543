//! Bans, blocks, speakers and announcements.

use jostle_core::Time;
use jostle_core::backbone::{self, Ban};
use jostle_core::connectivity::{Refusal, Sighting};
use jostle_core::crypto::Party;
use jostle_core::peer::{Command, Departure, Event};
use jostle_lab::sim::{FaultKind, Host};

use crate::stage::Stage;
use crate::story::grid;

fn ban(stage: &mut Stage, user: &str, until: impl FnOnce(Time) -> Time) {
    let party = Party::User(user.into());
    let verdict = stage.operate(|backbone, now| {
        backbone.enforce(now, &Ban { party, issued: now, until: until(now), reason: "rude".into() })
    });
    verdict.unwrap();
}

#[test]
fn a_banned_peer_that_never_hears_of_it_is_gone_from_every_view_in_three_seconds() {
    let mut stage = Stage::guarded(|_| {});
    let mut crowd = stage.log_in_all(grid(5, 5.0));
    stage.wait(4.0);
    let troll = crowd.remove(12);
    stage.fault(60.0, FaultKind::Blocked(Host::BACKBONE, troll));
    ban(&mut stage, "user12", |_| Time::NEVER);
    for step in 0..100 {
        stage.walk(troll, (f64::from(step % 7), 0.0));
        stage.wait(0.1);
        assert!(step < 10 || crowd.iter().all(|&host| !stage.sees(host, troll)));
    }
    assert!(!stage.peer(troll).is_over());
    assert_eq!(stage.account(crowd[0], troll).sighting, Sighting::Expelled);
    crowd.push(stage.log_in("late", (1.0, 1.0)));
    stage.wait(3.0);
    stage.all_see_each_other(&crowd);
    assert!(!stage.sees(crowd[24], troll));
}

#[test]
fn a_kicked_user_may_return_and_a_banned_one_only_when_pardoned() {
    let mut stage = Stage::guarded(|_| {});
    let [witness, first] = ["ada", "bo"].map(|user| stage.log_in(user, (0.0, 0.0)));
    stage.wait(2.0);
    ban(&mut stage, "bo", |now| now);
    assert_eq!(stage.refusal(first), Some(Refusal::EXPELLED));
    let second = stage.log_in("bo", (0.0, 0.0));
    stage.wait(2.0);
    stage.all_see_each_other(&[witness, second]);

    ban(&mut stage, "bo", |_| Time::NEVER);
    let third = stage.log_in("bo", (0.0, 0.0));
    assert_eq!(stage.refusal(third), Some(Refusal::EXPELLED));
    stage.operate(|backbone, _| backbone.pardon(&Party::User("bo".into()))).unwrap();
    let fourth = stage.log_in("bo", (0.0, 0.0));
    stage.wait(2.0);
    stage.all_see_each_other(&[witness, fourth]);
}

#[test]
fn a_blocked_user_is_hidden_and_silent_to_that_player_alone() {
    let mut stage = Stage::guarded(|_| {});
    let [ada, bo, cy] =
        [("ada", 0.0), ("bo", 10.0), ("cy", -10.0)].map(|(user, x)| stage.log_in(user, (x, 0.0)));
    stage.wait(3.0);
    stage.events(ada);
    stage.command(ada, Command::Block(Party::User("bo".into()))).unwrap();
    let to = stage.id(ada);
    stage.command(bo, Command::Say(b"all".into())).unwrap();
    stage.command(bo, Command::Send(to, b"you".into())).unwrap();
    stage.wait(2.0);
    assert_eq!(stage.events(ada), [Event::Left { id: stage.id(bo), reason: Departure::Blocked }]);
    stage.all_see_each_other(&[bo, cy]);
    stage.command(ada, Command::Unblock(Party::User("bo".into()))).unwrap();
    assert!(stage.sees(ada, bo));
}

#[test]
fn a_speaker_is_seen_by_the_whole_space() {
    let mut stage = Stage::guarded(|_| {});
    let crowd = stage.log_in_all(grid(7, 12.0));
    let speaker = stage.log_in("star:speaker", (500.0, 0.0));
    stage.wait(4.0);
    for y in [0.0, 20.0] {
        stage.teleport(speaker, (500.0, y));
        stage.wait(3.0);
        for &host in &crowd {
            assert!(
                stage.sight(host, speaker).is_some_and(|at| (at.1 - y).abs() < 0.1),
                "{:?}",
                stage.account(host, speaker)
            );
        }
    }
    stage.command(speaker, Command::Leave).unwrap();
    stage.wait(2.0);
    assert!(crowd.iter().all(|&host| !stage.sees(host, speaker)));
}

#[test]
fn an_operator_reaches_the_covered_too() {
    let mut stage = Stage::new();
    let crowd: Vec<Host> = grid(5, 5.0).map(|spot| stage.join(spot)).collect();
    stage.wait(4.0);
    let (centre, about) = (crowd[12], stage.id(crowd[0]));
    assert!(!stage.peer(centre).is_reporting());
    let visit = stage.id(centre);
    stage.events(centre);
    assert_eq!(stage.operate(|backbone, now| backbone.announce(now, None, b"closing")), Ok(25));
    stage.operate(|backbone, now| backbone.inquire(now, 7, visit, about));
    stage.wait(1.0);
    assert_eq!(stage.events(centre), [Event::Announcement(b"closing"[..].into())]);
    let events: Vec<_> =
        stage.operate(|backbone, _| std::iter::from_fn(|| backbone.poll_event()).collect());
    assert!(
        matches!(events.last(), Some(backbone::Event::Account { serial: 7, account, .. }) if account.sighting == Sighting::Shown)
    );
}

#[test]
fn every_ban_of_a_mass_ban_holds_for_a_newcomer() {
    let mut stage = Stage::guarded(|_| {});
    let mut crowd = stage.log_in_all(grid(3, 5.0));
    stage.wait(3.0);
    let troll = crowd.remove(4);
    stage.fault(60.0, FaultKind::Blocked(Host::BACKBONE, troll));
    let late = stage.log_in("late", (1.0, 1.0));
    stage.wait(2.0);
    assert!(stage.sees(late, troll));

    // It is away for the bans, and comes back with the troll's address in mind.
    stage.fault(4.0, FaultKind::Blocked(Host::BACKBONE, late));
    stage.wait(3.0);
    ban(&mut stage, "user4", |_| Time::NEVER);
    (0..600).for_each(|n| ban(&mut stage, &format!("spammer{n}"), |_| Time::NEVER));
    stage.wait(8.0);
    crowd.push(late);
    stage.all_see_each_other(&crowd);
    assert!(crowd.iter().all(|&host| !stage.sees(host, troll)));
    assert!(!stage.peer(troll).is_over());
}

#[test]
fn a_blocked_player_cannot_tell_and_is_not_held_up() {
    let mut stage = Stage::guarded(|_| {});
    let [ada, bo, cy] = ["ada", "bo", "cy"].map(|user| stage.log_in(user, (0.0, 0.0)));
    stage.wait(3.0);
    stage.command(ada, Command::Block(Party::User("bo".into()))).unwrap();
    [bo, cy].into_iter().for_each(|host| _ = stage.events(host));
    let to = stage.id(ada);
    for command in [Command::Say(vec![1]), Command::Send(to, vec![2]), Command::Say(vec![3])] {
        stage.command(bo, command).unwrap();
    }
    stage.wait(1.0);
    assert_eq!(stage.events(cy).len(), 2);
    stage.wait(15.0);
    assert_eq!(stage.events(bo), []);
    assert!(stage.sees(bo, ada));
}
