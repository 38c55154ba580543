//! The backbone's TCP port, on a thread of its own so that it never delays a datagram.

mod admin;
mod inquiries;
mod metrics;
mod office;
mod places;
mod websocket;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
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
use rustls::ServerConfig;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

pub(super) use self::admin::Access;
pub(super) use self::office::Office;
use super::{Nats, StartError, journal};

/// A connection carries one small request, so a longer one only holds a place.
const REQUEST_LIFETIME: Duration = Duration::from_secs(9);
/// Accepting fails when descriptors run out, and would then spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// A backbone whose tick is this late is losing its peers.
const STALLED: Duration = Duration::from_secs(2);

/// The other end of a request's connection.
#[derive(Debug, Clone, Copy)]
struct Caller(SocketAddr);

/// Serves until it is dropped.
pub(super) struct HttpServer(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl HttpServer {
    /// Connects to `nats` first, and returns the office with that connection in it.
    pub(super) fn start(
        listener: std::net::TcpListener,
        tls: Option<ServerConfig>,
        nats: Option<Nats>,
        mut office: Office,
    ) -> Result<(Self, Arc<Office>), StartError> {
        let tls = tls.map(|config| TlsAcceptor::from(Arc::new(config)));
        let open = async move {
            let listener = listener
                .set_nonblocking(true)
                .and_then(|()| TcpListener::from_std(listener))
                .map_err(StartError::System)?;
            if let Some(nats) = nats {
                office.nats = Some(nats.connect().await?);
            }
            let office = Arc::new(office);
            office.nats.iter().for_each(|nats| nats.serve(&office));
            tokio::spawn(journal::keep(office.clone()));
            tokio::spawn(journal::keep_bans(office.clone()));
            tokio::spawn(accept(listener, tls, office.clone()));
            Ok(office)
        };
        let (stop, stopped) = oneshot::channel();
        let (report, reported) = std::sync::mpsc::sync_channel(1);
        // The runtime lives and dies on this thread, since the caller's may belong to another.
        let run = move || match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => runtime.block_on(async {
                let _ = report.send(open.await);
                let _ = stopped.await;
            }),
            Err(error) => _ = report.send(Err(StartError::System(error))),
        };
        let thread = thread::Builder::new()
            .name("jostle-http".into())
            .spawn(run)
            .map_err(StartError::System)?;
        let server = Self(Some((stop, thread)));
        Ok((server, reported.recv().map_err(|error| StartError::System(io::Error::other(error)))??))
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

/// A node without NATS, or with strangers on it, still serves its peers, and so stays in rotation.
async fn health(State(office): State<Arc<Office>>) -> (StatusCode, String) {
    let is_alone = office.nats.as_ref().is_some_and(|nats| !nats.is_connected());
    office.node.look(|node, now| match node.core.strangers().next() {
        _ if node.core.is_draining() => (StatusCode::SERVICE_UNAVAILABLE, "draining\n".into()),
        _ if now - node.core.poll_timeout() >= STALLED => {
            (StatusCode::SERVICE_UNAVAILABLE, "stalled\n".into())
        }
        _ if is_alone => (
            StatusCode::OK,
            "degraded: NATS is unreachable, so this node serves its own peers alone\n".into(),
        ),
        Some((node, mismatch)) => {
            (StatusCode::OK, format!("degraded: not mixing with the node at {node}: {mismatch}\n"))
        }
        None => (StatusCode::OK, "ok\n".into()),
    })
}
