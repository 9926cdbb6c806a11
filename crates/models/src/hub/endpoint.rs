//! The one outbound request: a model file from huggingface.co or a mirror.

use std::fmt;
use std::fs::File;
use std::io::{Read, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ureq::http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy};

use crate::files::{PinnedFile, PinnedModel};

/// The limit is on silence, not on the whole download, so a slow line still gets there.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Endpoint {
    url: String,
    proxy: Option<Proxy>,
    pub(super) patience: Duration,
}

impl Endpoint {
    pub fn new(url: Option<String>, proxy: Option<Proxy>) -> Self {
        let url = url.as_deref().unwrap_or("https://huggingface.co").trim_end_matches('/').to_owned();
        Self { url, proxy, patience: PATIENCE }
    }

    /// Appends to `output` what it still lacks of `file`. `progress` gets the length so far.
    pub fn complete(
        &self,
        model: &PinnedModel,
        file: &PinnedFile,
        output: &mut File,
        progress: &dyn Fn(u64),
    ) -> Result<()> {
        let failed =
            || format!("cannot download {} from {self} (check the network, HTTPS_PROXY and HF_ENDPOINT)", file.name);
        let unsaved =
            || format!("cannot save {} in the Hugging Face cache (free some space, or set HF_HOME)", file.name);
        let mut length = output.metadata().with_context(unsaved)?.len();
        if length >= file.bytes {
            return Ok(());
        }
        let response = self.request(model, file, length).with_context(failed)?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            output.set_len(0).with_context(unsaved)?;
            length = 0;
        }
        let mut body = response.into_body().into_reader().take(file.bytes - length);
        let mut block = vec![0; 1 << 16];
        loop {
            progress(length);
            let count = body.read(&mut block).with_context(failed)?;
            if count == 0 {
                // A body that ended cleanly but short is some other file: the checksum will say so.
                return Ok(());
            }
            output.write_all(&block[..count]).with_context(unsaved)?;
            length += count as u64;
        }
    }

    fn request(&self, model: &PinnedModel, file: &PinnedFile, start: u64) -> Result<Response<Body>> {
        ensure!(self.origin().is_some(), "HF_ENDPOINT must be an address that starts with https:// or http://");
        let agent = self.agent();
        let get = |revision| {
            let request = agent.get(format!("{}/{}/resolve/{revision}/{}", self.url, model.repository, file.name));
            if start > 0 { request.header("Range", format!("bytes={start}-")) } else { request }.call()
        };
        Ok(match get(model.revision) {
            // Some mirrors keep only the branch. It is the checksum that pins the file.
            Err(ureq::Error::StatusCode(404)) => get("main"),
            answer => answer,
        }?)
    }

    fn agent(&self) -> Agent {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
            .build();
        let patience = Some(self.patience);
        Agent::config_builder()
            .tls_config(tls)
            .proxy(self.proxy.clone())
            .user_agent("alexandria")
            .timeout_resolve(patience)
            .timeout_connect(patience)
            .timeout_per_read(patience)
            .timeout_per_write(patience)
            .build()
            .new_agent()
    }

    fn origin(&self) -> Option<String> {
        let url = url::Url::parse(&self.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        Some(url.origin().ascii_serialization())
    }
}

/// The origin alone: a mirror's address may hold a password, and errors are shown in the status.
impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.origin().as_deref().unwrap_or("the mirror"))
    }
}
