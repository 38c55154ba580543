//! The synthetic crowds are what they say they are.

use jostle_lab::analysis::Published;
use jostle_lab::models::{Players, Plaza, Region};
use jostle_lab::trace::Trace;

/// The share of steps in which an avatar moves.
fn moving_share(trace: &Trace, when: impl Fn(f64) -> bool) -> f64 {
    let steps = trace.visits().iter().flat_map(|visit| visit.samples().windows(2));
    let steps = steps.filter(|step| when(step[0].t));
    steps.clone().filter(|step| step[0].position != step[1].position).count() as f64
        / steps.count() as f64
}

#[test]
fn the_plaza_always_has_its_number_online() {
    let trace = Plaza { avatars: 200, duration: 600.0, ..Plaza::default() }.trace();
    let population = trace.population();
    assert!(population[..population.len() - 1].iter().all(|&(_, online)| online == 200));
    // Visits of 300 s replace the crowd twice in 600 s.
    assert!((540..660).contains(&trace.avatars()), "{}", trace.avatars());
    assert_eq!(trace.summary().jumps, 0);
}

#[test]
fn the_plaza_starts_in_its_steady_state() {
    for churn in [true, false] {
        let trace = Plaza { avatars: 1500, churn, ..Plaza::default() }.trace();
        let (first, later) =
            (moving_share(&trace, |t| t == 0.0), moving_share(&trace, |t| t > 60.0));
        assert!((first - later).abs() < 0.04, "{first} at first, {later} later");
        assert_eq!(trace.avatars() > 1500, churn);
    }
}

#[test]
fn the_seed_alone_decides_the_crowd() {
    let plaza = |seed| Plaza { seed, ..Plaza::default() }.trace().visits().to_vec();
    let region = |seed| {
        let mut region = Region::ross();
        (region.seed, region.duration) = (seed, 600.0);
        region.trace().unwrap().visits().to_vec()
    };
    assert!(plaza(1) == plaza(1) && plaza(1) != plaza(2));
    assert!(region(1) == region(1) && region(1) != region(2));
}

#[test]
fn the_regions_have_the_published_populations() {
    let regions = [
        (Region::freebies(), Published::FREEBIES),
        (Region::isis(), Published::ISIS),
        (Region::pharm(), Published::PHARM),
        (Region::ross(), Published::ROSS),
    ];
    for (region, published) in regions {
        let summary = region.trace().unwrap().summary();
        assert_eq!((summary.avatars, summary.interval_s), (published.avatars, Some(10.0)));
        let online = summary.samples as f64 / 8641.0;
        assert!((online / published.online_mean - 1.0).abs() < 0.01, "{online}");
    }
}

#[test]
fn japan_resort_is_the_hour_that_the_paper_replayed() {
    for seed in 1..=3 {
        let mut region = Region::japan_resort();
        region.seed = seed;
        let trace = region.trace().unwrap();
        let summary = trace.summary();
        assert_eq!((summary.avatars, summary.peak), (207, 84));
        assert_eq!((summary.end_s, summary.interval_s), (3600.0, Some(1.0)));
        assert!(summary.jumps > 0);
        assert!((0.1..0.3).contains(&moving_share(&trace, |_| true)));
    }
}

#[test]
fn a_crowd_that_no_trace_could_hold_is_refused() {
    let error = |plaza: Plaza| plaza.try_trace().unwrap_err().to_string();
    assert!(error(Plaza { avatars: 0, ..Plaza::default() }).contains("--avatars"));
    assert!(error(Plaza { side: f64::NAN, ..Plaza::default() }).contains("--side"));
    assert!(error(Plaza { duration: 1e7, ..Plaza::default() }).contains("rows"));
    assert!(Region::isis().with_online(usize::MAX).trace().is_err());
}

#[test]
fn players_stand_walk_run_jump_and_emote_in_their_shares() {
    let trace = Players { avatars: 150, side: 30.0, ..Players::default() }.trace();
    let population = trace.population();
    assert!(population[..population.len() - 1].iter().all(|&(_, online)| online == 150));
    assert!((185..235).contains(&trace.avatars()), "{}", trace.avatars());

    let visits = trace.visits().iter();
    let poses: Vec<_> = visits
        .flat_map(|visit| visit.samples().iter().map(|sample| visit.pose(sample.t)))
        .collect();
    let states: Vec<u8> = poses.iter().map(|pose| pose.state.parse().unwrap()).collect();
    for (numbers, expected) in
        [(0..1, 0.62), (1..2, 0.14), (2..3, 0.14), (3..4, 0.029), (4..20, 0.065)]
    {
        let count = states.iter().filter(|state| numbers.contains(*state)).count();
        let share = count as f64 / states.len() as f64;
        assert!((share / expected - 1.0).abs() < 0.2, "{numbers:?}: {share}");
    }
    assert!(poses.iter().all(|pose| (pose.position[2] > 0.0) == (pose.state == "3")));
    let (low, high) = trace.extent();
    assert!(low[0] > -3.0 && high[0] < 33.0 && (0.9..1.2).contains(&high[2]), "{low:?} {high:?}");
}

#[test]
fn players_move_the_way_that_they_face() {
    let trace = Players { avatars: 20, churn: false, ..Players::default() }.trace();
    assert_eq!(trace.avatars(), 20);
    let mut running = 0;
    for visit in trace.visits() {
        for step in visit.samples().windows(2).filter(|step| step[0].speed_to(&step[1]) > 3.0) {
            let [dx, dy] = [0, 1].map(|axis| step[1].position[axis] - step[0].position[axis]);
            assert!((dy.atan2(dx) - visit.pose(step[1].t).yaw).cos() > 0.99, "{step:?}");
            running += 1;
        }
    }
    assert!(running > 1000);
}
