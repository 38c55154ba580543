//! How a replay judges whether the machine kept up.

use std::thread;
use std::time::Duration;

use jostle_lab::replay::{Pace, Punctuality};
use jostle_lab::run::{Action, Cue, STEP};
use jostle_lab::trace::TracePose;

const HICCUP: Duration = Duration::from_millis(200);
const STALL: Duration = Duration::from_secs(1);

fn punctuality(warmup: Duration, lags: impl IntoIterator<Item = Duration>) -> Punctuality {
    let mut pace = Pace::start(warmup);
    (0..).zip(lags).for_each(|(step, lag)| pace.end_step(STEP * step, lag));
    pace.finish()
}

#[test]
fn steady_lateness_or_one_stall_is_reported_but_a_hiccup_is_not() {
    let then_calm = |lag| [lag].into_iter().chain([Duration::ZERO; 999]);
    assert!(punctuality(Duration::ZERO, [HICCUP; 20]).warning().is_some());
    assert!(punctuality(Duration::ZERO, then_calm(STALL)).warning().is_some());
    assert!(punctuality(Duration::ZERO, then_calm(HICCUP)).warning().is_none());
    assert!(punctuality(STEP, then_calm(STALL)).warning().is_none());
}

#[test]
fn a_driver_that_is_behind_skips_moves_but_nothing_else() {
    let cues =
        [Action::Move(TracePose::default()), Action::Teleport(TracePose::default()), Action::Leave]
            .map(|action| Cue { visit: 0, action });
    let mut pace = Pace::start(Duration::ZERO);
    thread::sleep(STEP);
    assert_eq!(pace.await_step(Duration::ZERO, cues.to_vec()), cues[1..]);
}
