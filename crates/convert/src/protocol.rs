//! What passes between the daemon and the child that converts a file.

use std::io;
use std::time::Duration;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

pub(super) const ORDERS_VARIABLE: &str = "ALEXANDRIA_EXTRACT_ORDERS";
pub(super) const MIB: u64 = 1 << 20;

/// What one extraction may use.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    pub file_bytes: u64,
    pub time: Duration,
    pub memory_bytes: u64,
    pub markdown_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 200 * MIB,
            time: Duration::from_secs(60),
            memory_bytes: 1024 * MIB,
            markdown_bytes: 32 * MIB as usize,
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
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Converted {
    /// The title that the file declares, unless it is a placeholder.
    pub title: Option<String>,
    /// The day that it declares it was made, on the same condition.
    pub created: Option<Date>,
    /// Of a CSV file.
    pub separator: Option<char>,
    pub markdown: String,
    /// Why text is missing or partial, with the cure.
    pub problem: Option<String>,
}

/// What the parent tells the child.
#[derive(Serialize, Deserialize)]
pub(super) struct Orders {
    pub limits: Limits,
    pub parent: u32,
}

/// The first line of the reply.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    Converted { title: Option<String>, created: Option<Date>, separator: Option<char>, problem: Option<String> },
    Failed(Failure),
}
