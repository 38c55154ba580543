//! Peers that hold a good pass, and misbehave.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use jostle_core::Scheme;
use jostle_core::peer::Event;
use jostle_core::traffic::Dropped;
use jostle_core::trust::Suite;
use jostle_core::wire::{Frame, Piece};
use jostle_lab::sim::{Host, NullSuite, RouterKind};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::stage::Stage;
use crate::story::{Spot, grid};
use crate::tampering::{dropping, rewriting};

/// A line on which each can link only to its nearest few, with a modified client in the middle.
fn line_through(suite: &'static dyn Suite) -> (Stage, Vec<Host>, Host) {
    let mut stage = Stage::with(|backbone| backbone.suite = &NullSuite);
    let mut join = |x: i32| {
        stage.join_with((f64::from(x) * 3.0, 0.0), |config| {
            (config.max_links, config.profile) = (5, b"honest".into());
            config.suite = if x == 0 { suite } else { config.suite };
        })
    };
    let mut line: Vec<Host> = (-4..=4).map(&mut join).collect();
    let middle = line.remove(4);
    (stage, line, middle)
}

#[test]
fn a_forwarder_that_alters_messages_and_profiles_is_found_out() {
    let (mut stage, line, _) = line_through(rewriting(|_, plain| {
        if let Some(at) = plain.windows(6).position(|bytes| bytes == b"honest") {
            plain[at..][..6].copy_from_slice(b"forged");
        }
    }));
    stage.wait(8.0);
    stage.all_see_each_other(&line);
    stage.call(line[0], |peer, now| peer.send(now, None, b"honest")).unwrap();
    stage.wait(5.0);
    for &host in &line[1..] {
        let events = stage.events(host);
        let texts = events.iter().filter_map(|event| match event {
            Event::Entered { profile: text, .. } | Event::Message { bytes: text, .. } => {
                Some(&text[..])
            }
            _ => None,
        });
        assert_eq!(texts.collect::<Vec<_>>(), [b"honest"; 8], "seven profiles and the message");
    }
    assert!(line.iter().any(|&host| stage.peer(host).traffic().dropped(Dropped::Forged) > 0));
}

#[test]
fn a_forwarder_that_keeps_its_links_but_drops_everything_is_routed_around_in_five_seconds() {
    let (own, turned) = (Arc::new(OnceLock::new()), Arc::new(AtomicBool::new(false)));
    let (id, has_turned) = (own.clone(), turned.clone());
    let (mut stage, line, middle) = line_through(dropping(move |piece| match piece {
        _ if !has_turned.load(Ordering::Relaxed) => true,
        Piece::Record(record) => Some(&record.id) == id.get(),
        Piece::Frame(frame) => matches!(**frame, Frame::Advert(_) | Frame::Close),
    }));
    own.set(stage.id(middle)).unwrap();
    stage.wait(8.0);
    turned.store(true, Ordering::Relaxed);
    let wrong = |stage: &Stage, y: f64| {
        line[1..]
            .iter()
            .filter(|&&host| stage.sight(host, line[0]).is_none_or(|at| (at.1 - y).abs() > 0.1))
            .count()
    };
    stage.teleport(line[0], (-12.0, 2.0));
    stage.wait(1.0);
    assert!(wrong(&stage, 2.0) > 0, "the middle one was relied on");
    stage.wait(4.0);
    assert_eq!(wrong(&stage, 2.0), 0);
    for y in (3..20).map(|step| f64::from(step % 4)) {
        stage.teleport(line[0], (-12.0, y));
        stage.wait(1.0);
        assert_eq!(wrong(&stage, y), 0);
    }
}

/// Fuzzes every parser that lies behind the encryption, with real traffic for its corpus.
/// `JOSTLE_FUZZ_SEEDS=1000 cargo test -p jostle-lab --test scenarios garbles` is a long run.
#[test]
fn a_peer_that_garbles_what_it_sends_makes_nobody_panic() {
    for seed in 0..std::env::var("JOSTLE_FUZZ_SEEDS").map_or(6, |seeds| seeds.parse().unwrap()) {
        println!("seed {seed}");
        let dice = Mutex::new(ChaCha8Rng::seed_from_u64(seed));
        let garbling = rewriting(move |is_packet, plain| {
            let mut dice = dice.lock().unwrap();
            while !plain.is_empty() && dice.random_bool(if is_packet { 0.4 } else { 0.05 }) {
                let (at, length) = (dice.random_range(0..plain.len()), dice.random_range(1..10));
                let byte =
                    [0, 1, 0x7f, 0xff, dice.random(), plain[at] ^ 1][dice.random_range(0..6)];
                plain[at..]
                    .iter_mut()
                    .take(if dice.random_bool(0.8) { 1 } else { length })
                    .for_each(|old| *old = byte);
            }
        });
        let scheme = Scheme::ALL[if seed % 2 == 0 { 0 } else { seed as usize / 2 % 6 }].0;
        let mut stage = Stage::with(|backbone| backbone.suite = &NullSuite);
        let join = |(n, spot): (usize, Spot)| {
            stage.start(
                [RouterKind::Open, RouterKind::Symmetric, RouterKind::UdpBlocked][n % 3],
                spot,
                |config| {
                    (config.scheme, config.profile) = (scheme, vec![7; 100 * n]);
                    config.suite = if n % 2 == 0 { garbling } else { config.suite };
                },
            )
        };
        let crowd: Vec<Host> = grid(4, 6.0).enumerate().map(join).collect();
        for step in 0..200 {
            let (host, to) = (crowd[step % 16], stage.id(crowd[step % 7]));
            stage.world.call(host, |peer, now| {
                let pose =
                    jostle_core::pose::Pose::at([step as f64 % 40.0, step as f64 % 13.0, 0.0]);
                let _ =
                    if step % 5 == 0 { peer.teleport(now, pose) } else { peer.set_pose(now, pose) };
                let _ = peer.send(now, (step % 2 == 0).then_some(to), &vec![1; step * 9]);
                peer.nearby(now)
                    .for_each(|seen| assert!(seen.position.iter().all(|x| x.is_finite())));
                while peer.poll_event().is_some() {}
            });
            stage.wait(0.05);
        }
        assert!(stage.operate(|backbone, _| backbone.census().visits) >= 8);
    }
}
