//! How is the core offered to a person? One file for each page; `docs/web.md` is their manual.

mod activity;
mod board;
mod browser;
mod events;
mod history;
mod image;
mod links;
mod parts;
mod reader;
mod search;
mod session;
mod settings;
mod sign_in;
mod site;
mod status;
mod traffic;
mod visit;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::{get, post};
use library::Library;
use theme::Assets;

pub use self::browser::Client;
use self::session::LONGEST_FORM;
pub use self::session::SignedIn;
pub use self::settings::claude_code_command;
use self::site::Site;
pub use self::traffic::Traffic;
pub use self::visit::no_such_page;

const ASSETS: Assets = &[
    ("board.css", include_str!("assets/board.css")),
    ("board.js", include_str!("assets/board.js")),
    ("drag.js", include_str!("assets/drag.js")),
    ("pages.css", include_str!("assets/pages.css")),
    ("search.js", include_str!("assets/search.js")),
    ("server.js", include_str!("assets/server.js")),
    ("settings.js", include_str!("assets/settings.js")),
    ("status.js", include_str!("assets/status.js")),
];

/// Each request must carry a `Client` among its extensions.
pub fn router(library: Arc<Library>, traffic: Arc<Traffic>) -> Router {
    let site = Arc::new(Site { library, traffic });
    Router::new()
        .route("/", get(search::show))
        .route("/results", get(search::results))
        .route("/read/{*path}", get(reader::show))
        .route("/image/{*path}", get(image::show))
        .route("/history/{*path}", get(history::show).post(history::restore))
        .route("/board", get(board::show))
        .route("/board/columns", get(board::columns))
        .route("/board/events", get(events::stream))
        .route("/board/todos", post(board::create))
        .route("/board/todos/{id}", post(board::update))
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
        .route("/logout", post(sign_in::sign_out))
        .route_layer(from_fn_with_state(site.clone(), session::require))
        .route("/login", get(sign_in::show).post(sign_in::submit))
        .route("/invite/{token}", get(sign_in::show_invitation).post(sign_in::accept_invitation))
        .route("/assets/{name}", theme::serve_assets(ASSETS))
        .merge(theme::router())
        .route_layer(DefaultBodyLimit::max(LONGEST_FORM))
        .route_layer(map_response(theme::protect))
        .with_state(site)
}
