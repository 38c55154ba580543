//! The HyperVerse evaluation, against the paper's own definitions.

use std::f64::consts::TAU;

use jostle_lab::analysis::{Analysis, AnalysisError, Clusters, Condition, Settings};
use jostle_lab::trace::{ReadOptions, Trace};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

type Point = [f64; 2];

/// A crowd with one list of positions for each timestamp, two seconds apart.
fn crowd(frames: &[Vec<Point>]) -> Trace {
    let samples = frames.iter().enumerate().flat_map(|(k, points)| {
        points
            .iter()
            .enumerate()
            .map(move |(id, &[x, y])| (2.0 * k as f64, id.to_string(), [x, y, 0.0]))
    });
    Trace::from_samples(samples, &ReadOptions::default()).unwrap()
}

fn at_radius(radius: f64) -> Settings {
    Settings { aoi_radii: vec![radius], ..Settings::default() }
}

/// How many are covered, under the sufficient and the necessary condition.
fn covered(points: &[Point], radius: f64) -> [u32; 2] {
    let analysis = Analysis::of(&crowd(&[points.to_vec()]), &at_radius(radius)).unwrap();
    [0, 1].map(|condition| analysis.results[condition].covered[0])
}

/// One avatar at `(x, 0)`, and four around it.
fn cross(x: f64, arm: f64) -> Vec<Point> {
    vec![[x, 0.0], [x + arm, 0.0], [x - arm, 0.0], [x, arm], [x, -arm]]
}

/// The definition by arcs: just past the end of each arc, another arc covers the fringe.
fn covered_by_arcs(points: &[Point], radius: f64) -> [u32; 2] {
    [2.0 * radius, 4.0 * radius].map(|divisor| {
        let is_covered = |me: &&Point| {
            let offsets = points.iter().map(|p| (p[0] - me[0], p[1] - me[1]));
            let near = offsets.filter(|&(x, y)| x.hypot(y) > 0.0 && x.hypot(y) <= 2.0 * radius);
            let arcs: Vec<_> =
                near.map(|(x, y)| (y.atan2(x), (x.hypot(y) / divisor).acos())).collect();
            let inside = |angle: f64| {
                arcs.iter()
                    .any(|&(middle, half)| (angle - middle + half).rem_euclid(TAU) <= 2.0 * half)
            };
            !arcs.is_empty() && arcs.iter().all(|&(middle, half)| inside(middle + half + 1e-7))
        };
        points.iter().filter(is_covered).count() as u32
    })
}

#[test]
fn cover_agrees_with_the_arcs_on_scattered_and_on_gridded_crowds() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut total = [0; 2];
    for round in 0..600 {
        let mut coordinate = || {
            let value: f64 = rng.random_range(0.0..12.0);
            if round % 2 == 0 { value } else { value.floor() }
        };
        let points: Vec<Point> = (0..=round % 70).map(|_| [coordinate(), coordinate()]).collect();
        let radius = [1.0, 1.5, 2.5, 5.0, 0.5][round / 2 % 5];
        let found = covered(&points, radius);
        assert_eq!(found, covered_by_arcs(&points, radius), "r = {radius}, {points:?}");
        total = [total[0] + found[0], total[1] + found[1]];
    }
    assert!(1000 < total[0] && total[0] < total[1], "{total:?}");
}

#[test]
fn discs_are_closed() {
    assert_eq!(covered(&cross(0.0, 10.0), 5.0), [0, 1]);
    assert_eq!(covered(&cross(0.0, 10.0), 4.999), [0, 0]);
    assert_eq!(covered(&cross(0.0, 10.0), 50_f64.sqrt()), [1, 1]);
}

#[test]
fn avatars_on_one_point_or_one_line_do_not_cover_each_other() {
    assert_eq!(covered(&[[1.0, 1.0]; 9], 10.0), [0, 0]);
    assert_eq!(covered(&(0..9).map(|k| [k.into(), k.into()]).collect::<Vec<_>>(), 10.0), [0, 0]);
    let huddle = [cross(0.0, 1.0), vec![[0.0, 0.0], [1e-300, 0.0]]].concat();
    assert_eq!(covered(&huddle, 10.0), [3, 3], "others still cover all who share a point");
}

#[test]
fn a_period_lasts_an_interval_for_each_covered_sample() {
    let (near, far) = (cross(0.0, 1.0), cross(0.0, 30.0));
    let trace = crowd(&[near.clone(), near.clone(), near.clone(), far, near]);
    let outcome = |settings| Analysis::of(&trace, &settings).unwrap().results.remove(0);

    let whole = outcome(at_radius(5.0));
    assert_eq!(whole.periods, [(2.0, 1), (6.0, 1)]);
    assert_eq!((whole.period_mean_s, whole.backbone_mean), (4.0, 4.2));
    assert!((whole.cluster_ratio - 0.16).abs() < 1e-12);

    let part = outcome(Settings { from: Some(1.0), to: Some(4.0), ..at_radius(5.0) });
    assert_eq!(part.periods, [(4.0, 1)]);
}

#[test]
fn avatars_that_share_no_clock_are_sampled_anew() {
    let samples = cross(0.0, 1.0).into_iter().enumerate().flat_map(|(id, [x, y])| {
        [0.0, 1.3 + id as f64, 10.0].map(|t| (t, id.to_string(), [x, y, 0.0]))
    });
    let trace = Trace::from_samples(samples, &ReadOptions::default()).unwrap();
    let analysis = Analysis::of(&trace, &Settings { interval: 2.5, ..at_radius(5.0) }).unwrap();
    assert_eq!(analysis.online, [0.0, 2.5, 5.0, 7.5, 10.0].map(|t| (t, 5)));
    assert_eq!(analysis.results[0].period_mean_s, 12.5);
}

#[test]
fn clusters_have_core_and_border_nodes() {
    let trace = crowd(&[[cross(0.0, 1.0), cross(100.0, 1.0), vec![[50.0, 0.0]]].concat()]);
    let found = Clusters::of(&trace, &at_radius(5.0), Condition::Sufficient).unwrap();
    let means = [found.clusters_mean, found.core_mean, found.border_mean, found.outside_mean];
    assert_eq!(means, [2.0, 2.0, 8.0, 1.0]);
}

#[test]
fn senseless_settings_are_refused() {
    let trace = crowd(&[cross(0.0, 1.0)]);
    let error = |settings| Analysis::of(&trace, &settings).unwrap_err();
    assert!(error(at_radius(f64::NAN)).to_string().contains("--aoi-radius"));
    assert!(error(Settings { interval: 0.0, ..at_radius(1.0) }).to_string().contains("--interval"));
    for from in [9.0, f64::INFINITY] {
        let late = Settings { from: Some(from), ..at_radius(1.0) };
        assert!(matches!(error(late), AnalysisError::Nobody { .. }));
    }
}
