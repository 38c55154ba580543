//! Tokens, passes and their limits.

use std::sync::Arc;
use std::time::Duration;

use jostle_core::Time;
use jostle_core::backbone::{AdmissionPolicy, BackboneConfig, Terms};
use jostle_core::connectivity::{Connection, Refusal};
use jostle_core::crypto::{Role, Roles, User};
use jostle_core::peer::{Command, Event};
use jostle_lab::sim::{FaultKind, Host};

use crate::stage::Stage;
use crate::story::{Spot, grid};

/// A token is its user's id, unless it says that it is stale. A speaker's begins with a star,
/// and a trusted player's with a plus.
pub struct Porter {
    pub capacity: usize,
}

impl AdmissionPolicy for Porter {
    fn terms(&self, _: &str) -> Result<Terms, Refusal> {
        Ok(Terms {
            view_distance_m: 35.0,
            capacity: self.capacity,
            scheme: None,
            carriers: Roles::ALL,
        })
    }

    fn user(&self, _: &str, token: Option<&str>, _: Time) -> Result<Option<User>, Refusal> {
        let id = token
            .filter(|&token| token != "stale")
            .ok_or(Refusal::new(Refusal::TOKEN, "no good"))?;
        let role = match id.chars().next() {
            Some('*') => Role::Speaker,
            Some('+') => Role::Trusted,
            _ => Role::Player,
        };
        Ok(Some(User { id: id.into(), name: None, role }))
    }
}

impl Stage {
    pub fn guarded(adjust: impl FnOnce(&mut BackboneConfig)) -> Self {
        Self::with(|backbone| {
            backbone.admission = Arc::new(Porter { capacity: 100 });
            adjust(backbone);
        })
    }

    pub fn log_in(&mut self, token: &str, spot: Spot) -> Host {
        self.join_with(spot, |config| config.token = Some(token.into()))
    }

    pub fn log_in_all(&mut self, spots: impl Iterator<Item = Spot>) -> Vec<Host> {
        spots.enumerate().map(|(n, spot)| self.log_in(&format!("user{n}"), spot)).collect()
    }

    /// The code with which `host` is turned away in the next three seconds, if it is.
    pub fn refusal(&mut self, host: Host) -> Option<u8> {
        let (end, mut code) = (self.world.now() + Duration::from_secs(3), None);
        while self.world.now() < end && code.is_none() {
            self.wait(0.001);
            code = self.world.take_remains().into_iter().find(|remains| remains.host == host).map(
                |remains| match remains.connection {
                    Connection::Refused(refusal) => refusal.code,
                    other => panic!("{other:?}"),
                },
            );
        }
        code
    }
}

#[test]
fn everyone_is_shown_with_the_user_that_the_token_named() {
    let mut stage = Stage::guarded(|_| {});
    let crowd = stage.log_in_all(grid(6, 4.0));
    stage.wait(3.0);
    stage.all_see_each_other(&crowd);
    let (peer, now) = stage.world.peer(crowd[0]).unwrap();
    let farthest = peer.nearby(now).find(|seen| seen.id == stage.id(crowd[35])).unwrap();
    assert_eq!(farthest.user.unwrap().id, "user35");
}

#[test]
fn a_second_login_replaces_the_first_even_in_a_full_space() {
    let mut stage =
        Stage::guarded(|backbone| backbone.admission = Arc::new(Porter { capacity: 2 }));
    let [first, witness] = ["ada", "bo"].map(|user| stage.log_in(user, (0.0, 0.0)));
    stage.wait(2.0);
    let third = stage.log_in("cy", (0.0, 0.0));
    assert_eq!(stage.refusal(third), Some(Refusal::FULL));
    let second = stage.log_in("ada", (1.0, 0.0));
    assert_eq!(stage.refusal(first), Some(Refusal::REPLACED));
    stage.wait(1.0);
    assert!(stage.sees(witness, second) && !stage.sees(witness, first));
}

#[test]
fn a_pass_outlasts_its_token_and_a_restart() {
    let mut stage = Stage::guarded(|_| {});
    let pair = stage.log_in_all(grid(2, 4.0));
    stage.wait(2.0);
    stage.command(pair[0], Command::SetToken("stale".into())).unwrap();
    stage.fault(5.0, FaultKind::BackboneDown);
    stage.wait(15.0);
    assert!(stage.events(pair[0]).iter().any(|event| matches!(event, Event::TokenRefused(_))));
    assert_eq!(stage.peer(pair[0]).connection(), &Connection::Connected);
    stage.all_see_each_other(&pair);
}

#[test]
fn a_visit_outlives_its_first_pass_only_with_a_good_token() {
    let mut stage = Stage::guarded(|backbone| backbone.pass_lifetime = Duration::from_secs(20));
    let crowd = stage.log_in_all(grid(2, 4.0));
    stage.wait(2.0);
    stage.command(crowd[3], Command::SetToken("stale".into())).unwrap();
    for _ in 0..300 {
        stage.wait(0.2);
        stage.all_see_each_other(&crowd[..3]);
    }
    assert!(!stage.sees(crowd[0], crowd[3]));
}

#[test]
fn after_a_drain_everyone_returns_and_nobody_blinks() {
    let mut stage = Stage::new();
    let crowd: Vec<Host> = grid(5, 5.0).map(|spot| stage.join(spot)).collect();
    stage.wait(8.0);
    stage.operate(|backbone, now| backbone.drain(now));
    stage.wait(1.6);
    assert!(stage.operate(|backbone, _| backbone.is_drained()));
    stage.fault(1.0, FaultKind::BackboneDown);
    for _ in 0..60 {
        stage.wait(0.1);
        stage.all_see_each_other(&crowd);
    }
    assert_eq!(stage.operate(|backbone, _| backbone.census().visits), crowd.len());
}
