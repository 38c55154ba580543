//! The admission policy: who may enter which space, and on what terms.

use std::collections::BTreeMap;
use std::fmt;

use jostle_core::backbone::{self as core, Terms};
use jostle_core::base::MAX_COORDINATE_M;
use jostle_core::connectivity::{MAX_SPACE_NAME, Refusal};
use jostle_core::crypto::{Roles, User};
use jostle_core::replication::DEFAULT_VIEW_DISTANCE_M;
use jostle_core::{Scheme, Time};

use super::{StartError, Tokens};

/// Positions are rounded to the centimetre, so a view needs to be well above that.
const LEAST_VIEW_DISTANCE_M: f64 = 0.1;

/// What one space has of its own.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Overrides {
    pub(super) view_distance_m: Option<f64>,
    pub(super) capacity: Option<usize>,
    pub(super) scheme: Option<Scheme>,
    pub(super) carriers: Option<Roles>,
}

/// The policy that the operator has configured.
#[derive(Debug, Clone)]
pub(super) struct Admission {
    /// Without them, anyone is admitted.
    pub(super) tokens: Option<Tokens>,
    pub(super) usual: Terms,
    pub(super) spaces: BTreeMap<String, Overrides>,
}

impl Admission {
    pub(super) fn new(tokens: Option<Tokens>) -> Self {
        let usual = Terms {
            view_distance_m: DEFAULT_VIEW_DISTANCE_M,
            capacity: usize::MAX,
            scheme: None,
            carriers: Roles::ALL,
        };
        Self { tokens, usual, spaces: BTreeMap::new() }
    }

    fn terms_of(&self, space: &str) -> Terms {
        let own = self.spaces.get(space).copied().unwrap_or_default();
        Terms {
            view_distance_m: own.view_distance_m.unwrap_or(self.usual.view_distance_m),
            capacity: own.capacity.unwrap_or(self.usual.capacity),
            scheme: own.scheme.or(self.usual.scheme),
            carriers: own.carriers.unwrap_or(self.usual.carriers),
        }
    }

    pub(super) fn check(&self) -> Result<(), StartError> {
        let views = self.spaces.values().filter_map(|space| space.view_distance_m);
        let mut views = views.chain([self.usual.view_distance_m]);
        if let Some(view) =
            views.find(|view| !(LEAST_VIEW_DISTANCE_M..=MAX_COORDINATE_M).contains(view))
        {
            let range = format!("{LEAST_VIEW_DISTANCE_M} to {MAX_COORDINATE_M}");
            return Err(StartError::Setting(format!(
                "the view distance is {view} m; it must be {range}"
            )));
        }
        match self.spaces.keys().find(|name| name.len() > MAX_SPACE_NAME) {
            Some(name) => Err(StartError::Setting(format!(
                "the name {name:?} has over {MAX_SPACE_NAME} bytes"
            ))),
            None => Ok(()),
        }
    }
}

/// The terms of every space, in the form by which the nodes of a federation compare them.
impl fmt::Display for Admission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spaces = self.spaces.keys().map(|name| (Some(name), self.terms_of(name)));
        [(None, self.usual)].into_iter().chain(spaces).try_for_each(|(name, terms)| {
            let name = name.map(hex::encode).unwrap_or_default();
            let Terms { view_distance_m, capacity, scheme, carriers } = terms;
            let scheme = scheme.map(|scheme| scheme.to_string()).unwrap_or_default();
            write!(
                f,
                "{name}:{view_distance_m}:{}:{scheme}:{carriers};",
                capacity.min(u32::MAX as usize)
            )
        })
    }
}

impl core::AdmissionPolicy for Admission {
    fn terms(&self, space: &str) -> Result<Terms, Refusal> {
        Ok(self.terms_of(space))
    }

    fn user(&self, space: &str, token: Option<&str>, _: Time) -> Result<Option<User>, Refusal> {
        let Some(tokens) = &self.tokens else { return Ok(None) };
        let user =
            token.ok_or_else(|| "is missing".into()).and_then(|token| tokens.check(space, token));
        user.map(Some).map_err(|fault| Refusal::new(Refusal::TOKEN, format!("the token {fault}")))
    }
}
