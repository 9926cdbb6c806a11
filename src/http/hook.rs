//! The routes that a laptop's `alexandria hook` calls.

use std::sync::Arc;

use anyhow::Result;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use foundation::access::Access;
use library::Library;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::app::App;
use super::reply::{answer, failure, refusal};
use crate::lanes::Lane;
use crate::recall;

pub async fn brief(State(app): State<Arc<App>>, Extension(access): Extension<Access>, body: Bytes) -> Response {
    call(Lane::reads(&access), app, access, body, recall::brief).await
}

pub async fn recall(State(app): State<Arc<App>>, Extension(access): Extension<Access>, body: Bytes) -> Response {
    call(Lane::reads(&access), app, access, body, recall::recall).await
}

pub async fn keep(State(app): State<Arc<App>>, Extension(access): Extension<Access>, body: Bytes) -> Response {
    let keep = |library: &Library, access: &Access, excerpt: &_| library.notes().keep_conversation(access, excerpt);
    call(Lane::writes(&access), app, access, body, keep).await
}

async fn call<Request: DeserializeOwned + 'static, Reply: Serialize + 'static>(
    lane: Lane,
    app: Arc<App>,
    access: Access,
    body: Bytes,
    work: fn(&Library, &Access, &Request) -> Result<Reply>,
) -> Response {
    answer(lane, move || {
        let Ok(request) = serde_json::from_slice(&body) else {
            return refusal(StatusCode::BAD_REQUEST, "this address is for `alexandria hook`");
        };
        work(&app.library, &access, &request).map_or_else(|error| failure(&error), |reply| Json(reply).into_response())
    })
    .await
}
