//! How do pages look? The stylesheet, the layout and the manual, for any server that shows pages.
//!
//! A server merges [`router`] and adds [`protect`] as a layer. Its templates extend `base.html`, which needs a field
//! `lang` and offers the blocks `title`, `head`, `manual`, `nav`, `account` and `main`.

mod assets;
mod causes;
mod language;
mod manual;
pub mod markdown;
mod page;

use axum::Router;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::Response;
use axum::routing::get;

pub use self::assets::{Assets, serve_assets};
pub use self::language::Language;
pub use self::page::render;

const ASSETS: Assets = &[
    ("theme.css", include_bytes!("assets/theme.css")),
    ("prose.css", include_bytes!("assets/prose.css")),
    ("theme.js", include_bytes!("assets/theme.js")),
    ("logo.svg", include_bytes!("assets/logo.svg")),
];

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      manifest-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Holds nothing of the user's, so it needs no sign-in.
pub fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    Router::new().route("/theme/{name}", serve_assets(ASSETS)).route("/manual/{name}", get(manual::show))
}

/// For `axum::middleware::map_response`. A header that the handler set stays.
pub async fn protect(mut response: Response) -> Response {
    for (name, value) in [
        ("content-security-policy", POLICY),
        ("x-content-type-options", "nosniff"),
        ("x-frame-options", "DENY"),
        // With `no-referrer`, browsers send `Origin: null` with our own forms.
        ("referrer-policy", "same-origin"),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        ("x-dns-prefetch-control", "off"),
        ("cache-control", "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Each `name=value` that a browser sent. Other programs on the same host may have set some that are not ASCII.
pub fn cookies(request: &HeaderMap) -> impl Iterator<Item = &str> {
    let pairs = request.get_all(header::COOKIE).iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    pairs.filter_map(|pair| str::from_utf8(pair).ok()).map(str::trim)
}
