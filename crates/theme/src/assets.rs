//! Stylesheets, scripts and pictures that are built into the binary.

use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};

/// Each file's name and bytes.
pub type Assets = &'static [(&'static str, &'static [u8])];

/// For a route that ends in `{name}`.
pub fn serve_assets<S: Clone + Send + Sync + 'static>(assets: Assets) -> MethodRouter<S> {
    get(async move |Path(name): Path<String>, request: HeaderMap| serve(assets, &name, &request))
}

/// Browsers ask again each time, so that an upgrade never meets a stale script.
fn serve(assets: Assets, name: &str, request: &HeaderMap) -> Response {
    let Some((_, bytes)) = assets.iter().find(|(own, _)| *own == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        Some("webmanifest") => "application/manifest+json",
        _ => "text/javascript; charset=utf-8",
    };
    let tag = format!("\"{:x}\"", xxhash_rust::xxh3::xxh3_64(bytes));
    let headers = [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-cache"), (header::ETAG, &tag)];
    if request.get(header::IF_NONE_MATCH).is_some_and(|known| *known == tag) {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    (headers, *bytes).into_response()
}
