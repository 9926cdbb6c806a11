//! The corpus's images, for the reader.

use anyhow::{anyhow, ensure};
use axum::Extension;
use axum::extract::Path;
use axum::http::header;
use axum::response::Response;
use index::corpus;
use index::format::Format;

use super::visit::Visit;

/// An SVG file may hold scripts. Opened by itself, it runs none and has no origin.
const POLICY: &str = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'";

pub async fn show(Extension(visit): Extension<Visit>, Path(path): Path<String>) -> Response {
    visit
        .answer(move |visit| {
            let index = &visit.library().index;
            // Only what the scan found, so that ignored and hidden files stay out of reach.
            let path = visit.visible_path(&path)?;
            ensure!(index.view(&visit.access)?.has_image(&path), visit.no_such_document());
            let (file, metadata) = index.corpus().open(&path).map_err(|error| {
                if corpus::is_missing(&error) {
                    anyhow!(visit.no_such_document())
                } else {
                    anyhow!("{path}: {}", corpus::explain(&error))
                }
            })?;
            let bytes = corpus::read_within(&file, &metadata, Format::Image.size_limit())?;
            let kind = match path.extension().as_str() {
                "svg" => "image/svg+xml".into(),
                "jpg" => "image/jpeg".into(),
                other => format!("image/{other}"),
            };
            Ok(([(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, POLICY.into())], bytes))
        })
        .await
}
