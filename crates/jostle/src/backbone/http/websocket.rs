//! `/ws`: the same datagrams as on the UDP port, one to a message.
//!
//! They are encrypted as ever, so the route asks for nothing and may be called from any origin.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use axum::extract::{ConnectInfo, State, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::Response;
use jostle_core::wire::{Address, MAX_DATAGRAM};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use crate::backbone::state::AppState;

/// A stream that the backbone has had nothing to say on for this long carries no link. That is two
/// of a covered peer's probes.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// The same for one that it has yet to answer.
const REPLY_TIMEOUT: Duration = Duration::from_secs(5);
/// Datagrams that may wait for one stream.
const BACKLOG: usize = 64;

pub(super) async fn upgrade(
    State(state): State<Arc<AppState>>,
    ConnectInfo(from): ConnectInfo<SocketAddr>,
    request: WebSocketUpgrade,
) -> Result<Response, (StatusCode, &'static str)> {
    let permit = state
        .streams
        .try_acquire(from.ip())
        .ok_or((StatusCode::TOO_MANY_REQUESTS, "too many WebSockets\n"))?;
    let request = request
        .read_buffer_size(4 * MAX_DATAGRAM)
        .max_frame_size(MAX_DATAGRAM)
        .max_message_size(MAX_DATAGRAM);
    Ok(request.on_upgrade(move |socket| async move {
        let (queue, outgoing) = mpsc::channel(BACKLOG);
        state.node.act(|node, _| node.streams.insert(from, queue));
        carry(&state, from, socket, outgoing).await;
        state.node.act(|node, _| node.streams.remove(&from));
        drop(permit);
    }))
}

async fn carry(
    state: &AppState,
    from: SocketAddr,
    mut socket: WebSocket,
    mut outgoing: mpsc::Receiver<Vec<u8>>,
) -> Option<()> {
    let mut deadline = Instant::now() + REPLY_TIMEOUT;
    while Instant::now() < deadline {
        tokio::select! {
            message = timeout_at(deadline, socket.recv()) => {
                if let Message::Binary(bytes) = message.ok()??.ok()? {
                    state.node.act(|node, now| node.core.handle_datagram(now, Address::Stream(from), &bytes));
                }
            }
            bytes = outgoing.recv() => {
                deadline = Instant::now() + IDLE_TIMEOUT;
                timeout_at(deadline, socket.send(Message::binary(bytes?))).await.ok()?.ok()?;
            }
        }
    }
    Some(())
}
