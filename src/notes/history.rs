//! Lists, compares and restores revisions. A revision is seen by those who see the path that it was written under.

use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use rusqlite::OptionalExtension;
use serde::Serialize;

use super::{Changed, Notes};
use crate::accounts::Access;
use crate::formats::without_blobs;
use crate::health::at;
use crate::paths::DocPath;
use crate::text::decode;

const PAGE: usize = 20;

#[derive(Debug, Serialize)]
pub struct Revision {
    pub id: i64,
    pub time: Timestamp,
    /// `found` marks a text that a person saved; `deleted` holds the text that was deleted.
    pub action: String,
    pub key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_path: Option<DocPath>,
    pub version: String,
    /// Unified, against the revision before.
    pub diff: String,
}

#[derive(Debug, Serialize)]
pub struct History {
    pub path: DocPath,
    /// Newest first.
    pub revisions: Vec<Revision>,
    /// Pass it as `before` for older revisions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_before: Option<i64>,
}

fn diff(before: &[u8], after: &[u8], longest: usize) -> String {
    let (before, after) = (decode(before), decode(after));
    let (before, after) = (without_blobs(&before), without_blobs(&after));
    let lines = similar::TextDiff::configure().timeout(Duration::from_millis(100)).diff_lines(&*before, &*after);
    let mut text = lines.unified_diff().context_radius(2).missing_newline_hint(false).to_string();
    if text.len() > longest {
        text.truncate(text.floor_char_boundary(longest));
        text.push_str("\n…");
    }
    text
}

impl Notes {
    /// While a volume is away its ignore rules cannot be read, so only the index tells what may be shown.
    fn shows_history(&self, access: &Access, path: &DocPath) -> bool {
        access.sees(path)
            && !self.index.corpus().ignores(path)
            && (self.index.catalog().get(path).is_some() || !self.is_unavailable(path))
    }

    /// A page of the revisions of `path` with an id below `before`. Each diff is cut at `longest_diff` bytes.
    pub fn history(
        &self,
        access: &Access,
        path: &DocPath,
        before: Option<i64>,
        longest_diff: usize,
    ) -> Result<History> {
        let path = if access.sees(path) { self.as_on_disk(path) } else { path.clone() };
        let mut history = History { path, revisions: Vec::new(), next_before: None };
        if !self.shows_history(access, &history.path) {
            return Ok(history);
        }
        self.look_after()?;
        self.state.read(|connection| {
            let mut statement = connection.prepare(
                "SELECT id, time, action, author, other_path, version, bytes FROM revisions JOIN contents USING (version)
                 WHERE path = ? AND id < ? ORDER BY id DESC",
            )?;
            let mut rows = statement.query((&history.path, before.unwrap_or(i64::MAX)))?;
            // A diff needs the row after its own, so each revision waits here for one round.
            let mut newer: Option<(Revision, Vec<u8>)> = None;
            loop {
                let row = rows.next()?;
                let bytes: Vec<u8> = row.map(|row| row.get(6)).transpose()?.unwrap_or_default();
                if let Some((mut revision, own)) = newer.take() {
                    let was_gone = row.map(|row| row.get::<_, String>(2)).transpose()?.is_some_and(|action| is_removal(&action));
                    revision.diff = match revision.action.as_str() {
                        "deleted" => diff(&own, &[], longest_diff),
                        _ => diff(if was_gone { &[] } else { &bytes }, &own, longest_diff),
                    };
                    history.revisions.push(revision);
                }
                let Some(row) = row else { return Ok(()) };
                if history.revisions.len() == PAGE {
                    history.next_before = history.revisions.last().map(|revision| revision.id);
                    return Ok(());
                }
                let revision = Revision {
                    id: row.get(0)?,
                    time: at(row.get(1)?),
                    action: row.get(2)?,
                    key: row.get(3)?,
                    other_path: row.get::<_, Option<DocPath>>(4)?.filter(|other| self.shows_history(access, other)),
                    version: row.get(5)?,
                    diff: String::new(),
                };
                newer = Some((revision, bytes));
            }
        })?;
        self.activity.record(access, "history", history.path.as_str(), [&history.path]);
        Ok(history)
    }

    /// The notes whose last revision is their deletion and that are still gone, newest first.
    pub fn deleted(&self, access: &Access) -> Result<Vec<(DocPath, Timestamp)>> {
        let catalog = self.index.catalog();
        let mut deleted: Vec<(DocPath, Timestamp)> = self.state.read(|connection| {
            let mut statement = connection.prepare(
                "SELECT path, time FROM revisions WHERE id IN (SELECT max(id) FROM revisions GROUP BY path) AND action = 'deleted' ORDER BY id DESC",
            )?;
            Ok(statement.query_map([], |row| Ok((row.get(0)?, at(row.get(1)?))))?.collect::<Result<_, _>>()?)
        })?;
        deleted.retain(|(path, _)| catalog.get(path).is_none() && self.shows_history(access, path));
        Ok(deleted)
    }

    /// Puts a revision's bytes back. What is there now becomes a revision in turn.
    pub fn restore(&self, access: &Access, path: &DocPath, id: i64) -> Result<Changed> {
        self.change(access, path, "restored", |path, _| {
            let sql = "SELECT bytes FROM revisions JOIN contents USING (version) WHERE path = ? AND id = ?";
            let bytes = self
                .state
                .read(|connection| Ok(connection.query_row(sql, (path, id), |row| row.get(0)).optional()?))?;
            bytes.map(Some).with_context(|| format!("{path} has no revision {id}; note_history lists them"))
        })
    }
}

fn is_removal(action: &str) -> bool {
    matches!(action, "deleted" | "moved away")
}
