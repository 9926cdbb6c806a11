//! Revision 2025-03-26 lets a request hold a list of messages. Later ones do not, and neither does the protocol's library.

use axum::Json;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{FromRequest, Request};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use rmcp::model::ErrorCode;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Service;
use super::errors::with_short_error;

/// A request that names no revision is taken to be of this one.
const LAST_WITH_BATCHES: &str = "2025-03-26";
/// It bounds the reply.
const MOST_MESSAGES: usize = 100;

/// Answers one message, or a batch.
pub async fn answer(service: &Service, request: Request) -> Response {
    let revision = request.headers().get("mcp-protocol-version");
    if request.method() != Method::POST || revision.is_some_and(|revision| revision > LAST_WITH_BATCHES) {
        return answer_one(service, request).await;
    }
    let (mut head, body) = request.into_parts();
    let body = match Bytes::from_request(Request::from_parts(head.clone(), body), &()).await {
        Ok(body) => body,
        Err(refusal) => return refusal.into_response(),
    };
    let Ok(messages) = serde_json::from_slice::<Vec<&RawValue>>(&body) else {
        return answer_one(service, Request::from_parts(head, body.into())).await;
    };
    if !(1..=MOST_MESSAGES).contains(&messages.len()) {
        let refusal = invalid(&Value::Null, &format!("a batch holds 1 to {MOST_MESSAGES} messages"));
        return (StatusCode::BAD_REQUEST, Json(refusal)).into_response();
    }
    head.headers.remove(header::CONTENT_LENGTH);
    let mut replies = Vec::new();
    // In order, so that a read sees the write before it.
    for message in messages {
        replies.extend(reply_to(service, head.clone(), message.get()).await);
    }
    if replies.is_empty() { StatusCode::ACCEPTED.into_response() } else { Json(replies).into_response() }
}

async fn answer_one(service: &Service, request: Request) -> Response {
    with_short_error(service.handle(request).await.into_response()).await
}

/// `None` for a notification.
async fn reply_to(service: &Service, head: Parts, message: &str) -> Option<Value> {
    let response = answer_one(service, Request::from_parts(head, Body::from(message.to_owned()))).await;
    if response.status() == StatusCode::ACCEPTED {
        return None;
    }
    let body = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    let refused = || {
        let message: Value = serde_json::from_str(message).unwrap_or_default();
        invalid(&message["id"], &String::from_utf8_lossy(&body))
    };
    Some(serde_json::from_slice(&body).unwrap_or_else(|_| refused()))
}

fn invalid(id: &Value, cause: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": ErrorCode::INVALID_REQUEST, "message": cause}})
}
