//! Which passages answer, for this caller? `docs/search.md` explains the ranking.

mod alongside;
mod bm25;
mod chunk_set;
mod clauses;
mod filter;
mod forms;
mod fusion;
mod highlight;
mod lexical;
mod nearness;
mod postings;
mod spelling;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::alongside::alongside;
use self::chunk_set::ChunkSet;
pub use self::filter::{Filter, parse_moment};
use self::forms::Forms;
pub use self::highlight::Highlighter;
use self::lexical::Lexical;
use crate::accounts::Access;
use crate::index::{Entry, Index, Snapshot};
use crate::paths::DocPath;
use crate::text::query::Query;

pub const LONGEST_QUERY: usize = 2000;
pub const MOST_RESULTS: usize = 50;
const PASSAGES_PER_DOCUMENT: usize = 3;
/// Each further passage of one document counts for this much of the one before.
const REPEAT_DISCOUNT: f32 = 0.7;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Auto,
    Keyword,
    Semantic,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    pub query: String,
    pub limit: usize,
    pub mode: Mode,
    pub filter: Filter,
    /// Judges every match on nearness, to measure what the shortlist changes.
    #[serde(skip)]
    pub exhaustive: bool,
}

impl Request {
    pub fn new(query: &str, filter: Filter) -> Self {
        Self { query: query.into(), limit: 10, filter, ..Self::default() }
    }

    /// How many chunks each half of the ranking puts forward.
    fn shortlist(&self) -> usize {
        if self.exhaustive { usize::MAX } else { 40 + self.limit * PASSAGES_PER_DOCUMENT }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hit {
    pub path: DocPath,
    pub title: String,
    pub heading: String,
    pub lines: [u32; 2],
    pub passage: String,
    pub modified: Timestamp,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    pub results: Vec<Hit>,
    /// Typed word to the one that was searched in its place.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub corrected: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip)]
    pub weak: bool,
    #[serde(skip)]
    pub highlighter: Highlighter,
}

#[derive(Clone, Copy, Debug)]
struct Scored {
    chunk: u32,
    score: f32,
}

/// Ties go to the earlier chunk.
fn best_first(a: &Scored, b: &Scored) -> std::cmp::Ordering {
    b.score.total_cmp(&a.score).then(a.chunk.cmp(&b.chunk))
}

pub fn search(index: &Index, access: &Access, request: &Request) -> Result<Answer> {
    let typed = request.query.trim();
    ensure!(
        typed.chars().nth(LONGEST_QUERY).is_none(),
        "the query is over {LONGEST_QUERY} characters; send its key words or one question"
    );
    ensure!((1..=MOST_RESULTS).contains(&request.limit), "limit must be from 1 to {MOST_RESULTS}");
    if typed.is_empty() && request.filter.is_empty() {
        bail!(
            "the query is empty; send words or a question, or a filter (folder, tag, modified_after) to list the newest notes"
        );
    }
    let snapshot = index.snapshot()?;
    let eligible = request.filter.chunks(&snapshot, access)?;
    let mut answer = Answer::default();
    let mut notes = Vec::new();
    let query = Query::parse(typed);
    let chunks = if eligible.count == 0 {
        notes.push(if request.filter.is_empty() {
            "No document is indexed yet."
        } else {
            "No document passes the filters; list_topics shows the folders and tags."
        });
        Vec::new()
    } else if query.clauses.is_empty() && !request.filter.is_empty() {
        newest(&snapshot, &eligible, request.limit)
    } else {
        let by_meaning = request.mode != Mode::Keyword && !query.clauses.is_empty() && index.meaning().is_loaded();
        let (vocabulary, catalog) = (Forms { snapshot: &snapshot, access }, &snapshot.catalog);
        let by_words = || Lexical::rank(&vocabulary, &query, &eligible, request.shortlist());
        let (lexical, affinities) = match by_meaning {
            true => alongside(by_words, || index.meaning().affinities(catalog, &query.plain)),
            false => (by_words(), Ok(None)),
        };
        let (lexical, affinities) = (lexical?, affinities?);
        if request.mode == Mode::Semantic && !index.meaning().is_loaded() {
            notes.push("Search by meaning is off or not ready, so words alone were used.");
        }
        let ranking = fusion::fuse(&snapshot, &query, &lexical, affinities.as_deref(), request)?;
        if ranking.chunks.is_empty() {
            notes.push("Nothing relevant was found. Try other words, or the other language.");
        } else if ranking.weak {
            answer.weak = true;
            notes.push("These are weak matches: the notes may hold nothing on this.");
        }
        (answer.corrected, answer.highlighter) = (lexical.corrected, lexical.highlighter);
        varied(&snapshot, ranking.chunks, ranking.limit)
    };
    for chunk in chunks {
        let (Some(entry), stored) = (snapshot.catalog.document_of(chunk), snapshot.chunk(chunk)?) else { continue };
        answer.results.push(Hit {
            path: entry.path.clone(),
            title: entry.title.to_string(),
            heading: stored.heading,
            lines: stored.lines,
            passage: stored.text,
            modified: crate::health::at(entry.modified),
        });
    }
    if answer.results.len() < request.limit && index.is_importing() {
        notes.push("Indexing is under way, so some documents are not searchable yet.");
    }
    answer.note = (!notes.is_empty()).then(|| notes.join(" "));
    Ok(answer)
}

/// The opening chunk of the most recently changed documents.
fn newest<'a>(snapshot: &'a Snapshot, eligible: &ChunkSet, limit: usize) -> Vec<u32> {
    let everything = DocPath::default();
    let mut entries: Vec<_> =
        snapshot.catalog.within(&everything).filter(|entry| eligible.contains(entry.id)).collect();
    let order = |entry: &&'a Arc<Entry>| (std::cmp::Reverse(entry.modified), &entry.path);
    if entries.len() > limit {
        entries.select_nth_unstable_by_key(limit, order);
        entries.truncate(limit);
    }
    entries.sort_by_key(order);
    entries.into_iter().map(|entry| entry.id).collect()
}

/// Keeps one long document from filling the list.
fn varied(snapshot: &Snapshot, mut ranked: Vec<Scored>, limit: usize) -> Vec<u32> {
    ranked.sort_unstable_by(best_first);
    let mut seen = foldhash::HashMap::<u32, usize>::default();
    ranked.retain_mut(|scored| {
        let earlier = seen.entry(snapshot.catalog.document_id(scored.chunk)).or_default();
        scored.score *= REPEAT_DISCOUNT.powi(*earlier as i32);
        *earlier += 1;
        *earlier <= PASSAGES_PER_DOCUMENT
    });
    // Chunk ids depend on the order of past edits; paths do not.
    let path = |scored: &Scored| snapshot.catalog.document_of(scored.chunk).map(|entry| &entry.path);
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| path(a).cmp(&path(b))));
    ranked.into_iter().take(limit).map(|scored| scored.chunk).collect()
}
