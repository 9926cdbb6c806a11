//! What passes between the daemon and the child that converts a file.

use std::io;
use std::time::Duration;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::ocr::{Ocr, Scan};

/// Raise it when any file would convert to another text: what is kept of earlier conversions then no longer counts.
pub const VERSION: u32 = 3;
pub(super) const ORDERS_VARIABLE: &str = "ALEXANDRIA_EXTRACT_ORDERS";
pub(super) const MIB: u64 = 1 << 20;

/// What one extraction may use.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    pub file_bytes: u64,
    pub time: Duration,
    pub memory_bytes: u64,
    pub markdown_bytes: usize,
    /// How many attachments deep a message is read.
    pub attachment_depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 200 * MIB,
            time: Duration::from_secs(60),
            memory_bytes: 1024 * MIB,
            markdown_bytes: 32 * MIB as usize,
            attachment_depth: 3,
        }
    }
}

/// Why a file gave no document.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    #[error("the file is larger than the limit of {} MiB; split it", .0 / MIB)]
    TooLarge(u64),
    #[error("extraction hung and was stopped after {0:?}; split the file or export it again")]
    Hung(Duration),
    #[error("extraction needed too much memory (over {} MiB); split the file or export it again", .0 / MIB)]
    TooMuchMemory(u64),
    #[error("extraction crashed ({0}); the file may be corrupt, so export it again")]
    Crashed(String),
    #[error("the file is corrupt or not what its name says ({0}); restore it or export it again")]
    Corrupt(String),
    #[error("extraction could not run ({0})")]
    Interrupted(String),
}

impl Failure {
    /// Whether the file is not to blame, so that a later try may work.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Interrupted(_))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Interrupted(error.to_string())
    }
}

/// A file as Markdown.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Converted {
    /// The title that the file declares, unless it is a placeholder.
    pub title: Option<String>,
    /// The day that it declares it was made, on the same condition.
    pub created: Option<Date>,
    /// Of a CSV file.
    pub separator: Option<char>,
    /// Of a message: who sent it, to whom, when and about what.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub properties: Vec<(String, String)>,
    /// What only OCR can read, in the order of the text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scans: Vec<Scan>,
    /// It travels after the rest, as it is.
    #[serde(skip)]
    pub markdown: String,
    /// Why text is missing or partial, with the cure.
    pub problem: Option<String>,
}

impl From<Failure> for Converted {
    fn from(failure: Failure) -> Self {
        Self { problem: Some(failure.to_string()), ..Self::default() }
    }
}

/// What the parent tells the child.
#[derive(Serialize, Deserialize)]
pub(super) struct Orders {
    pub limits: Limits,
    pub parent: u32,
    /// With this, it reads one scan and nothing else.
    pub scan: Option<(Scan, Ocr)>,
}

/// The first line of the reply.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    Converted(Converted),
    Failed(Failure),
}
