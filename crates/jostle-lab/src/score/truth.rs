//! Who is truly online at one instant, and where. Only the scorer has this.

use std::time::Duration;

use jostle_core::base::Point;
use rustc_hash::FxHashMap;

use crate::run::Script;

/// Where a visit truly is, while it is online.
#[derive(Debug, Clone, Copy)]
pub struct Whereabouts {
    /// Its number in the script.
    pub visit: usize,
    /// On the ground plane.
    pub point: Point,
    /// How long ago it began.
    pub stayed: Duration,
}

/// One avatar that is online.
#[derive(Debug, Clone, Copy)]
pub(super) struct Present {
    pub(super) avatar: usize,
    pub(super) point: Point,
    /// How long ago its visit began.
    pub(super) stayed: Duration,
}

pub(super) struct Truth {
    pub(super) present: Vec<Present>,
    by_avatar: FxHashMap<usize, usize>,
    /// Squares as wide as the view distance, each with the indices of those in it.
    squares: FxHashMap<(i64, i64), Vec<usize>>,
    pub(super) view: f64,
}

impl Truth {
    pub(super) fn new(script: &Script, online: &[Whereabouts]) -> Self {
        let present = online.iter().map(|&Whereabouts { visit, point, stayed }| Present {
            avatar: script.avatar(visit),
            point,
            stayed,
        });
        let (by_avatar, squares) = Default::default();
        let mut truth =
            Self { present: present.collect(), by_avatar, squares, view: script.settings().view };
        for (index, present) in truth.present.iter().enumerate() {
            let square = truth.square(present.point);
            truth.by_avatar.insert(present.avatar, index);
            truth.squares.entry(square).or_default().push(index);
        }
        truth
    }

    pub(super) fn index_of(&self, avatar: usize) -> Option<usize> {
        self.by_avatar.get(&avatar).copied()
    }

    /// Everyone within the view distance of `centre`, with their distance.
    pub(super) fn in_view_of(&self, centre: Point) -> impl Iterator<Item = (usize, f64)> {
        let (column, row) = self.square(centre);
        let around = (-1..=1).flat_map(move |x| (-1..=1).map(move |y| (column + x, row + y)));
        around
            .filter_map(|square| self.squares.get(&square))
            .flatten()
            .map(move |&index| (index, self.present[index].point.distance(centre)))
            .filter(|&(_, distance)| distance <= self.view)
    }

    fn square(&self, point: Point) -> (i64, i64) {
        ((point.x / self.view).floor() as i64, (point.y / self.view).floor() as i64)
    }
}
