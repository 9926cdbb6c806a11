//! First stage: what is asked, and of which chunks?

use std::sync::Arc;

use anyhow::Result;
use index::documents::newest;
use index::{ChunkSet, Entry, View};
use text::query::Query;

use crate::tuning::retrieve::{CHUNKS_PER_DOCUMENT, SHORTLIST};
use crate::{Notice, Request};

pub enum Intent<'r> {
    /// There is nothing to search in.
    Nothing(Notice),
    /// Filters with no words ask for the newest documents.
    List(Vec<Arc<Entry>>),
    Find(Question<'r>),
}

pub struct Question<'r> {
    pub request: &'r Request,
    pub query: Query,
    /// The caller's chunks that pass the filters.
    pub within: ChunkSet,
}

impl Question<'_> {
    /// How many chunks words and meaning each put forward.
    pub fn shortlist(&self) -> usize {
        if self.request.exhaustive { usize::MAX } else { SHORTLIST + self.request.limit * CHUNKS_PER_DOCUMENT }
    }
}

pub fn understand<'r>(view: &View, request: &'r Request) -> Result<Intent<'r>> {
    let query = Query::parse(request.query.trim());
    if request.filter.is_empty() {
        return Ok(match view.chunks() {
            within if within.count == 0 => Intent::Nothing(Notice::NothingIndexed),
            within => Intent::Find(Question { request, query, within: within.clone() }),
        });
    }
    let entries = request.filter.documents(view)?;
    Ok(if entries.is_empty() {
        Intent::Nothing(Notice::NothingPassesFilters)
    } else if query.clauses.is_empty() {
        Intent::List(newest(entries, request.limit).into_iter().cloned().collect())
    } else {
        Intent::Find(Question { request, query, within: view.chunks_of(&entries) })
    })
}
