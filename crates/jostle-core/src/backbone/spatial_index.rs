//! Spatial indexes of visits.

use rstar::RTree;
use rstar::primitives::GeomWithData;
use rustc_hash::FxHashMap;

use crate::base::{Point, VisitId};

type Pin = GeomWithData<[f64; 2], VisitId>;

/// How the backbone knows where a visit is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum KnownBy {
    Report { carries: bool },
    Feed,
    LastReport,
}

/// One space's visits by where they are, apart for each kind that is searched for.
#[derive(Debug)]
pub(super) struct SpatialIndexes {
    /// The reporting members and the remote members.
    pub(super) reporters: SpatialIndex,
    /// Those of them that are carriers.
    pub(super) carriers: SpatialIndex,
    /// The listeners that are fed.
    pub(super) fed: SpatialIndex,
    /// The covered members, where they last reported.
    pub(super) covered: SpatialIndex,
    /// How far a visit may be from where it was put.
    slack: f64,
}

impl SpatialIndexes {
    pub(super) fn new(slack: f64) -> Self {
        let (reporters, carriers, fed, covered) = Default::default();
        Self { reporters, carriers, fed, covered, slack }
    }

    pub(super) fn put(&mut self, id: VisitId, point: Point, known_by: KnownBy) {
        let Self { reporters, carriers, fed, covered, slack } = self;
        for (index, belongs) in [
            (reporters, matches!(known_by, KnownBy::Report { .. })),
            (carriers, known_by == KnownBy::Report { carries: true }),
            (fed, known_by == KnownBy::Feed),
            (covered, known_by == KnownBy::LastReport),
        ] {
            if belongs { index.put(id, point, *slack) } else { index.remove(id) }
        }
    }

    pub(super) fn remove(&mut self, id: VisitId) {
        [&mut self.reporters, &mut self.carriers, &mut self.fed, &mut self.covered]
            .into_iter()
            .for_each(|index| index.remove(id));
    }
}

/// Visits by where they were last put. Every operation is O(log n), plus what it yields.
#[derive(Debug, Default)]
pub(super) struct SpatialIndex {
    tree: RTree<Pin>,
    points: FxHashMap<VisitId, Point>,
}

impl SpatialIndex {
    /// Puts a visit at `point`, unless it is already within `slack` of there.
    fn put(&mut self, id: VisitId, point: Point, slack: f64) {
        if self.points.get(&id).is_none_or(|held| held.distance(point) > slack) {
            self.remove(id);
            self.points.insert(id, point);
            self.tree.insert(Pin::new([point.x, point.y], id));
        }
    }

    fn remove(&mut self, id: VisitId) {
        if let Some(point) = self.points.remove(&id) {
            self.tree.remove(&Pin::new([point.x, point.y], id));
        }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = VisitId> {
        self.tree.iter().map(|pin| pin.data)
    }

    pub(super) fn within(&self, point: Point, distance: f64) -> impl Iterator<Item = VisitId> {
        self.tree
            .locate_within_distance([point.x, point.y], distance * distance)
            .map(|pin| pin.data)
    }

    /// Everyone, from the nearest to `point` outwards.
    pub(super) fn nearest(&self, point: Point) -> impl Iterator<Item = VisitId> {
        self.tree.nearest_neighbor_iter(&[point.x, point.y]).map(|pin| pin.data)
    }
}
