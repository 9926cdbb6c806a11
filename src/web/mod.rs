//! How is the core offered to a person? One file for each page; `docs/web.md` is their manual.

mod activity;
mod adding;
mod board;
mod browser;
mod editor;
mod events;
mod files;
mod forms;
mod history;
mod links;
mod problems;
mod reader;
mod search;
mod session;
mod settings;
mod sign_in;
mod site;
mod status;
mod suggestions;
mod traffic;
mod visit;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn, from_fn_with_state, map_response};
use axum::routing::{get, post};
use library::Library;
use theme::Assets;

pub use self::browser::Client;
pub use self::forms::takes_long_body;
pub use self::problems::no_such_page;
pub use self::session::SignedIn;
pub use self::settings::claude_code_command;
use self::site::Site;
pub use self::traffic::Traffic;

macro_rules! assets {
    ($($name:literal),+) => { &[$(($name, include_bytes!(concat!("assets/", $name)))),+] };
}

const ASSETS: Assets = assets![
    "app.js",
    "app.webmanifest",
    "board.css",
    "board.js",
    "card-editor.js",
    "changes.js",
    "drafts.js",
    "drag.js",
    "editor.js",
    "forms.js",
    "icon.png",
    "pages.css",
    "reader.js",
    "search.js",
    "server.js",
    "status.js",
    "suggestions.js",
    "uploads.js"
];

/// Each request must carry a `Client` among its extensions.
pub fn router(library: Arc<Library>, traffic: Arc<Traffic>) -> Router {
    let site = Arc::new(Site::new(library, traffic));
    let once = from_fn_with_state(site.clone(), forms::act_once);
    let signed_in = Router::new()
        .route("/", get(search::show))
        .route("/results", get(search::results))
        .route("/suggestions", get(suggestions::list))
        .route("/read/{*path}", get(reader::show))
        .route("/tick/{*path}", post(reader::tick))
        .route("/image/{*path}", get(files::image))
        .route("/original/{*path}", get(files::original))
        .route("/write", get(editor::show_new).post(editor::create))
        .route("/write/{*path}", get(editor::show).post(editor::save))
        .route("/preview", post(editor::preview))
        .route("/add", get(adding::show).post(adding::jot))
        .route("/add/file", get(adding::check_upload).post(adding::upload))
        .route("/history/{*path}", get(history::show).post(history::restore))
        .route("/board", get(board::show))
        .route("/board/columns", get(board::columns))
        .route("/board/events", get(events::stream))
        .route("/board/todos", post(board::create))
        .route("/board/todos/{id}", post(board::update))
        .route("/board/todos/{id}/earlier", get(board::earlier_texts))
        .route("/board/todos/{id}/move", post(board::place))
        .route("/board/todos/{id}/delete", post(board::delete))
        .route("/board/todos/{id}/restore", post(board::restore))
        .route("/activity", get(activity::show))
        .route("/system", get(status::show))
        .route("/system/figures", get(status::figures))
        .route("/settings", get(settings::show))
        .route("/settings/ca.pem", get(settings::authority))
        .route("/settings/keys", post(settings::create_key))
        .route("/settings/keys/revoke", post(settings::revoke_key))
        .route("/settings/password", post(settings::change_password))
        .route("/settings/people", post(settings::add_person))
        .route("/settings/people/access", post(settings::limit_person))
        .route("/settings/people/invite", post(settings::invite_person))
        .route("/settings/people/remove", post(settings::remove_person))
        .route("/session", get(session::show))
        .route("/logout", post(sign_in::sign_out))
        .route_layer(once.clone())
        .route_layer(from_fn_with_state(site.clone(), session::require));
    Router::new()
        .route("/login", get(sign_in::show).post(sign_in::submit))
        .route("/invite/{token}", get(sign_in::show_invitation).post(sign_in::accept_invitation))
        .route_layer(once)
        .merge(signed_in)
        .route_layer(from_fn(problems::explain_unreadable))
        .route("/assets/{name}", theme::serve_assets(ASSETS))
        .merge(theme::router())
        // `forms::read` has each route's own limit.
        .route_layer(DefaultBodyLimit::disable())
        .route_layer(map_response(theme::protect))
        .with_state(site)
}
