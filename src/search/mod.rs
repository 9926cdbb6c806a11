//! Which passages answer, for this caller? `docs/search.md` explains the ranking.

mod alongside;
mod bits;
mod bm25;
mod chunk_set;
mod clauses;
mod forms;
mod fusion;
mod highlight;
mod lexical;
mod nearness;
mod sheet;
mod skipping;
mod spelling;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::alongside::alongside;
use self::chunk_set::ChunkSet;
use self::forms::Forms;
pub use self::highlight::Highlighter;
use self::lexical::Lexical;
use crate::accounts::Access;
use crate::documents::{Filter, newest};
use crate::index::{Budget, Catalog, Index, Snapshot};
use crate::paths::DocPath;
use crate::text::query::Query;

pub const LONGEST_QUERY: usize = 2000;
pub const MOST_RESULTS: usize = 50;
/// Of processor time, for reading the index. It leaves room for the read that is under way, and for the model.
const BUDGET: Duration = Duration::from_millis(250);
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
    /// Scores every match in full and judges it on nearness, to measure what the shortcuts change.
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

impl Answer {
    pub fn add_note(&mut self, sentence: &str) {
        self.note = Some(self.note.take().map_or_else(|| sentence.into(), |note| format!("{note} {sentence}")));
    }
}

#[derive(Clone, Copy, Debug)]
struct Scored {
    chunk: u32,
    score: f32,
}

/// Ties go by path, then by place in the document. Chunk ids depend on past edits, also of what the caller may not see.
fn best_first(catalog: &Catalog) -> impl Fn(&Scored, &Scored) -> std::cmp::Ordering + Copy {
    let place = |scored: &Scored| (catalog.chunks.document_of(scored.chunk).map(|entry| &entry.path), scored.chunk);
    move |a, b| b.score.total_cmp(&a.score).then_with(|| place(a).cmp(&place(b)))
}

pub fn search(index: &Index, access: &Access, request: &Request) -> Result<Answer> {
    let (typed, filter) = (request.query.trim(), &request.filter);
    ensure!(
        typed.chars().nth(LONGEST_QUERY).is_none(),
        "the query is over {LONGEST_QUERY} characters; send its key words or one question"
    );
    ensure!((1..=MOST_RESULTS).contains(&request.limit), "limit must be from 1 to {MOST_RESULTS}");
    if typed.is_empty() && filter.is_empty() {
        bail!(
            "the query is empty; send words or a question, or a filter (folder, tag, modified_after) to list the newest notes"
        );
    }
    let (mut snapshot, query, mut answer) = (index.snapshot()?, Query::parse(typed), Answer::default());
    snapshot.budget = (!request.exhaustive).then(|| Budget::new(BUDGET));
    let chunks = if query.clauses.is_empty() && !filter.is_empty() {
        let entries = newest(filter.documents(&snapshot, access)?, request.limit);
        Some(entries.into_iter().map(|entry| entry.id).collect()).filter(|chunks: &Vec<u32>| !chunks.is_empty())
    } else {
        rank(index, &snapshot, access, &query, request, &mut answer)?
    };
    snapshot.budget = None;
    if chunks.is_none() {
        answer.add_note(match filter.is_empty() {
            true => "No document is indexed yet.",
            false => "No document passes the filters; list_topics shows the folders and tags.",
        });
    }
    for chunk in chunks.into_iter().flatten() {
        let (Some(entry), stored) = (snapshot.catalog.chunks.document_of(chunk), snapshot.chunk(chunk)?) else {
            continue;
        };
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
        answer.add_note("Indexing is under way, so some documents are not searchable yet.");
    }
    Ok(answer)
}

/// The chunks that answer, best first, while `answer` takes what is to be said of them. `None` when no document passes
/// the filters.
fn rank(
    index: &Index,
    snapshot: &Snapshot,
    access: &Access,
    query: &Query,
    request: &Request,
    answer: &mut Answer,
) -> Result<Option<Vec<u32>>> {
    let visible = &ChunkSet::passing(snapshot, access, &Filter::default())?;
    let within =
        if request.filter.is_empty() { visible } else { &ChunkSet::passing(snapshot, access, &request.filter)? };
    if within.count == 0 {
        return Ok(None);
    }
    let (meaning, catalog) = (index.meaning(), &snapshot.catalog);
    let by_meaning = request.mode != Mode::Keyword && !query.clauses.is_empty() && meaning.is_loaded();
    let (vocabulary, all_scores) = (Forms { snapshot, visible }, by_meaning || request.exhaustive);
    let by_words = || Lexical::rank(&vocabulary, query, within, request.shortlist(), all_scores);
    let (lexical, affinities) = match by_meaning {
        true => alongside(by_words, || meaning.affinities(catalog, &query.plain, within.few(catalog).as_deref())),
        false => (by_words(), None),
    };
    let lexical = lexical?;
    if affinities.is_none() && (by_meaning || (request.mode == Mode::Semantic && !meaning.is_loaded())) {
        answer.add_note("Search by meaning is off or not ready, so words alone were used.");
    }
    let ranking = fusion::fuse(snapshot, visible, query, &lexical, affinities.as_deref(), request)?;
    if ranking.chunks.is_empty() {
        answer.add_note("Nothing relevant was found. Try other words, or the other language.");
    } else if ranking.weak {
        answer.weak = true;
        answer.add_note("These are weak matches: the notes may hold nothing on this.");
    }
    (answer.corrected, answer.highlighter) = (lexical.corrected, lexical.highlighter);
    Ok(Some(varied(snapshot, ranking.chunks, ranking.limit)))
}

/// Keeps one long document from filling the list.
fn varied(snapshot: &Snapshot, mut ranked: Vec<Scored>, limit: usize) -> Vec<u32> {
    ranked.sort_unstable_by(best_first(&snapshot.catalog));
    let mut seen = foldhash::HashMap::<u32, usize>::default();
    ranked.retain_mut(|scored| {
        let earlier = seen.entry(snapshot.catalog.chunks.document_id(scored.chunk)).or_default();
        scored.score *= REPEAT_DISCOUNT.powi(*earlier as i32);
        *earlier += 1;
        *earlier <= PASSAGES_PER_DOCUMENT
    });
    ranked.sort_unstable_by(best_first(&snapshot.catalog));
    ranked.into_iter().take(limit).map(|scored| scored.chunk).collect()
}
