//! Takes the body of a request into the corpus, as it arrives.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use foundation::access::Access;
use foundation::upload::Upload;
use futures_util::StreamExt;
use tokio::runtime::Handle;

use super::app::App;
use super::reply::{answer, failure, refusal};
use crate::lanes::Lane;

/// A sender that is silent for this long has gone.
const LONGEST_SILENCE: Duration = Duration::from_secs(120);

pub async fn receive(
    State(app): State<Arc<App>>,
    Extension(access): Extension<Access>,
    upload: Result<Query<Upload>, QueryRejection>,
    body: Body,
) -> Response {
    let Query(upload) = match upload {
        Ok(upload) => upload,
        Err(error) => return refusal(StatusCode::BAD_REQUEST, &format!("send the file to /upload?name=NAME: {error}")),
    };
    let (size, body) = (body.size_hint().exact(), BodyReader::new(body));
    answer(Lane::uploads(&access), move || match app.library.upload(&access, &upload, size, body) {
        Ok(added) => Json(added).into_response(),
        Err(error) => failure(&error),
    })
    .await
}

/// A body for code that runs in a lane, away from the async thread.
pub struct BodyReader {
    stream: BodyDataStream,
    unread: Bytes,
    runtime: Handle,
}

impl BodyReader {
    pub fn new(body: Body) -> Self {
        Self { stream: body.into_data_stream(), unread: Bytes::new(), runtime: Handle::current() }
    }
}

impl Read for BodyReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty() {
            let next =
                self.runtime.block_on(async { tokio::time::timeout(LONGEST_SILENCE, self.stream.next()).await })?;
            let Some(next) = next else { return Ok(0) };
            self.unread = next.map_err(io::Error::other)?;
        }
        let length = buffer.len().min(self.unread.len());
        buffer[..length].copy_from_slice(&self.unread.split_to(length));
        Ok(length)
    }
}
