//! How samples become visits, and where an avatar is between them.

use jostle_lab::trace::{ReadOptions, Trace};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Avatars on the x axis, from `(t, id, x)`.
fn trace_with(rows: &[(f64, &str, f64)], options: &ReadOptions) -> Trace {
    let samples = rows.iter().map(|&(t, id, x)| (t, id.to_owned(), [x, 0.0, 0.0]));
    Trace::from_samples(samples, options).unwrap()
}

fn trace(rows: &[(f64, &str, f64)]) -> Trace {
    trace_with(rows, &ReadOptions::default())
}

fn standing(id: &str, seconds: impl IntoIterator<Item = u32>) -> Vec<(f64, &str, f64)> {
    seconds.into_iter().map(|t| (f64::from(t), id, 0.0)).collect()
}

fn spans(trace: &Trace) -> Vec<(f64, f64)> {
    trace.visits().iter().map(|visit| (visit.start(), visit.end())).collect()
}

#[test]
fn an_avatar_walks_straight_between_samples_and_waits_for_a_jump() {
    let trace = trace(&[(0.0, "a", 0.0), (1.0, "a", 2.0), (2.0, "a", 500.0), (3.0, "a", 501.0)]);
    let visit = &trace.visits()[0];
    let xs = [-1.0, 0.25, 1.9, 2.0, 2.5, 9.0].map(|t| visit.position(t)[0]);
    assert_eq!(xs, [0.0, 0.5, 2.0, 500.0, 500.5, 501.0]);
    assert!(visit.jumps_within(1.95, 2.0));
    assert!(!visit.jumps_within(2.0, 3.0) && !visit.jumps_within(0.0, 1.95));
}

#[test]
fn float_noise_does_not_move_a_jump() {
    let trace = trace(&[(0.0, "a", 0.0), (0.1 + 0.2, "a", 100.0), (0.6, "a", 100.0)]);
    assert_eq!(trace.visits()[0].position(0.3 - 1e-12)[0], 100.0);
    assert!(trace.visits()[0].jumps_within(0.25, 0.3));
}

#[test]
fn a_missed_sample_ends_a_visit_on_a_regular_clock() {
    let trace = trace(&standing("a", (0..=20).chain(22..=40).chain([50])));
    assert_eq!(spans(&trace), [(0.0, 20.0), (22.0, 40.0)]);
    assert_eq!(trace.summary().single_sample_visits, 1);
}

#[test]
fn on_an_irregular_clock_only_a_given_gap_ends_a_visit() {
    let rows = standing("a", [0, 1, 2, 5, 30, 34]);
    assert_eq!(spans(&trace(&rows)), [(0.0, 34.0)]);
    let options = ReadOptions { max_gap: Some(4.0), ..ReadOptions::default() };
    assert_eq!(spans(&trace_with(&rows, &options)), [(0.0, 5.0), (30.0, 34.0)]);
}

#[test]
fn the_order_of_rows_never_matters() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut rows = Vec::new();
    for id in ["10", "2", "b", "a"] {
        rows.extend((0..40).filter(|t| t % 17 != 3).map(|t| (f64::from(t), id, rng.random())));
    }
    let sorted = trace(&rows);
    rows.shuffle(&mut rng);
    let shuffled = trace(&rows);
    assert_eq!(sorted.visits(), shuffled.visits());
    assert_eq!([0, 1, 2, 3].map(|avatar| shuffled.name(avatar)), ["2", "a", "b", "10"]);
}

#[test]
fn the_busiest_window_has_the_most_avatars_on_average() {
    let rows = [standing("a", 0..=100), standing("b", 10..=12), standing("c", 60..=70)].concat();
    assert_eq!(trace(&rows).busiest(10.0), (60.0, 70.0));
    assert_eq!(trace(&rows).busiest(20.0), (50.0, 70.0));
    assert_eq!(trace(&rows).busiest(500.0), (0.0, 100.0));
}

#[test]
fn speeds_that_suggest_centimetres_draw_a_warning() {
    let summary = |x| trace(&[(0.0, "a", 0.0), (1.0, "a", x)]).summary().to_string();
    assert!(summary(130.0).contains("--scale"));
    assert!(!summary(1.3).contains("warning"));
}
