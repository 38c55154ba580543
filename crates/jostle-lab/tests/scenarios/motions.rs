//! How one avatar's movements look to another that stands beside it.

use std::f64::consts::PI;

use jostle_core::Scheme;
use jostle_core::base::Pose;
use jostle_core::peer::Command;
use jostle_lab::run::{Script, Settings};
use jostle_lab::score::PoseScore;
use jostle_lab::sim::{Network, NullSuite, Simulation};
use jostle_lab::trace::{ReadOptions, Trace, TraceRow};

use crate::stage::Stage;

const SEEDS: [u64; 3] = [1, 2, 3];
const FRAME_S: f64 = 1.0 / 60.0;

fn lossless() -> Network {
    Network { loss: 0.0, ..Network::default() }
}

/// The near figures for a mover whose position and yaw are a function of time, and a watcher.
fn figures(motion: impl Fn(f64) -> ([f64; 3], f64)) -> [PoseScore; 3] {
    let rows = (0..=400).flat_map(|step| {
        let t = f64::from(step) / 20.0;
        let (position, yaw) = motion(t);
        [
            TraceRow::new(t, "watcher", [0.5, 2.5, 0.0]).yaw(0.0),
            TraceRow::new(t, "mover", position).yaw(yaw),
        ]
    });
    let trace = Trace::from_rows(rows, &ReadOptions::default()).unwrap();
    SEEDS.map(|seed| {
        let script =
            Script::new(&trace, &Settings { sample_ms: 50, ..Settings::default() }, seed).unwrap();
        let simulation = Simulation { seed, network: lossless(), ..Simulation::default() };
        let poses = simulation.run(&script).unwrap().score.poses;
        assert!(poses.near_error_p95_m <= 0.7, "{poses:?}");
        poses
    })
}

fn along(x: impl Fn(f64) -> f64) -> [PoseScore; 3] {
    figures(|t| ([x(t), 0.0, 0.0], 0.0))
}

/// What a watcher draws in each of its frames.
#[derive(Debug, Clone)]
struct Drawn {
    t: f64,
    position: [f64; 3],
    velocity: [f64; 3],
    yaw: f64,
    state: Vec<u8>,
}

/// A game at 60 frames a second gives the pose for each time, if there is one; another watches.
fn film(
    (scheme, seed): (Scheme, u64),
    network: Network,
    seconds: f64,
    pose: impl Fn(f64) -> Option<Pose>,
) -> Vec<Drawn> {
    let admission =
        std::sync::Arc::new(jostle_core::backbone::AdmitAll { view_distance_m: 5000.0 });
    let mut stage = Stage::on(seed, network, 1, |backbone| {
        (backbone.suite, backbone.admission) = (&NullSuite, admission)
    });
    let [mover, watcher] =
        [(0.0, 0.0), (0.0, 3.0)].map(|spot| stage.join_with(spot, |config| config.scheme = scheme));
    stage.wait(3.0);
    let frames = (0..(seconds / FRAME_S) as u32).map(|frame| {
        let t = f64::from(frame) * FRAME_S;
        if let Some(pose) = pose(t) {
            stage.command(mover, Command::SetPose(pose)).unwrap();
        }
        let (peer, now) = stage.world.peer(watcher).unwrap();
        let seen = peer.nearby(now).next().expect("the mover is in view");
        let yaw = 2.0 * f64::from(seen.rotation[2]).atan2(seen.rotation[3].into());
        let drawn = Drawn {
            t,
            position: seen.position,
            velocity: seen.velocity,
            yaw,
            state: seen.state.into(),
        };
        stage.wait(FRAME_S);
        drawn
    });
    frames.collect()
}

/// The same over a direct link and through the backbone, for each seed.
fn films(seconds: f64, pose: impl Fn(f64) -> Option<Pose>) -> Vec<Vec<Drawn>> {
    let runs = [Scheme::Hybrid, Scheme::Server]
        .into_iter()
        .flat_map(|scheme| SEEDS.map(|seed| (scheme, seed)));
    runs.map(|run| film(run, lossless(), seconds, &pose)).collect()
}

fn at_x(x: f64) -> Option<Pose> {
    Some(Pose::at([x, 0.0, 0.0]))
}

#[track_caller]
fn never_goes_backwards(film: &[Drawn]) {
    let backwards = film.windows(2).find(|pair| pair[1].position[0] < pair[0].position[0] - 1e-3);
    assert!(backwards.is_none(), "{backwards:?}");
}

/// There for a second, a rest, back for a second, and a rest.
fn to_and_fro(speed: f64) -> impl Fn(f64) -> f64 {
    move |t| speed * ((t % 4.0).min(1.0) - (t % 4.0 - 2.0).clamp(0.0, 1.0))
}

fn hops(take_off: f64) -> impl Fn(f64) -> f64 {
    move |t| (take_off * (t % 2.0) - 4.9 * (t % 2.0).powi(2)).max(0.0)
}

#[test]
fn a_walker_and_a_runner_do_not_pass_their_stops() {
    for (speed, most) in [(1.4, 0.1), (5.0, 0.25)] {
        for poses in along(to_and_fro(speed)) {
            assert!(poses.near_stray_p99_m <= most, "{speed} m/s: {poses:?}");
        }
    }
}

#[test]
fn one_that_eases_to_a_halt_stays_on_its_path_and_then_rests() {
    let eased =
        |t: f64| 3.0 * (t - 6.0).clamp(0.0, 1.0) + 0.6 * (1.0 - (-5.0 * (t - 7.0).max(0.0)).exp());
    assert!(along(eased).iter().all(|poses| poses.near_stray_p99_m <= 0.1));
    for film in films(12.0, |t| at_x(eased(t))) {
        assert!(film.iter().all(|drawn| drawn.position[0] <= 3.7));
        let resting: Vec<&Drawn> = film.iter().filter(|drawn| drawn.t >= 10.0).collect();
        assert!(resting.iter().all(|drawn| (drawn.position[0] - 3.6).abs() <= 0.015 && drawn.velocity == [0.0; 3]), "{resting:?}");
    }
}

#[test]
fn a_sway_and_a_creep_come_through() {
    assert!(along(|t| 0.1 * (PI * t).sin()).iter().all(|poses| poses.near_error_p95_m <= 0.08));
    for film in films(5.0, |t| at_x(0.15 * (t - 1.0).max(0.0))) {
        assert!(
            film.iter()
                .all(|drawn| (drawn.position[0] - 0.15 * (drawn.t - 1.0).max(0.0)).abs() <= 0.05)
        );
    }
}

#[test]
fn a_slow_pan_has_no_steps() {
    let yaw = |t: f64| (10.0 * t).to_radians();
    assert!(figures(|t| ([0.0; 3], yaw(t))).iter().all(|poses| poses.near_facing_p95_deg <= 4.0));
    let panning = |t: f64| {
        let (sine, cosine) = (yaw(t) as f32 / 2.0).sin_cos();
        Some(Pose { rotation: [0.0, 0.0, sine, cosine], ..Pose::at([0.0; 3]) })
    };
    for film in films(8.0, panning) {
        let turns: Vec<f64> =
            film[60..].windows(2).map(|pair| (pair[1].yaw - pair[0].yaw).to_degrees()).collect();
        // The true turn is a sixth of a degree in each frame.
        assert!(turns.iter().all(|turn| (-0.1..0.5).contains(turn)), "{turns:?}");
        assert!(turns.iter().filter(|&&turn| turn < 0.02).count() <= turns.len() / 5);
    }
}

#[test]
fn a_hop_peaks_where_it_should_and_lands_on_the_floor() {
    for (take_off, peak) in [(4.5, 0.9..1.2), (2.4, 0.2..0.45)] {
        figures(|t| ([0.0, 0.0, hops(take_off)(t)], 0.0));
        for film in films(8.0, |t| Some(Pose::at([0.0, 0.0, hops(take_off)(t)]))) {
            for hop in film.chunks(120) {
                let heights = hop.iter().map(|drawn| drawn.position[2]);
                let (lowest, highest) =
                    (heights.clone().fold(f64::MAX, f64::min), heights.fold(f64::MIN, f64::max));
                assert!(
                    lowest >= 0.0 && peak.contains(&highest),
                    "{take_off} m/s: from {lowest} to {highest}"
                );
            }
        }
    }
}

#[test]
fn one_that_steps_off_a_ledge_is_shown_to_fall() {
    let height = |t: f64| if t < 2.0 { hops(3.0)(t) } else { (-4.9 * (t - 2.0).powi(2)).max(-3.0) };
    for film in films(4.0, |t| Some(Pose::at([0.0, 0.0, height(t)]))) {
        assert!((film.last().unwrap().position[2] + 3.0).abs() < 0.015);
    }
}

#[test]
fn a_runner_whose_game_moves_it_less_often_than_it_draws_never_goes_backwards() {
    for steps_a_second in [10.0, 15.0, 25.0, 50.0] {
        for film in films(6.0, |t| at_x(5.0 * (t * steps_a_second).floor() / steps_a_second)) {
            never_goes_backwards(&film);
            assert!(film[60..].iter().all(|drawn| (drawn.position[0] - 5.0 * drawn.t).abs() < 1.2));
        }
    }
}

#[test]
fn a_runner_whose_game_stalls_never_goes_backwards() {
    // After the stall its game catches up at once, or a frame later, or not at all.
    let clocks: [fn(f64) -> f64; 3] = [
        |t| t,
        |t| if (2.6..2.6 + FRAME_S).contains(&t) { 2.0 } else { t },
        |t| if t < 2.0 { t } else { t - 0.6 },
    ];
    for clock in clocks {
        for film in films(5.0, |t| at_x(5.0 * clock(t)).filter(|_| !(2.0..2.6).contains(&t))) {
            never_goes_backwards(&film);
            let last = film.last().unwrap();
            assert!((last.position[0] - 5.0 * clock(last.t)).abs() < 0.7);
        }
    }
}

#[test]
fn a_game_that_stops_giving_poses_is_shown_where_it_last_was() {
    for film in films(5.0, |t| at_x(2.0 * t).filter(|_| t <= 2.001)) {
        assert!((film.last().unwrap().position[0] - 4.0).abs() < 0.015);
    }
}

#[test]
fn a_vehicle_keeps_its_speed_up_to_a_thousand_metres_a_second() {
    for film in films(3.0, |t| at_x(1000.0 * t)) {
        for drawn in &film[60..] {
            assert!((drawn.velocity[0] - 1000.0).abs() < 1.0, "{drawn:?}");
            // Clocks differ by a few milliseconds.
            assert!((drawn.position[0] - 1000.0 * drawn.t).abs() < 10.0, "{drawn:?}");
        }
    }
}

#[test]
fn a_state_that_lasts_one_frame_is_shown_though_packets_are_lost() {
    let state = |t: f64| match (t / FRAME_S).round() as u32 {
        frame if frame % 120 == 30 => vec![b'w'; 60],
        frame if frame % 120 == 32 => Vec::new(),
        _ => b"idle".into(),
    };
    for scheme in [Scheme::Hybrid, Scheme::Server] {
        let network = Network { loss: 0.05, ..Network::default() };
        let film = film((scheme, 1), network, 40.0, |t| {
            Some(Pose { state: state(t), ..Pose::at([0.0; 3]) })
        });
        // A game that looks only ten times a second sees each, too.
        let mut shown: Vec<&[u8]> = film.iter().step_by(6).map(|drawn| &drawn.state[..]).collect();
        shown.dedup();
        assert_eq!(shown.iter().filter(|&&state| state == [b'w'; 60]).count(), 20, "{scheme}");
        assert_eq!(shown.last().unwrap(), b"idle");
    }
}

#[test]
fn a_state_that_changes_in_every_frame_does_not_fall_behind() {
    let counter = |t: f64| (t / FRAME_S).round() as u8;
    for film in films(4.0, |t| Some(Pose { state: vec![counter(t)], ..Pose::at([0.0; 3]) })) {
        assert!(film[60..].iter().all(|drawn| counter(drawn.t) - drawn.state[0] <= 24));
    }
}
