//! Ways in which similar systems have failed their users.

use std::time::Duration;

use jostle_core::peer::{Command, Departure, Event};
use jostle_lab::sim::{FaultKind, Host};

use crate::stage::Stage;
use crate::story::{Story, grid};

#[test]
fn an_update_that_arrives_after_the_goodbye_does_not_bring_the_avatar_back() {
    let mut stage = Stage::new();
    let watchers: Vec<Host> = grid(6, 4.0).map(|spot| stage.join(spot)).collect();
    let leaver = stage.join((1.0, 0.0));
    stage.wait(3.0);
    watchers.iter().for_each(|&watcher| _ = stage.events(watcher));
    stage.fault(0.5, FaultKind::Reordering(Duration::from_millis(900)));
    stage.fault(3.0, FaultKind::Duplicates(0.5));
    for step in 0..10 {
        stage.walk(leaver, (1.0, f64::from(step % 2)));
        stage.wait(0.05);
    }
    stage.command(leaver, Command::Leave).unwrap();
    let mut events = vec![Vec::new(); watchers.len()];
    for _ in 0..400 {
        stage.wait(0.05);
        watchers.iter().for_each(|&watcher| events[watcher.0].extend(stage.events(watcher)));
    }
    let id = stage.id(leaver);
    for mut events in events {
        // Such delays can also time out a link.
        events.retain(|event| matches!(event, Event::Entered { id: it, .. } | Event::Left { id: it, .. } if *it == id));
        assert!(matches!(events[..], [Event::Left { .. }]), "{events:?}");
    }
}

#[test]
fn a_teleport_leaves_no_body_behind() {
    let mut story = Story::lasting(12.0);
    story.crowd(grid(7, 5.0).chain(grid(7, 5.0).map(|(x, y)| (x + 500.0, y))));
    story.walker(&[
        (0.0, (1.0, 1.0)),
        (6.0, (1.0, 1.0)),
        (6.1, (501.0, 1.0)),
        (12.0, (501.0, 1.0)),
    ]);
    story.settings.warmup = 5.0;
    let score = story.play().outcome.score;
    assert!(score.wrong_max_s <= 1.5, "{:?}", score.wrong_max);
}

#[test]
fn a_teleport_within_view_is_a_jump_with_its_own_event() {
    let mut stage = Stage::new();
    let (watcher, jumper) = (stage.join((0.0, 0.0)), stage.join((-20.0, 0.0)));
    stage.wait(2.0);
    stage.events(watcher);
    stage.teleport(jumper, (20.0, 0.0));
    for _ in 0..100 {
        stage.wait(0.01);
        assert_eq!(stage.sight(watcher, jumper).unwrap().0.abs(), 20.0);
    }
    assert_eq!(stage.sight(watcher, jumper), Some((20.0, 0.0)));
    assert_eq!(stage.events(watcher), [Event::Teleported { id: stage.id(jumper) }]);
}

#[test]
fn a_loiterer_at_the_edge_of_view_enters_once_and_leaves_once() {
    let mut stage = Stage::new();
    let (watcher, loiterer) = (stage.join((0.0, 0.0)), stage.join((40.0, 0.0)));
    let mut events = Vec::new();
    for step in 0..600 {
        let t = f64::from(step) * 0.05;
        let aside = (5.0 - t).max(t - 25.0).max(0.0);
        stage.walk(loiterer, (35.0 + aside + 0.8 * (2.0 * t).sin(), 0.0));
        stage.wait(0.05);
        events.extend(stage.events(watcher));
    }
    let left = Event::Left { id: stage.id(loiterer), reason: Departure::OutOfView };
    assert_eq!(events, [stage.entered(loiterer, b""), left]);
}

#[test]
fn whichever_moment_of_a_login_is_lost_it_heals() {
    for moment in 0..10 {
        let mut story = Story::lasting(8.0);
        story.crowd([(0.0, 0.0)]);
        story.walker(&[(2.0, (5.0, 0.0)), (8.0, (5.0, 0.0))]);
        let start = 2.0 + 0.05 * f64::from(moment);
        story.fault(start..start + 0.1, FaultKind::Loss(1.0));
        story.play_well();
    }
}

#[test]
fn entered_carries_the_current_profile_for_a_late_joiner_and_for_one_who_comes_back() {
    let mut stage = Stage::new();
    grid(6, 5.0).for_each(|spot| _ = stage.join(spot));
    let star = stage.join_with((-14.0, 0.0), |config| config.profile = b"first".into());
    let fan = stage.join((14.0, 0.0));
    let about_star = |stage: &mut Stage, host: Host| -> Vec<Event> {
        let (events, star) = (stage.events(host), stage.id(star));
        let concerns = |event: &Event| matches!(event, Event::Entered { id, .. } | Event::ProfileChanged { id, .. } if *id == star);
        events.into_iter().filter(concerns).collect()
    };
    stage.wait(3.0);
    assert_eq!(about_star(&mut stage, fan), [stage.entered(star, b"first")]);

    let long = [7; 2048];
    stage.command(star, Command::SetProfile(long.to_vec())).unwrap();
    stage.wait(2.0);
    let changed =
        Event::ProfileChanged { id: stage.id(star), profile: long.as_slice().into(), user: None };
    assert_eq!(about_star(&mut stage, fan), [changed]);

    stage.teleport(fan, (300.0, 0.0));
    stage.wait(2.0);
    stage.events(fan);
    stage.command(star, Command::SetProfile(b"third".to_vec())).unwrap();
    stage.wait(1.0);
    stage.teleport(fan, (14.0, 0.0));
    let late = stage.join((13.0, 3.0));
    stage.wait(3.0);
    for host in [fan, late] {
        assert_eq!(about_star(&mut stage, host), [stage.entered(star, b"third")]);
    }
}

#[test]
fn spaces_never_mix_even_with_late_packets() {
    let mut stage = Stage::new();
    stage.fault(10.0, FaultKind::Duplicates(1.0));
    let join = |stage: &mut Stage, space: &str| {
        stage.join_with((0.0, 0.0), |config| config.space = space.into())
    };
    let (old_friend, traveller) = (join(&mut stage, "old"), join(&mut stage, "old"));
    let new_friend = join(&mut stage, "new");
    stage.wait(2.0);
    assert!(stage.sees(traveller, old_friend));

    // The next visit has the same address, so it gets whatever was on its way to the last.
    stage.world.stop(traveller);
    let config = jostle_core::peer::PeerConfig { space: "new".into(), ..stage.world.peer_config() };
    stage.world.join(traveller, &config, jostle_core::base::Pose::at([0.0; 3])).unwrap();
    stage.wait(5.0);
    assert_eq!(stage.events(traveller), [stage.entered(new_friend, b"")]);
    assert!(!stage.sees(old_friend, new_friend));
}

#[test]
fn piles_of_avatars_on_the_points_of_a_grid_see_everyone() {
    let mut story = Story::lasting(8.0);
    story.crowd(grid(4, 6.0).flat_map(|spot| [spot; 4]));
    let score = story.play_well().outcome.score;
    assert_eq!(score.detail.moments.last().unwrap().inconsistent, 0);
}

#[test]
fn a_game_that_stops_reading_events_loses_no_left() {
    let mut stage = Stage::new();
    let (sleeper, friend) = (stage.join((0.0, 0.0)), stage.join((1.0, 0.0)));
    stage.wait(2.0);
    stage.events(sleeper);
    stage.command(friend, Command::Leave).unwrap();
    for _ in 0..30 {
        let passer = stage.join((2.0, 0.0));
        stage.wait(1.0);
        stage.command(passer, Command::Leave).unwrap();
    }
    stage.wait(3.0);
    assert_eq!(
        stage.events(sleeper),
        [Event::Left { id: stage.id(friend), reason: Departure::Goodbye }]
    );
}
