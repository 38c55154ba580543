//! The backbone's TCP port, on a thread of its own so that it never delays a datagram.

mod admin;
mod inquiries;
mod metrics;
mod places;
mod websocket;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::get;
use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use jostle_core::wire::Account;
use jostle_core::{Limits, VisitId};
use rustls::ServerConfig;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::{Mutex, broadcast, oneshot};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

pub(super) use self::admin::Access;
use self::places::Places;
use super::journal;
use super::ledger::Ledger;
use super::node::Node;
use crate::net::Endpoint;

/// Requests in progress: in all, and from one address.
const MAX_REQUESTS: (usize, usize) = (2048, 256);
/// WebSockets in all. Each takes a descriptor, and about 20 kB.
const MAX_STREAMS: usize = 20_000;
/// A connection carries one small request, so a longer one only holds a place.
const REQUEST_LIFETIME: Duration = Duration::from_secs(5);
/// Accepting fails when descriptors run out, and would then spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// A backbone whose tick is this late is losing its peers.
const STALLED: Duration = Duration::from_secs(2);
/// Accounts that may wait for whoever asked for them.
const MAX_ACCOUNTS: usize = 256;

/// What the routes share.
pub(super) struct Office {
    pub(super) node: Arc<Endpoint<Node>>,
    /// Each peer's answer, with the serial of the inquiry.
    pub(super) accounts: broadcast::Sender<(VisitId, u32, Account)>,
    inquiries: AtomicU32,
    ledger: Arc<Mutex<Ledger>>,
    access: Access,
    requests: Arc<Places>,
    streams: Arc<Places>,
}

impl Office {
    pub(super) fn new(
        node: Arc<Endpoint<Node>>,
        ledger: Ledger,
        access: Access,
        limits: Limits,
    ) -> Self {
        Self {
            node,
            accounts: broadcast::Sender::new(MAX_ACCOUNTS),
            inquiries: AtomicU32::new(0),
            ledger: Arc::new(Mutex::new(ledger)),
            access,
            requests: Places::new(MAX_REQUESTS, limits),
            streams: Places::new((MAX_STREAMS, limits.visits_per_address as usize), limits),
        }
    }
}

/// The other end of a request's connection.
#[derive(Debug, Clone, Copy)]
struct Caller(SocketAddr);

/// Serves until it is dropped.
pub(super) struct HttpServer(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl HttpServer {
    pub(super) fn start(
        listener: std::net::TcpListener,
        tls: Option<ServerConfig>,
        office: Office,
    ) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        let (office, tls) =
            (Arc::new(office), tls.map(|config| TlsAcceptor::from(Arc::new(config))));
        let (stop, stopped) = oneshot::channel();
        let (report, reported) = std::sync::mpsc::sync_channel::<io::Result<()>>(1);
        // The runtime lives and dies on this thread, since the caller's may belong to another.
        let thread = thread::Builder::new().name("jostle-http".into()).spawn(move || {
            let run = || -> io::Result<()> {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
                runtime.block_on(async {
                    tokio::spawn(journal::keep(office.clone()));
                    tokio::spawn(accept(TcpListener::from_std(listener)?, tls, office));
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

async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, office: Arc<Office>) {
    let routes = Router::new()
        .route("/healthz", get(health))
        .route("/metrics", get(metrics::scrape))
        .route("/ws", get(websocket::upgrade))
        .nest("/admin", admin::routes(office.clone()))
        .layer(map_response(close_afterwards))
        .with_state(office.clone());
    loop {
        let Ok((stream, from)) = listener.accept().await else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let from = SocketAddr::new(from.ip().to_canonical(), from.port());
        let Some(place) = office.requests.take(from.ip()) else { continue };
        let (routes, tls) = (routes.clone().layer(Extension(Caller(from))), tls.clone());
        // A client that fails or dawdles harms only itself.
        tokio::spawn(timeout(REQUEST_LIFETIME, async move {
            let _place = place;
            stream.set_nodelay(true)?;
            match tls {
                Some(tls) => serve(tls.accept(stream).await?, routes).await,
                None => serve(stream, routes).await,
            }
        }));
    }
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    routes: Router,
) -> io::Result<()> {
    let connection = http1::Builder::new()
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes));
    connection.with_upgrades().await.map_err(io::Error::other)
}

/// A connection that was kept would reach the end of its lifetime in the middle of some request.
async fn close_afterwards(mut response: Response) -> Response {
    response.headers_mut().entry(header::CONNECTION).or_insert(HeaderValue::from_static("close"));
    response
}

async fn health(State(office): State<Arc<Office>>) -> (StatusCode, &'static str) {
    match office.node.look(|node, now| (node.core.is_draining(), now - node.core.poll_timeout())) {
        (true, _) => (StatusCode::SERVICE_UNAVAILABLE, "draining\n"),
        (_, late) if late >= STALLED => (StatusCode::SERVICE_UNAVAILABLE, "stalled\n"),
        _ => (StatusCode::OK, "ok\n"),
    }
}
