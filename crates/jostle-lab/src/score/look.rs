//! What one peer shows at one instant.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::run::Script;

const NO_ROTATION: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

/// One avatar, as a peer shows it.
#[derive(Debug, Clone)]
pub(super) struct Shown {
    pub(super) avatar: usize,
    pub(super) visit: usize,
    pub(super) position: [f64; 3],
    pub(super) rotation: [f32; 4],
    /// Its part of the view's `states`.
    state: Range<usize>,
}

/// All that a peer shows. The states share a buffer, since a crowd shows millions a second.
#[derive(Debug, Clone, Default)]
pub(super) struct View {
    pub(super) shown: Vec<Shown>,
    states: Vec<u8>,
    pub(super) part: Part,
}

/// The part that a peer plays at one instant.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Part {
    pub(super) reports: bool,
    pub(super) carries: bool,
    pub(super) is_served: bool,
    pub(super) is_exempt: bool,
}

impl View {
    pub(super) fn state(&self, shown: &Shown) -> &[u8] {
        &self.states[shown.state.clone()]
    }
}

/// What one peer shows at one instant, for the driver to fill in.
pub struct Look<'a> {
    script: &'a Script<'a>,
    visits: &'a FxHashMap<u64, usize>,
    own_avatar: usize,
    view: &'a mut View,
}

impl<'a> Look<'a> {
    /// Empties `view` for the peer of `observer`. `visits` has the visit behind each id.
    pub(super) fn new(
        script: &'a Script,
        visits: &'a FxHashMap<u64, usize>,
        observer: usize,
        view: &'a mut View,
    ) -> Self {
        view.shown.clear();
        view.states.clear();
        view.part = Part { reports: true, ..Part::default() };
        Self { script, visits, own_avatar: script.avatar(observer), view }
    }

    /// The peer shows the visit with this id at this position, with no rotation or state.
    pub fn shows(&mut self, id: u64, position: [f64; 3]) {
        self.shows_pose(id, position, NO_ROTATION, &[]);
    }

    /// The peer shows the visit with this id in this pose. The quaternion is `[x, y, z, w]`.
    pub fn shows_pose(&mut self, id: u64, position: [f64; 3], rotation: [f32; 4], state: &[u8]) {
        // A visit that the driver did not start, on a shared backbone, is no part of the run.
        let Some(&visit) = self.visits.get(&id) else { return };
        let avatar = self.script.avatar(visit);
        // The peer's own earlier visit is not *another* avatar.
        if avatar != self.own_avatar {
            let View { shown, states, .. } = self.view;
            let start = states.len();
            states.extend_from_slice(state);
            shown.push(Shown { avatar, visit, position, rotation, state: start..states.len() });
        }
    }

    /// Whether the peer is reporting.
    pub fn reports(&mut self, reporting: bool) {
        self.view.part.reports = reporting;
    }

    /// How many listen to the peer, if it is a carrier, and whether its view comes from the backbone.
    pub fn stands(&mut self, listeners: Option<usize>, is_served: bool) {
        (self.view.part.carries, self.view.part.is_served) = (listeners > Some(0), is_served);
    }

    /// The peer is a liar, so its own view is no sample.
    pub fn exempt(&mut self) {
        self.view.part.is_exempt = true;
    }
}
