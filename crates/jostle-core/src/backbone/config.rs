//! What a backbone is told before it starts.

use std::sync::Arc;
use std::time::Duration;

use crate::trust::{DEVELOPMENT_SECRET, Suite, User};
use crate::wire::Refusal;
use crate::{DEFAULT_VIEW_DISTANCE_M, Time};

/// Decides who may enter which space, and what the space is like.
pub trait Door: Send + Sync {
    /// The terms on which the holder of `token` enters `space` at `now`.
    fn admit(&self, space: &str, token: Option<&str>, now: Time) -> Result<Terms, Refusal>;
}

/// The terms of one login.
#[derive(Debug, Clone)]
pub struct Terms {
    /// Whom the token names.
    pub user: Option<User>,
    /// The space's view distance, in metres.
    pub view_distance_m: f64,
    /// The most visits that the space holds.
    pub capacity: usize,
}

/// Admits anyone to any space.
#[derive(Debug, Clone, Copy)]
pub struct OpenDoor {
    /// Every space's view distance, in metres.
    pub view_distance_m: f64,
}

impl Door for OpenDoor {
    fn admit(&self, _: &str, _: Option<&str>, _: Time) -> Result<Terms, Refusal> {
        Ok(Terms { user: None, view_distance_m: self.view_distance_m, capacity: usize::MAX })
    }
}

/// Everything that a [`Backbone`](super::Backbone) needs.
#[derive(Clone)]
pub struct BackboneConfig {
    /// The cryptographic primitives.
    pub suite: &'static dyn Suite,
    /// The key that signs passes. It is all that must survive a restart.
    pub secret: [u8; 32],
    /// Every random choice grows from this. It must be secret, and used once.
    pub seed: [u8; 32],
    /// Who may enter.
    pub door: Arc<dyn Door>,
    /// The most visits in all spaces together.
    pub capacity: usize,
    /// How long a pass is valid. Peers renew at half of it, so the other half outlasts an outage.
    pub pass_lifetime: Duration,
}

impl BackboneConfig {
    /// A backbone that asks for no token, and uses the well-known development key.
    pub fn development(suite: &'static dyn Suite, seed: [u8; 32]) -> Self {
        Self {
            suite,
            secret: DEVELOPMENT_SECRET,
            seed,
            door: Arc::new(OpenDoor { view_distance_m: DEFAULT_VIEW_DISTANCE_M }),
            capacity: 200_000,
            pass_lifetime: Duration::from_secs(2 * 3600),
        }
    }
}
