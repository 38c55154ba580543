//! Awaiting events, on an executor that is no more than a parked thread.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::task::{Context, Poll, Wake, Waker};

use jostle::{Connection, Event};

use crate::player::{DEADLINE, ORIGIN, Player, backbone, builder};

struct Bell(Sender<()>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        let _ = self.0.send(());
    }
}

/// Checks that `future` has to wait, does `cause`, and polls again only when woken.
fn woken_by<T>(mut future: Pin<&mut (impl Future<Output = T> + Send)>, cause: impl FnOnce()) -> T {
    let (bell, rung) = mpsc::channel();
    let waker = Waker::from(Arc::new(Bell(bell)));
    let mut poll = || future.as_mut().poll(&mut Context::from_waker(&waker));
    assert!(poll().is_pending());
    cause();
    loop {
        rung.recv_timeout(DEADLINE).expect("the task is woken");
        if let Poll::Ready(output) = poll() {
            return output;
        }
    }
}

#[test]
fn a_task_is_woken_by_an_event_and_by_the_end_of_the_visit() {
    let backbone = backbone();
    let mut ada = Player::join(builder(backbone.address()), ORIGIN);
    ada.becomes(Connection::Connected);

    let mut bo = None;
    let join = || bo = Some(Player::join(builder(backbone.address()), ORIGIN));
    let event = woken_by(pin!(ada.next_event()), join);
    let bo = bo.unwrap();
    assert!(matches!(event, Some(Event::Entered { id, .. }) if id == bo.id()), "{event:?}");

    let event = woken_by(pin!(ada.next_event()), || bo.leave());
    assert!(matches!(event, Some(Event::Left { .. })), "{event:?}");
    assert_eq!(woken_by(pin!(ada.next_event()), || ada.leave()), None);
}
