//! `alexandria mcp ui`: the inventory as pages on loopback, for the one browser that opens the link.

mod form;
mod pages;
mod state;

use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state, map_response};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use foundation::secret::Secret;
use parking_lot::Mutex;
use theme::Language;

use self::state::Ui;
use super::Laptop;

/// A slash and 96 random bits in hexadecimal.
const BASE_LENGTH: usize = 25;

/// Gives `announce` the link, then serves until the process ends.
pub fn serve(laptop: Laptop, port: u16, announce: impl FnOnce(&str) -> Result<()>) -> Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener.with_context(|| format!("cannot listen on port {port}"))?;
        let token = Secret::generate("")?;
        let ui = Arc::new(Ui {
            laptop,
            host: listener.local_addr()?.to_string(),
            token: Mutex::new(Some(token.hash())),
            base: Secret::generate("/")?.reveal()[..BASE_LENGTH].into(),
            cookie: Secret::generate("session=")?.reveal(),
            latest_preview: Mutex::default(),
        });
        announce(&format!("http://{}/?token={}", ui.host, token.reveal()))?;
        Ok(axum::serve(listener, router(ui)).await?)
    })
}

fn router(ui: Arc<Ui>) -> Router {
    const ASSETS: theme::Assets = &[("mcp.css", include_bytes!("mcp.css"))];
    let private = Router::new()
        .route("/servers", get(pages::servers))
        .route("/server", get(pages::form).post(pages::preview_server))
        .route("/remove", post(pages::preview_removal))
        .route("/approvals", get(pages::approvals).post(pages::preview_approvals))
        .route("/apply", post(pages::apply))
        .route_layer(from_fn_with_state(ui.clone(), require_session));
    Router::new()
        .route("/", get(enter))
        .route("/assets/{name}", theme::serve_assets(ASSETS))
        .nest(&ui.base, private)
        .merge(theme::router())
        .layer(from_fn_with_state(ui.clone(), require_own_origin))
        .layer(map_response(theme::protect))
        .with_state(ui)
}

fn text(headers: &HeaderMap, name: header::HeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn refuse(headers: &HeaderMap) -> Response {
    let message = Language::of(headers).t(
        "This page opens once, from the link that `alexandria mcp ui` prints. Run it again for a new link.",
        "Cette page s’ouvre une seule fois, par le lien qu’affiche `alexandria mcp ui`. Relancez cette commande.",
    );
    (StatusCode::FORBIDDEN, message).into_response()
}

async fn require_own_origin(State(ui): State<Arc<Ui>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let own_page = text(headers, header::ORIGIN).strip_prefix("http://") == Some(&ui.host);
    if text(headers, header::HOST) != ui.host || !(own_page || request.method() == Method::GET) {
        return refuse(headers);
    }
    next.run(request).await
}

async fn require_session(State(ui): State<Arc<Ui>>, request: Request, next: Next) -> Response {
    if !theme::cookies(request.headers()).any(|cookie| Secret::hash_of(cookie) == Secret::hash_of(&ui.cookie)) {
        return refuse(request.headers());
    }
    next.run(request).await
}

async fn enter(State(ui): State<Arc<Ui>>, request: Request) -> Response {
    let home = Redirect::to(&format!("{}/servers", ui.base));
    let presented = request.uri().query().and_then(|query| query.strip_prefix("token=")).map(Secret::hash_of);
    if ui.token.lock().take_if(|token| Some(*token) == presented).is_some() {
        let cookie = format!("{}; Path={}; HttpOnly; SameSite=Strict", ui.cookie, ui.base);
        return ([(header::SET_COOKIE, cookie)], home).into_response();
    }
    // The logo links here.
    let from_inside = text(request.headers(), header::REFERER).contains(&ui.base);
    if from_inside { home.into_response() } else { refuse(request.headers()) }
}
