//! Peers that hold a good pass, and misbehave.

use std::sync::{Arc, Mutex, OnceLock};

use jostle_core::Scheme;
use jostle_core::base::{Dropped, Pose};
use jostle_core::connectivity::{MeshMessage, Willingness};
use jostle_core::crypto::Suite;
use jostle_core::peer::{Command, Event};
use jostle_core::wire::{Kind, Payload};
use jostle_lab::sim::{Host, NullSuite, RouterKind};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::stage::Stage;
use crate::story::{Spot, grid};
use crate::tampering::{ACK, dropping, rewriting};

/// A crowd, and in its middle a modified client that carries for some of it.
fn crowd_around(suite: &'static dyn Suite) -> (Stage, Vec<(Host, Spot)>, Host) {
    let mut stage = Stage::with(|backbone| backbone.suite = &NullSuite);
    let join = |spot: Spot| {
        let host = stage.join_with(spot, |config| {
            config.profile = b"honest".into();
            if spot == (0.0, 0.0) {
                (config.suite, config.willingness) = (suite, Willingness::Eager);
            }
        });
        (host, spot)
    };
    let mut crowd: Vec<(Host, Spot)> = grid(5, 5.0).map(join).collect();
    let (middle, _) = crowd.remove(12);
    stage.wait(8.0);
    assert!(stage.peer(middle).standing().listeners() > Some(0));
    (stage, crowd, middle)
}

#[test]
fn a_carrier_that_alters_messages_and_profiles_is_found_out() {
    let (mut stage, crowd, _) = crowd_around(rewriting(|_, plain| {
        while let Some(at) = plain.windows(6).position(|bytes| bytes == b"honest") {
            plain[at..][..6].copy_from_slice(b"forged");
        }
    }));
    let crowd: Vec<Host> = crowd.into_iter().map(|(host, _)| host).collect();
    stage.all_see_each_other(&crowd);
    stage.command(crowd[6], Command::Say(b"honest".into())).unwrap();
    stage.wait(5.0);
    for &host in &crowd[7..] {
        let events = stage.events(host);
        let texts = events.iter().filter_map(|event| match event {
            Event::Entered { profile: text, .. } | Event::Message { bytes: text, .. } => {
                Some(&text[..])
            }
            _ => None,
        });
        assert_eq!(texts.collect::<Vec<_>>(), [b"honest"; 24], "23 profiles and the message");
    }
    assert!(crowd.iter().any(|&host| stage.peer(host).traffic().dropped(Dropped::Forged) > 0));
}

#[test]
fn a_carrier_that_keeps_its_links_but_passes_nothing_on_is_left() {
    let turncoat = Arc::new(OnceLock::new());
    let turned = turncoat.clone();
    let (mut stage, crowd, _) = crowd_around(dropping(move |payload| {
        turned.get().is_none() || payload.kind != Kind::Updates
    }));
    turncoat.set(()).unwrap();
    // Everyone steps aside, and after a while the wrong sights are counted.
    let mut wrong_after = |seconds: f64, step: f64| {
        for &(host, (x, y)) in &crowd {
            let pose = Pose { velocity: Some([0.0; 3]), ..Pose::at([x + step, y, 0.0]) };
            stage.command(host, Command::SetPose(pose)).unwrap();
        }
        stage.wait(seconds);
        let pairs = crowd
            .iter()
            .flat_map(|a| crowd.iter().map(move |b| (a.0, *b)))
            .filter(|(a, b)| *a != b.0);
        pairs
            .filter(|&(a, (b, (x, _)))| {
                stage.sight(a, b).is_none_or(|at| (at.0 - x - step).abs() > 0.2)
            })
            .count()
    };
    assert!(wrong_after(1.0, 4.0) > 0, "the middle one was relied on");
    assert_eq!(wrong_after(9.0, 4.0), 0);
    for step in [0.0, 4.0] {
        assert_eq!(wrong_after(5.0, step), 0);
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
                let pose = Pose {
                    rotation: [0.0, 0.1, step as f32, 9.0],
                    state: vec![step as u8; step % 65],
                    ..Pose::at([step as f64 % 40.0, step as f64 % 13.0, step as f64 % 3.0])
                };
                let _ = peer.handle_command(
                    now,
                    if step % 5 == 0 { Command::Teleport(pose) } else { Command::SetPose(pose) },
                );
                let text = vec![1; step * 9];
                let _ = peer.handle_command(
                    now,
                    if step % 2 == 0 { Command::Send(to, text) } else { Command::Say(text) },
                );
                peer.nearby(now)
                    .for_each(|seen| assert!(seen.position.iter().all(|x| x.is_finite())));
                while peer.poll_event().is_some() {}
            });
            stage.wait(0.05);
        }
        assert!(stage.operate(|backbone, _| backbone.census().visits) >= 8);
    }
}

#[test]
fn a_receipt_that_its_recipient_did_not_sign_confirms_nothing() {
    let forging = Arc::new(OnceLock::new());
    let is_forging = forging.clone();
    // A receipt ends with its signature.
    let forger = rewriting(move |is_packet, plain| {
        let payloads: Vec<Payload> =
            Payload::all_in(plain.get(ACK..).unwrap_or_default()).collect();
        let is_receipt = |payload: &&Payload| {
            is_packet && matches!(payload.read(), Some(MeshMessage::Routed(_)))
        };
        for Payload { bytes, .. } in
            payloads.iter().filter(is_receipt).filter(|_| is_forging.get().is_some())
        {
            let start = plain.windows(bytes.len()).position(|window| window == bytes).unwrap();
            plain[start + bytes.len() - 40] ^= 1;
        }
    });
    let mut stage = Stage::with(|backbone| backbone.suite = &NullSuite);
    let (ada, bo) =
        (stage.join((0.0, 0.0)), stage.join_with((1.0, 0.0), |config| config.suite = forger));
    stage.wait(3.0);
    for is_forged in [false, true] {
        if is_forged {
            forging.set(()).unwrap();
        }
        stage.command(ada, Command::Send(stage.id(bo), b"hello".into())).unwrap();
        stage.wait(12.0);
        assert!(stage.events(bo).iter().any(|event| matches!(event, Event::Message { .. })));
        assert_eq!(
            stage.events(ada).iter().any(|event| matches!(event, Event::Undelivered { .. })),
            is_forged
        );
    }
}
