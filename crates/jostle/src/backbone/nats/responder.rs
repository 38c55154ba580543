//! Answers the operator's questions that other nodes pass on.

use std::sync::Arc;

use futures_util::StreamExt;

use super::NatsConnection;
use crate::backbone::state::AppState;

/// Questions that one node works on at once.
const AT_ONCE: usize = 64;

pub(super) async fn answer(nats: NatsConnection, state: Arc<AppState>) {
    let Ok(questions) = nats.client.subscribe(state.question_subject()).await else { return };
    let reply = async |message: async_nats::Message| {
        let reply = state.reply(&serde_json::from_slice(&message.payload).ok()?).await;
        nats.client.publish(message.reply?, serde_json::to_vec(&reply).ok()?.into()).await.ok()
    };
    questions.for_each_concurrent(AT_ONCE, |message| async { _ = reply(message).await }).await;
}
