//! The Voronoi cell, against the paper's arcs and against brute force.

use jostle_core::base::{Cell, Condition, Disc, Point, covered_by_arcs};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const CENTRE: Point = Point::new(0.0, 0.0);
const CONDITIONS: [Condition; 2] = [Condition::Sufficient, Condition::Necessary];

fn scattered() -> impl Strategy<Value = Vec<Point>> {
    prop::collection::vec((-40.0..40.0, -40.0..40.0).prop_map(|(x, y)| Point::new(x, y)), 0..40)
}

/// Points that are often collinear, cocircular or coincident.
fn on_a_lattice() -> impl Strategy<Value = Vec<Point>> {
    prop::collection::vec(
        (-3..=3_i8, -3..=3_i8).prop_map(|(x, y)| Point::new(x.into(), y.into())),
        0..20,
    )
}

fn discs(points: &[Point], radius: f64) -> Vec<Disc> {
    points.iter().map(|&centre| Disc { centre, radius }).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_cell_and_the_arcs_agree_on_both_conditions(others in scattered(), radius in 4.0..30.0) {
        for condition in CONDITIONS {
            let by_arcs = covered_by_arcs(condition, Disc { centre: CENTRE, radius }, &discs(&others, radius));
            prop_assert_eq!(condition.holds(CENTRE, &others, radius), by_arcs, "{:?}", condition);
        }
    }

    #[test]
    fn they_agree_on_degenerate_points_too(others in on_a_lattice(), radius in 0.5..4.0) {
        for condition in CONDITIONS {
            let by_arcs = covered_by_arcs(condition, Disc { centre: CENTRE, radius }, &discs(&others, radius));
            prop_assert_eq!(condition.holds(CENTRE, &others, radius), by_arcs, "{:?}", condition);
        }
    }

    #[test]
    fn every_other_point_has_a_neighbour_nearer_to_it(others in prop_oneof![scattered(), on_a_lattice()]) {
        let cell = Cell::among(CENTRE, &others);
        for target in others.iter().filter(|&&target| target != CENTRE) {
            let nearer = |neighbour: usize| others[neighbour].distance(*target) < CENTRE.distance(*target);
            prop_assert!(cell.neighbours().any(nearer), "no way to {:?}", target);
        }
    }

    #[test]
    fn no_corner_of_the_outline_is_nearer_to_another_point(others in scattered()) {
        for corner in Cell::among(CENTRE, &others).outline(100.0) {
            prop_assert!(others.iter().all(|other| other.distance(corner) >= CENTRE.distance(corner) - 1e-6));
        }
    }
}

#[test]
fn the_necessary_condition_is_met_sooner_than_the_sufficient() {
    let around = |distance: f64| {
        [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)].map(|(x, y)| Point::new(x, y) * distance)
    };
    let verdicts =
        |distance| CONDITIONS.map(|condition| condition.holds(CENTRE, &around(distance), 10.0));
    assert_eq!([14.0, 19.0, 21.0].map(verdicts), [[true, true], [false, true], [false, false]]);
}

#[test]
fn a_larger_neighbour_can_cover_alone() {
    let own = Disc { centre: CENTRE, radius: 5.0 };
    let covered = |radius| {
        covered_by_arcs(
            Condition::Sufficient,
            own,
            &[Disc { centre: Point::new(3.0, 0.0), radius }],
        )
    };
    assert_eq!([7.9, 8.1].map(covered), [false, true]);
}
