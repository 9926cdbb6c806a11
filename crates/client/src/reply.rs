//! Reads the paired server's replies, and words its failures.

use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use ureq::Body;
use ureq::http::Response;

use super::https;

/// No answer came, not even a refusal.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Unreachable(String);

pub(super) fn explain(url: &str, error: &ureq::Error) -> anyhow::Error {
    if https::is_untrusted(error) {
        return anyhow!(
            "the certificate of {url} is not trusted ({error}); check this machine's clock, and pair again if the \
             server was set up anew"
        );
    }
    Unreachable(https::unreachable(url, error)).into()
}

/// JSON, or null for no body. A JSON-RPC error is a reply whatever its status.
pub(super) fn read_reply(url: &str, mut response: Response<Body>) -> Result<Value> {
    let body = response.body_mut().read_to_vec().map_err(|error| explain(url, &error))?;
    let (status, reply) = (response.status(), serde_json::from_slice::<Value>(&body).unwrap_or_default());
    match reply["error"].as_str() {
        Some(cause) => bail!("{url} refused: {}", cause.replace(char::is_control, " ")),
        None if status.is_success() || reply["error"].is_object() => Ok(reply),
        None => bail!("{url} answered {status}"),
    }
}
