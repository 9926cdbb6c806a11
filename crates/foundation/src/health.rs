//! How is each part doing? The shapes that `/status`, `alexandria status` and the status page share.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status {
    pub version: String,
    pub uptime_s: u64,
    /// Why `/healthz` says degraded; empty when all is well.
    pub faults: Vec<String>,
    pub index: IndexStatus,
    pub semantic: SemanticStatus,
    pub tls: TlsStatus,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IndexStatus {
    pub state: IndexState,
    pub documents: usize,
    pub chunks: usize,
    pub pending: usize,
    pub last_sync: Option<Timestamp>,
    /// The first few hundred of `problem_count`.
    pub problems: Vec<Problem>,
    pub problem_count: usize,
    /// How many files are of a kind that is not read, by extension: `.json`, or `(none)`.
    #[serde(default)]
    pub skipped: BTreeMap<String, usize>,
    #[serde(default)]
    pub ocr: OcrStatus,
    /// For the command line alone, and once every folder is watched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub watched_folders: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OcrStatus {
    /// Why the programs could not be run, the last time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// Scanned pages and pictures that are still to be read.
    pub pending: usize,
    /// The command that installs OCR, when it is missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub install: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IndexState {
    Indexing,
    Ready,
    Stalled,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Problem {
    pub path: String,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SemanticStatus {
    pub state: SemanticState,
    pub embedded: usize,
    pub total: usize,
    /// Questions are answered without it until it is ready.
    #[serde(default)]
    pub reranker: SemanticState,
    /// Download progress, or why there is no model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SemanticState {
    #[default]
    Off,
    Loading,
    Embedding,
    Ready,
    Unavailable,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TlsStatus {
    /// Whose certificate the best URL is served with: `private-ca`, `tailscale` or `files`; empty when no daemon runs.
    pub source: String,
    /// Whether a client of the best URL must be given the private CA. If not, it relies on its own trust store.
    pub needs_ca: bool,
    pub tailscale: TailscaleState,
    pub names: Vec<String>,
    /// Of the certificate in use that expires first.
    pub expires: Option<Timestamp>,
    /// Where clients reach the daemon, best first.
    pub urls: Vec<String>,
    /// Where `tailscale serve` relays to the daemon from, with Tailscale's certificate.
    #[serde(default)]
    pub proxy_url: Option<String>,
    pub problems: Vec<String>,
}

impl TlsStatus {
    /// The best address for another machine.
    pub fn remote_url(&self) -> Option<&str> {
        self.proxy_url.iter().chain(&self.urls).map(String::as_str).find(|url| !is_loopback(url))
    }

    pub fn best_url(&self) -> Option<&str> {
        self.proxy_url.as_ref().or(self.urls.first()).map(String::as_str)
    }

    /// An address for this machine, which needs no certificate.
    pub fn local_url(&self) -> Option<String> {
        self.urls.iter().find(|url| is_loopback(url)).map(|url| url.replacen("https", "http", 1))
    }
}

fn is_loopback(url: &str) -> bool {
    ["https://localhost:", "https://127.", "https://[::1]"].iter().any(|start| url.starts_with(start))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TailscaleState {
    /// It has not answered yet.
    #[default]
    Unknown,
    Absent,
    Down,
    Up,
}
