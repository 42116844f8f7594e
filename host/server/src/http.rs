//! The routes, and the server's life from its first request to its drain.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderMap, Method};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{any, get, post};
use axum::serve::ListenerExt;
use axum::{Extension, Router};
use futures_util::future::join;
use reqwest::Url;
use terret_runtime::RunLimits;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing::{Instrument, Span};

use crate::access::{self, Access};
use crate::app::Apps;
use crate::identity::Identities;
use crate::rate::Rate;
use crate::state::Server;
use crate::{a2a, agui, api, mcp, page};

/// How long responses and notifications get to finish once the runs have.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// Makes a span the child of the one that a request's headers name.
pub type ContinueTrace = fn(&Span, &HeaderMap);

pub struct Options {
    pub access: Access,
    pub identities: Identities,
    pub runs: RunLimits,
    /// For each user.
    pub requests_a_minute: Option<NonZeroU32>,
    /// How long runs get to finish once the server is told to stop.
    pub drain: Duration,
    pub continue_trace: ContinueTrace,
}

/// Serves until `stop`, then drains. Gives the number of runs that it left for the next start.
pub async fn serve(
    listener: TcpListener,
    apps: Arc<dyn Apps>,
    options: Options,
    stop: impl Future<Output = ()>,
) -> usize {
    let server = Server::new(apps, options.identities, options.runs, options.requests_a_minute.map(Rate::new));
    let closing = CancellationToken::new();
    let routes = routes(server.clone(), options.access.into())
        .layer(middleware::from_fn_with_state(options.continue_trace, trace));
    let own_url = own_url(&listener);
    // Events are small, and should not wait for one another.
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let serving = axum::serve(listener, routes).with_graceful_shutdown(closing.clone().cancelled_owned());
    let serving = AbortOnDropHandle::new(tokio::spawn(serving.into_future()));
    let starting = server.clone();
    let starters = AbortOnDropHandle::new(tokio::spawn(async move {
        let runs = &starting.runs;
        tokio::join!(runs.recover_runs(), runs.expire_approvals(), runs.fire_schedules(), runs.fire_reminders())
    }));
    let sending = server.clone();
    let finish = closing.clone();
    let outbox =
        AbortOnDropHandle::new(tokio::spawn(async move { sending.runs.send_notifications(own_url, finish).await }));
    stop.await;
    drop(starters);
    // It still listens meanwhile, so that clients can follow and cancel those runs.
    let _ = tokio::time::timeout(options.drain, server.runs.drain()).await;
    closing.cancel();
    let _ = tokio::time::timeout(LAST_WORDS, join(serving, outbox)).await;
    server.runs.in_progress()
}

/// What links in notifications begin with, unless the app has a `public_url`.
fn own_url(listener: &TcpListener) -> Url {
    let mut url = Url::parse("http://localhost/").expect("it is an address");
    if let Ok(address) = listener.local_addr() {
        let _ = url.set_port(Some(address.port()));
        if !address.ip().is_unspecified() {
            let _ = url.set_ip_host(address.ip());
        }
    }
    url
}

fn routes(server: Arc<Server>, access: Arc<Access>) -> Router {
    api::routes()
        .route("/a2a", post(a2a::call))
        .route("/.well-known/agent-card.json", get(a2a::card))
        .route("/agui", post(agui::run))
        .route("/mcp", any(mcp::over_http).layer(Extension(Arc::new(mcp::Endpoints::default()))))
        .fallback(page::file)
        .layer(middleware::from_fn_with_state(access, access::guard))
        .layer(middleware::from_fn_with_state(server.clone(), count))
        .with_state(server)
}

/// Only a POST can set a run going, and the rest would be noise.
async fn trace(State(continue_trace): State<ContinueTrace>, request: Request, next: Next) -> Response {
    let Some(route) = request.extensions().get::<MatchedPath>().filter(|_| request.method() == Method::POST) else {
        return next.run(request).await;
    };
    let span = tracing::info_span!(
        target: terret_core::trace::SPANS, "request", otel.name = format!("POST {}", route.as_str()), otel.kind = "server",
        http.request.method = "POST", http.route = route.as_str(), http.response.status_code = tracing::field::Empty,
    );
    continue_trace(&span, request.headers());
    let response = next.run(request).instrument(span.clone()).await;
    span.record("http.response.status_code", i64::from(response.status().as_u16()));
    response
}

async fn count(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().cloned();
    let response = next.run(request).await;
    server.metrics.count_response(route.as_ref().map_or("/", MatchedPath::as_str), response.status().as_str());
    response
}
