//! The replies of the routes that are not pages.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use crate::lanes::Lane;

pub fn refusal(status: StatusCode, message: &str) -> Response {
    (status, Json(serde_json::json!({"error": message}))).into_response()
}

pub async fn answer<T: IntoResponse + Send + 'static>(
    lane: Lane,
    work: impl FnOnce() -> T + Send + 'static,
) -> Response {
    lane.run(work).await.map_err(|bug| refusal(StatusCode::INTERNAL_SERVER_ERROR, &bug.to_string())).into_response()
}
