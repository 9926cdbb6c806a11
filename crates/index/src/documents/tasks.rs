//! The checkboxes of a caller's documents, newest first.

use std::cmp::Reverse;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use foundation::conversations::is_conversation;
use foundation::paths::DocPath;
use foundation::refusal;
use jiff::civil::Date;
use text::markdown::{TaskState, Trail, front_matter_length, tasks_in};
use text::query::Query;
use text::{fold, words};

use crate::store::{ChunkSet, Entry, View};

/// In bytes.
const LONGEST_TASK: usize = 1000;
/// As JSON, what a task takes besides its texts.
const FIELD_BYTES: usize = 140;

pub struct TasksRequest<'a> {
    pub state: TaskState,
    /// Each of its words must start a word of the task, or of its document's title or path.
    pub query: &'a str,
    pub cursor: Option<TaskCursor>,
    /// A page ends at this many tasks, or before this many bytes of JSON.
    pub limit: usize,
    pub most_bytes: usize,
}

pub struct Task {
    pub document: Arc<Entry>,
    pub heading: Trail,
    pub line: u32,
    pub text: String,
    pub date: Option<Date>,
}

#[derive(Default)]
pub struct Tasks {
    pub page: Vec<Task>,
    pub total: usize,
    pub next_cursor: Option<TaskCursor>,
}

/// The place of a task in the list. It holds nothing but what the caller was shown, and outlives edits elsewhere.
#[derive(Debug)]
pub struct TaskCursor {
    date: Option<Date>,
    path: String,
    line: u32,
}

impl fmt::Display for TaskCursor {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let date = self.date.map(|date| date.to_string()).unwrap_or_default();
        write!(out, "{date}:{}:{}", self.line, self.path)
    }
}

impl FromStr for TaskCursor {
    type Err = anyhow::Error;

    fn from_str(typed: &str) -> Result<Self> {
        let read = || {
            let (date, rest) = typed.split_once(':')?;
            let (line, path) = rest.split_once(':')?;
            let date = if date.is_empty() { None } else { Some(date.parse().ok()?) };
            Some(Self { date, path: path.into(), line: line.parse().ok()? })
        };
        read().with_context(|| refusal!(Invalid, "{typed:?} is not a cursor; pass the next_cursor of the page before"))
    }
}

/// Undated tasks come last.
fn order(date: Option<Date>, path: &DocPath) -> (Reverse<Option<Date>>, &str) {
    (Reverse(date), path.as_str())
}

impl Task {
    fn cursor(&self) -> TaskCursor {
        TaskCursor { date: self.date, path: self.document.path.as_str().into(), line: self.line }
    }

    fn json_bytes(&self) -> Result<usize> {
        let texts = (&self.document.path, &self.document.title, &self.heading, &self.text);
        Ok(serde_json::to_string(&texts)?.len() + FIELD_BYTES)
    }
}

/// Reads only the chunks that are labelled as holding such a task.
pub fn tasks(view: &View, within: &ChunkSet, request: &TasksRequest) -> Result<Tasks> {
    ensure!(
        Query::parse(request.query).excluded.is_empty(),
        refusal!(Invalid, "a list of tasks cannot exclude words; give only those that they must hold")
    );
    let holding = view.holding_tasks(request.state)?.into_iter().filter(|chunk| within.contains(*chunk));
    let mut chunks: Vec<_> =
        holding.filter_map(|chunk| Some((view.date(chunk), view.document_of(chunk)?, chunk))).collect();
    // A checklist in a reply was Claude's plan for that moment.
    chunks.retain(|(_, document, _)| !is_conversation(&document.path));
    chunks.sort_by_key(|&(date, document, chunk)| (order(date, &document.path), chunk));
    let query = fold(request.query);
    let wanted: Vec<&str> = words(&query).map(|word| word.text).collect();
    let shown = request.cursor.as_ref().map(|cursor| ((Reverse(cursor.date), cursor.path.as_str()), cursor.line));

    let (mut tasks, mut bytes) = (Tasks::default(), 0);
    for (date, document, chunk) in chunks {
        let stored = view.chunk(chunk)?;
        let body = if chunk == document.id { front_matter_length(&stored.text) } else { 0 };
        let missing = not_held(&not_held(&wanted, &document.title), document.path.as_str());
        for found in tasks_in(&stored.text, &stored.context.fence) {
            if found.state != request.state || found.start < body || !not_held(&missing, found.text).is_empty() {
                continue;
            }
            tasks.total += 1;
            let line = stored.lines[0] + found.line;
            if tasks.next_cursor.is_some() || Some((order(date, &document.path), line)) <= shown {
                continue;
            }
            let heading = stored.context.trail_at(found.start).clone();
            let task = Task { document: document.clone(), heading, line, text: shortened(found.text), date };
            bytes += task.json_bytes()?;
            match tasks.page.last() {
                Some(last) if tasks.page.len() >= request.limit || bytes > request.most_bytes => {
                    tasks.next_cursor = Some(last.cursor());
                }
                _ => tasks.page.push(task),
            }
        }
    }
    Ok(tasks)
}

/// Those of the folded words `wanted` that start no word of `text`.
fn not_held<'a>(wanted: &[&'a str], text: &str) -> Vec<&'a str> {
    if wanted.is_empty() {
        return Vec::new();
    }
    let text = fold(text);
    wanted.iter().copied().filter(|wanted| !words(&text).any(|word| word.text.starts_with(wanted))).collect()
}

fn shortened(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(LONGEST_TASK)];
    if kept.len() < text.len() { format!("{kept}…") } else { kept.into() }
}
