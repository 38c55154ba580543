//! The backbone's HTTP routes, on a thread of their own so that they never delay a datagram.

use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{sleep, timeout};

use super::{Node, metrics};

/// Far more than probes and scrapers need, and far fewer than a process has descriptors.
const MAX_CONNECTIONS: usize = 128;
/// A connection carries one small request, so a longer one only holds a place.
const CONNECTION_LIFETIME: Duration = Duration::from_secs(5);
/// Accepting fails when descriptors run out, and would then spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// A backbone whose tick is this late is losing its peers.
const STALLED: Duration = Duration::from_secs(2);

/// Serves until it is dropped.
pub(super) struct HttpServer(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl HttpServer {
    pub(super) fn start(listener: std::net::TcpListener, node: Arc<Node>) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        let routes = Router::new()
            .route("/healthz", get(health))
            .route("/metrics", get(scrape))
            .with_state(node);
        let (stop, stopped) = oneshot::channel();
        let (report, reported) = std::sync::mpsc::sync_channel::<io::Result<()>>(1);
        // The runtime lives and dies on this thread, since the caller's may belong to another.
        let thread = thread::Builder::new().name("jostle-http".into()).spawn(move || {
            let run = || -> io::Result<()> {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
                runtime.block_on(async {
                    tokio::spawn(accept(TcpListener::from_std(listener)?, routes));
                    let _ = report.send(Ok(()));
                    let _ = stopped.await;
                    Ok(())
                })
            };
            if let Err(error) = run() {
                let _ = report.send(Err(error));
            }
        })?;
        reported.recv().map_err(io::Error::other)??;
        Ok(Self(Some((stop, thread))))
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            // Only then is the port free.
            let _ = thread.join();
        }
    }
}

async fn accept(listener: TcpListener, routes: Router) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let connection = http1::Builder::new()
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes.clone()));
        tokio::spawn(async move {
            // A client that fails or dawdles harms only itself.
            let _ = timeout(CONNECTION_LIFETIME, connection).await;
            drop(place);
        });
    }
}

async fn health(State(node): State<Arc<Node>>) -> impl IntoResponse {
    if node.look(|core, now| now - core.poll_timeout()) < STALLED {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "stalled\n")
    }
}

async fn scrape(State(node): State<Arc<Node>>) -> impl IntoResponse {
    let text = metrics::render(&super::traffic(&node), &super::census(&node));
    ([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], text)
}
