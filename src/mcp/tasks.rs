//! The checkboxes in documents, in the shape of search results.

use anyhow::{Result, ensure};
use foundation::access::Access;
use foundation::clock;
use foundation::paths::DocPath;
use foundation::reply_limit::ReplyLimit;
use index::documents::{Filter, Task, TasksRequest};
use jiff::Timestamp;
use jiff::civil::Date;
use library::Library;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use text::markdown::{TaskState, Trail};

use super::filters::nothing_passes;
use super::tool::{Reply, json};

/// In bytes. The rest of a reply is for the cursor, which holds a path.
const LONGEST_PAGE: usize = 35_000;
const LONGEST_QUERY: usize = 2000;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Open,
    Done,
}

#[derive(Serialize)]
struct TasksReply<'a> {
    results: Vec<Listed<'a>>,
    total: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

#[derive(Serialize)]
struct Listed<'a> {
    path: &'a DocPath,
    title: &'a str,
    heading: &'a Trail,
    lines: [u32; 2],
    passage: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<Date>,
    modified: Timestamp,
}

impl<'a> From<&'a Task> for Listed<'a> {
    fn from(task: &'a Task) -> Self {
        Self {
            path: &task.document.path,
            title: &task.document.title,
            heading: &task.heading,
            lines: [task.line; 2],
            passage: &task.text,
            date: task.date,
            modified: clock::at(task.document.modified),
        }
    }
}

pub struct Paging<'a> {
    pub cursor: Option<&'a str>,
    /// Without one, a page holds as many tasks as fit the reply.
    pub limit: Option<usize>,
    pub reply_limit: ReplyLimit,
}

pub fn list_tasks(
    library: &Library,
    access: &Access,
    filter: &Filter,
    query: &str,
    state: State,
    Paging { cursor, limit, reply_limit }: Paging,
) -> Result<Reply> {
    ensure!(limit != Some(0), "limit must be at least 1");
    ensure!(query.chars().count() <= LONGEST_QUERY, "the query is longer than {LONGEST_QUERY} characters");
    let request = TasksRequest {
        state: match state {
            State::Open => TaskState::Open,
            State::Done => TaskState::Done,
        },
        query,
        cursor: cursor.map(str::parse).transpose()?,
        limit: limit.unwrap_or(usize::MAX),
        most_bytes: reply_limit.scaled(LONGEST_PAGE),
    };
    let tasks = library.tasks(access, filter, &request)?;
    json(TasksReply {
        results: tasks.page.iter().map(Listed::from).collect(),
        total: tasks.total,
        next_cursor: tasks.next_cursor.as_ref().map(ToString::to_string),
        note: if tasks.total == 0 { why_none(library, access, filter, query)? } else { None },
    })
}

fn why_none(library: &Library, access: &Access, filter: &Filter, query: &str) -> Result<Option<String>> {
    let view = library.index.view(access)?;
    if !filter.is_empty() && filter.documents(&view)?.is_empty() {
        return Ok(Some(nothing_passes(&filter.near_misses(&view)?)));
    }
    let advice = "No such task holds all these words; leave the query empty to list them all.";
    Ok((!query.trim().is_empty()).then(|| advice.into()))
}
