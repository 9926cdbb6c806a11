//! What a search gives. The interfaces word it.

use std::collections::BTreeMap;

use foundation::paths::DocPath;
use index::Highlighter;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use text::markdown::Trail;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hit {
    pub path: DocPath,
    pub title: String,
    pub heading: Trail,
    pub lines: [u32; 2],
    pub passage: String,
    pub modified: Timestamp,
}

/// What the caller should know of an answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    NothingIndexed,
    NothingPassesFilters,
    NothingFound,
    WeakMatches,
    WordsAlone,
    Importing,
}

#[derive(Debug, Default)]
pub struct Answer {
    pub hits: Vec<Hit>,
    /// Typed word to the one that was searched in its place.
    pub corrected: BTreeMap<String, String>,
    pub notices: Vec<Notice>,
    pub highlighter: Highlighter,
}
