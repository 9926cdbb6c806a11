//! Who gets through the door?

mod app;
mod connections;
mod door;
mod hook;
mod listener;
mod metrics;
mod pages;
mod pairing;
pub mod port;
mod reply;
mod upload;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::Response;
use axum::routing::{any, get, post};
use axum::{Extension, Json, Router};
use foundation::access::Access;
use foundation::hook::{BRIEF_ROUTE, CONVERSATIONS_ROUTE, RECALL_ROUTE};
use library::Library;
use serde_json::json;

use self::app::App;
use self::door::LONGEST_BODY;
pub use self::listener::{bind, serve};
use self::metrics::Metrics;
use self::reply::{answer, refusal};
pub use self::upload::BodyReader;
use crate::lanes::Lane;
use crate::tls::Certificates;
use crate::{mcp, web};

pub fn router(library: Arc<Library>, certificates: Arc<Certificates>) -> Router {
    let app = Arc::new(App {
        mcp: mcp::service(library.clone(), LONGEST_BODY),
        library,
        certificates,
        metrics: Metrics::new(),
        traffic: Arc::default(),
    });
    Router::new()
        .route("/mcp", any(call_mcp))
        .route("/api/mcp", any(call_mcp))
        .route("/upload", post(upload::receive))
        .route("/status", get(status))
        .route("/metrics", get(metrics))
        .route(BRIEF_ROUTE, post(hook::brief))
        .route(RECALL_ROUTE, post(hook::recall))
        .route(CONVERSATIONS_ROUTE, post(hook::keep))
        .route_layer(from_fn_with_state(app.clone(), door::require_key))
        .route("/healthz", get(health))
        .route("/pair", post(pairing::redeem))
        .with_state(app.clone())
        .merge(web::router(app.library.clone(), app.traffic.clone()).route_layer(from_fn(pages::introduce)))
        .fallback(nothing_here)
        .layer(DefaultBodyLimit::max(LONGEST_BODY))
        .layer(from_fn_with_state(app, door::admit))
}

async fn nothing_here(headers: HeaderMap) -> Response {
    match web::no_such_page(&headers) {
        Some(page) => theme::protect(page).await,
        None => refusal(StatusCode::NOT_FOUND, "there is nothing here; MCP is at /mcp, with a key"),
    }
}

async fn call_mcp(State(app): State<Arc<App>>, mut request: Request) -> Response {
    // Replies are always JSON, so `*/*`, as curl sends it, is as good as what the specification asks for.
    request.headers_mut().insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    mcp::answer(&app.mcp, request).await
}

async fn health(State(app): State<Arc<App>>) -> Response {
    answer(Lane::Health, move || match app.library.faults(&Access::operator()).is_empty() {
        true => (StatusCode::OK, Json(json!({"status": "ok"}))),
        false => (StatusCode::SERVICE_UNAVAILABLE, Json(json!({"status": "degraded"}))),
    })
    .await
}

async fn status(State(app): State<Arc<App>>, Extension(access): Extension<Access>) -> Response {
    answer(Lane::reads(&access), move || Json(app.library.status(&access))).await
}

async fn metrics(State(app): State<Arc<App>>, Extension(access): Extension<Access>) -> Response {
    if access.folders().is_some() {
        return refusal(
            StatusCode::FORBIDDEN,
            "metrics cover the whole corpus, so they need a key with no folder limit",
        );
    }
    let kind = [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")];
    answer(Lane::reads(&access), move || (kind, app.metrics.render(&app.library.status(&access)))).await
}
