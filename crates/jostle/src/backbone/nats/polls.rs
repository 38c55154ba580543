//! Putting an operator's question to every node.

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;

use super::{Fellowship, subject};
use crate::backbone::http::Office;
use crate::backbone::questions::{Question, Reply};

/// Long enough for a node to wait for its peer.
const PATIENCE: Duration = Duration::from_millis(2500);
/// Questions that one node works on at once.
const AT_ONCE: usize = 64;

fn subject_of(office: &Office) -> String {
    subject(&format!("{:x}.ask", office.node.look(|node, _| node.core.realm()).unwrap_or_default()))
}

impl Fellowship {
    /// The replies of the other nodes, or of those that answer in time.
    pub(in crate::backbone) async fn poll(
        &self,
        office: &Office,
        question: &Question,
    ) -> Vec<Reply> {
        let (others, mut replies) =
            (office.node.look(|node, _| node.core.fellows().count()), Vec::new());
        let gather = async {
            let inbox = self.client.new_inbox();
            let mut answers = self.client.subscribe(inbox.clone()).await.ok()?.take(others);
            self.client
                .publish_with_reply(
                    subject_of(office),
                    inbox,
                    serde_json::to_vec(question).ok()?.into(),
                )
                .await
                .ok()?;
            loop {
                replies.extend(serde_json::from_slice::<Reply>(&answers.next().await?.payload));
            }
        };
        let _: Result<Option<()>, _> = tokio::time::timeout(PATIENCE, gather).await;
        replies
    }
}

pub(super) async fn answer(nats: Fellowship, office: Arc<Office>) {
    let Ok(questions) = nats.client.subscribe(subject_of(&office)).await else { return };
    let reply = async |message: async_nats::Message| {
        let reply = office.reply(&serde_json::from_slice(&message.payload).ok()?).await;
        nats.client.publish(message.reply?, serde_json::to_vec(&reply).ok()?.into()).await.ok()
    };
    questions.for_each_concurrent(AT_ONCE, |message| async { _ = reply(message).await }).await;
}
