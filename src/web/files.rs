//! The corpus's files as they are: images for the reader, and the originals of documents.

use std::fs::File;
use std::io::{Read, Take};

use anyhow::{Result, anyhow, ensure};
use axum::Extension;
use axum::body::Body;
use axum::extract::{Path, Query};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use foundation::paths::DocPath;
use futures_util::stream;
use index::corpus;
use index::format::Format;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::visit::Visit;

/// A file may hold scripts, as SVG and HTML do. Opened by itself, it runs none and has no origin.
const POLICY: &str = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'";
const BLOCK_BYTES: u64 = 256 << 10;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Wish {
    download: bool,
}

/// The media type of a file that a browser may show. Any other is saved.
pub fn shown_as(path: &DocPath) -> Option<String> {
    match path.extension().as_str() {
        "pdf" => Some("application/pdf".into()),
        "svg" => Some("image/svg+xml".into()),
        "jpg" => Some("image/jpeg".into()),
        other => (Format::of(path) == Some(Format::Image)).then(|| format!("image/{other}")),
    }
}

fn next_block(mut file: Take<File>) -> Result<Option<(Vec<u8>, Take<File>)>> {
    let mut block = Vec::new();
    let length = (&mut file).take(BLOCK_BYTES).read_to_end(&mut block)?;
    Ok((length > 0).then_some((block, file)))
}

/// Read as it is sent, since a mailbox may be gigabytes long.
fn body_of(file: Take<File>) -> Body {
    Body::from_stream(stream::try_unfold(file, |file| async {
        tokio::task::spawn_blocking(|| next_block(file)).await?
    }))
}

fn send(visit: &Visit, path: &DocPath, shown_as: Option<String>) -> Result<Response> {
    let (file, metadata) =
        visit.library().index.corpus().open(path).map_err(|error| match corpus::is_missing(&error) {
            true => anyhow!(visit.no_such_document()),
            false => anyhow!("{path}: {}", corpus::explain(&error)),
        })?;
    let manner = if shown_as.is_some() { "inline" } else { "attachment" };
    let name = utf8_percent_encode(path.file_name(), NON_ALPHANUMERIC);
    let headers = [
        (header::CONTENT_TYPE, shown_as.unwrap_or_else(|| "application/octet-stream".into())),
        (header::CONTENT_DISPOSITION, format!("{manner}; filename*=UTF-8''{name}")),
        (header::CONTENT_LENGTH, metadata.len().to_string()),
        (header::CONTENT_SECURITY_POLICY, POLICY.into()),
    ];
    Ok((headers, body_of(file.take(metadata.len()))).into_response())
}

pub async fn image(Extension(visit): Extension<Visit>, Path(path): Path<String>) -> Response {
    visit
        .answer(move |visit| {
            // Only what the scan found, so that ignored and hidden files stay out of reach.
            let path = visit.visible_path(&path)?;
            ensure!(visit.library().index.view(&visit.access)?.has_image(&path), visit.no_such_document());
            send(visit, &path, shown_as(&path))
        })
        .await
}

pub async fn original(
    Extension(visit): Extension<Visit>,
    Path(path): Path<String>,
    Query(wish): Query<Wish>,
) -> Response {
    visit
        .answer(move |visit| {
            let (library, path) = (visit.library(), visit.visible_path(&path)?);
            ensure!(library.index.view(&visit.access)?.at(&path).is_some(), visit.no_such_document());
            library.activity.record(&visit.access, "read", path.as_str(), [&path]);
            send(visit, &path, shown_as(&path).filter(|_| !wish.download))
        })
        .await
}
