//! What a search gives. The interfaces word it.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use foundation::paths::DocPath;
use index::Highlighter;
use index::documents::NearMiss;
use index::format::Outsider;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use text::markdown::Trail;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hit {
    pub path: DocPath,
    pub title: String,
    pub heading: Trail,
    pub lines: [u32; 2],
    pub passage: String,
    /// The line within it that answers best.
    #[serde(skip)]
    pub best_line: u32,
    pub modified: Timestamp,
    /// The passage's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date: Option<Date>,
    /// When the owner did not write it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Outsider>,
    /// It was read from a scan or a photo, so a letter or a digit may be wrong.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ocr: bool,
    /// It says so itself, or it is an earlier version.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub superseded: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<DocPath>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_versions: Vec<DocPath>,
    /// How many more rows of its table match.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub more_rows: Option<NonZeroUsize>,
}

/// Why the notes probably hold no answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    /// No document holds these words of the question, or none that passes the filters.
    Unmentioned {
        names: Vec<String>,
        is_filtered: bool,
    },
    NothingClose,
}

/// What the caller should know of an answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    NothingIndexed,
    NothingPassesFilters(Vec<NearMiss>),
    NothingFound,
    Weak(Doubt),
    /// Search by meaning is off, loading or failing.
    WordsAlone,
    /// Some of the best chunks have no vector yet.
    StillEmbedding,
    Importing,
}

#[derive(Debug, Default)]
pub struct Answer {
    pub hits: Vec<Hit>,
    /// Typed word to the one that was searched in its place.
    pub corrected: BTreeMap<String, String>,
    pub notices: Vec<Notice>,
    pub highlighter: Highlighter,
    /// For a browsed search: the chunks that match by words, also past the last hit.
    pub matching: Vec<u32>,
}

impl Answer {
    pub fn doubt(&self) -> Option<&Doubt> {
        self.notices.iter().find_map(|notice| if let Notice::Weak(doubt) = notice { Some(doubt) } else { None })
    }

    /// Whether the notes probably hold no answer.
    pub fn is_weak(&self) -> bool {
        self.hits.is_empty() || self.doubt().is_some()
    }
}
