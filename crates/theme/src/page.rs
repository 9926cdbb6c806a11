//! Turns a template into a response.

use askama::Template;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};

pub fn render(page: &impl Template) -> Response {
    match page.render() {
        Ok(html) => ([(header::VARY, "accept-language")], Html(html)).into_response(),
        Err(error) => {
            (StatusCode::INTERNAL_SERVER_ERROR, format!("this page cannot be drawn: {error}")).into_response()
        }
    }
}
