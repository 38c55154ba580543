//! The pilot, in a world that walks an avatar at 3.15 m/s and stops it at walls.

use std::time::{Duration, Instant};

use jostle_core::base::Point;
use jostle_opensim::pilot::{Course, LEAD, Order, Pilot};

const STEP_S: f64 = 0.05;
const PACE: f64 = 3.15;

#[derive(Debug, Default)]
struct Journey {
    /// How far from the trace it was at worst, and at the end.
    worst_m: f64,
    last_m: f64,
    walks: usize,
    teleports: usize,
    /// Whether the world was still pushing it at the end.
    pushing: bool,
}

/// Follows, for 30 s, a trace that is `east(t)` metres along a line.
fn follow(east: impl Fn(f64) -> f64, is_solid: impl Fn(Point) -> bool) -> Journey {
    let (start, trace) = (Instant::now(), |t| Point::new(east(t), 0.0));
    let (mut here, mut destination, mut journey) = (trace(0.0), None, Journey::default());
    let mut pilot = Pilot::new(start, here);
    for t in (0..600).map(|step| f64::from(step) * STEP_S) {
        let course = Course { now: trace(t), soon: trace(t + LEAD.as_secs_f64()) };
        match pilot.steer(start + Duration::from_secs_f64(t), here, course) {
            Some(Order::Walk(to)) => (destination, journey.walks) = (Some(to), journey.walks + 1),
            Some(Order::Teleport(to)) => (here, journey.teleports) = (to, journey.teleports + 1),
            None => {}
        }
        if let Some(to) = destination {
            let (left, stride) = (here.distance(to), PACE * STEP_S);
            let next = if left <= stride { to } else { here + (to - here) * (stride / left) };
            here = if is_solid(next) { here } else { next };
            destination = destination.filter(|&to| to != here);
        }
        journey.last_m = here.distance(course.now);
        journey.worst_m = journey.worst_m.max(journey.last_m);
    }
    Journey { pushing: destination.is_some(), ..journey }
}

fn open(_: Point) -> bool {
    false
}

#[test]
fn one_who_stands_gets_no_orders() {
    let journey = follow(|_| 5.0, open);
    assert_eq!((journey.walks, journey.teleports), (0, 0));
}

#[test]
fn a_stroll_and_a_walk_are_followed_on_foot() {
    for speed in [0.5, 3.0] {
        let journey = follow(|t| speed * t.min(20.0), open);
        assert!(
            journey.worst_m < 3.0 && journey.last_m <= 1.0 && journey.teleports == 0,
            "{journey:?}"
        );
    }
}

#[test]
fn a_jump_is_one_teleport_and_no_step_towards_it() {
    let journey = follow(|t| if t < 10.0 { 0.0 } else { 100.0 }, open);
    assert_eq!((journey.walks, journey.teleports, journey.worst_m), (0, 1, 0.0));
}

#[test]
fn a_flight_is_kept_up_with_by_teleports() {
    let journey = follow(|t| 15.0 * t.min(10.0), open);
    assert!(journey.worst_m < 15.0 && journey.last_m <= 1.0, "{journey:?}");
}

#[test]
fn a_pillar_is_walked_around() {
    let journey = follow(|t| t.min(9.0), |at| at.distance(Point::new(4.0, 0.0)) < 0.5);
    assert!(journey.last_m <= 1.0 && journey.teleports == 0, "{journey:?}");
}

#[test]
fn an_endless_wall_is_teleported_through_when_sidesteps_fail() {
    let journey = follow(|t| t.min(6.0), |at| (3.0..4.0).contains(&at.x));
    assert!(journey.last_m <= 1.0 && journey.teleports == 1, "{journey:?}");
}

#[test]
fn one_whose_place_is_taken_stops_beside_it() {
    let journey = follow(|t| (3.0 * t).min(9.0), |at| at.distance(Point::new(9.0, 0.0)) < 0.7);
    assert!(journey.last_m <= 1.0 && journey.teleports == 0 && !journey.pushing, "{journey:?}");
}
