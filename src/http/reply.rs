//! The replies of the routes that are not pages.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use foundation::refusal::{Kind, Refusal};

use crate::lanes::Lane;

pub fn refusal(status: StatusCode, message: &str) -> Response {
    (status, Json(serde_json::json!({"error": message}))).into_response()
}

pub fn failure(error: &anyhow::Error) -> Response {
    let status = match error.downcast_ref::<Refusal>().map(|refusal| refusal.kind) {
        Some(Kind::Invalid) => StatusCode::BAD_REQUEST,
        Some(Kind::NotFound) => StatusCode::NOT_FOUND,
        Some(Kind::Forbidden) => StatusCode::FORBIDDEN,
        Some(Kind::Conflict) => StatusCode::CONFLICT,
        Some(Kind::Unavailable) => StatusCode::SERVICE_UNAVAILABLE,
        None => StatusCode::INTERNAL_SERVER_ERROR,
    };
    refusal(status, &format!("{error:#}"))
}

pub async fn answer<T: IntoResponse + Send + 'static>(
    lane: Lane,
    work: impl FnOnce() -> T + Send + 'static,
) -> Response {
    lane.run(work).await.map_err(|bug| refusal(StatusCode::INTERNAL_SERVER_ERROR, &bug.to_string())).into_response()
}
