//! Exchanges a pairing link's token for a key.

use std::sync::Arc;

use anyhow::Result;
use axum::Json;
use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use foundation::access::Access;
use library::accounts::PAIRING_MINUTES;
use serde_json::{Value, json};

use super::app::App;
use super::reply::{answer, refusal};
use crate::lanes::Lane;

/// In bytes. Anyone may send one, and parsed JSON takes many times its size.
const LONGEST_REQUEST: usize = 1024;

pub async fn redeem(State(app): State<Arc<App>>, body: Body) -> Response {
    let body = to_bytes(body, LONGEST_REQUEST).await.unwrap_or_default();
    let exchange = move || -> Result<Response> {
        let request: Value = serde_json::from_slice(&body).unwrap_or_default();
        let Some(token) = request["token"].as_str() else {
            return Ok(refusal(StatusCode::BAD_REQUEST, "this address is for `alexandria connect LINK`"));
        };
        let ca = std::fs::read_to_string(crate::tls::ca_file(&app.library.settings.data_dir))?;
        let Some((name, key)) = app.library.accounts.redeem_pairing(token)? else {
            let cause = format!(
                "this link was used already or has expired: it works once, for {PAIRING_MINUTES} minutes; \
                 make another on the server with `alexandria pair NAME`"
            );
            return Ok(refusal(StatusCode::GONE, &cause));
        };
        tracing::info!(key = name, "paired");
        Ok(Json(json!({"name": name, "key": key.reveal(), "ca": ca})).into_response())
    };
    answer(Lane::Pairing, move || {
        exchange().unwrap_or_else(|error| {
            tracing::error!(error = format!("{error:#}"), "cannot pair");
            refusal(StatusCode::SERVICE_UNAVAILABLE, "no key could be made; the server's log says why")
        })
    })
    .await
}

/// At the first use of a key that replaces another, revokes that one before the request goes on.
pub async fn take_over(app: &Arc<App>, access: &Access) {
    let Some(key) = access.caller.key_id().filter(|key| app.library.accounts.is_taking_over(*key)) else { return };
    let library = app.library.clone();
    if let Ok(Err(error)) = Lane::writes(access).run(move || library.accounts.take_over(key)).await {
        tracing::warn!(error = format!("{error:#}"), "cannot revoke a replaced key; the next request tries again");
    }
}
