//! The whole index at one moment, whoever asks. Only `View` hands any of it out.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, bail};
use rusqlite::{Connection, OptionalExtension};
use text::markdown::{Context, Trail};

use super::budget::Budget;
use super::catalog::{Catalog, Entry};
use super::fts::{self, Match};
use super::vocabulary::{self, Row};
use super::{Label, Shared, database};
use crate::format::Metadata;

/// Two commits may slip between beginning a read and looking for its catalog, but not this often in a row.
const MOST_ATTEMPTS: usize = 100;

pub struct Snapshot<'a> {
    pub catalog: Arc<Catalog>,
    connection: Option<Connection>,
    /// How often the file had been replaced when it was taken.
    replacements: u64,
    shared: &'a Shared,
    /// Once it is spent, every read fails.
    pub budget: Option<Budget>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct StoredChunk {
    pub context: Context,
    pub lines: [u32; 2],
    pub text: String,
}

/// The chunks with these ids, in order.
pub(super) fn read_chunks(connection: &Connection, ids: Range<u32>) -> Result<Vec<StoredChunk>> {
    let sql = "SELECT context, first_line, last_line, text FROM chunks WHERE id >= ? AND id < ? ORDER BY id";
    connection.prepare_cached(sql)?.query_and_then([ids.start, ids.end], read_chunk)?.collect()
}

fn read_chunk(row: &rusqlite::Row) -> Result<StoredChunk> {
    Ok(StoredChunk { context: read_context(row, 0)?, lines: [row.get(1)?, row.get(2)?], text: row.get(3)? })
}

pub(super) fn read_metadata(connection: &Connection, entry: &Entry) -> Result<Metadata> {
    let mut statement = connection.prepare_cached("SELECT metadata FROM details WHERE id = ?")?;
    let json: Option<String> = statement.query_row([entry.id], |row| row.get(0)).optional()?;
    Ok(serde_json::from_str(&json.ok_or(database::Inconsistent)?)?)
}

fn read_context(row: &rusqlite::Row, column: usize) -> Result<Context> {
    Ok(serde_json::from_str(row.get_ref(column)?.as_str().map_err(rusqlite::Error::from)?)?)
}

impl<'a> Snapshot<'a> {
    /// Chunk ids are reused, so rows must be read with the catalog of their own generation and no other.
    pub(super) fn take(shared: &'a Shared) -> Result<Self> {
        let replacements = shared.file_in_place.read();
        for _ in 0..MOST_ATTEMPTS {
            let idle = shared.readers.take();
            let begin = || -> rusqlite::Result<(Connection, i64)> {
                let connection = idle.map_or_else(|| database::connect(&shared.file), Ok)?;
                connection.prepare_cached("BEGIN")?.execute([])?;
                let generation =
                    connection.prepare_cached("SELECT generation FROM edition")?.query_row([], |row| row.get(0))?;
                Ok((connection, generation))
            };
            let (connection, generation) = shared.checked(begin().map_err(Into::into))?;
            let catalog = shared.catalogs.lock().iter().find(|catalog| catalog.generation == generation).cloned();
            if let Some(catalog) = catalog {
                return Ok(Self {
                    catalog,
                    connection: Some(connection),
                    replacements: *replacements,
                    shared,
                    budget: None,
                });
            }
        }
        shared.checked(Err(database::Inconsistent.into()))
    }

    /// The same view for another thread; `None` when the index has changed since.
    pub fn twin(&self) -> Result<Option<Self>> {
        let mut twin = Self::take(self.shared)?;
        twin.budget = self.budget.as_ref().map(Budget::share);
        Ok(Some(twin).filter(|twin| twin.catalog.generation == self.catalog.generation))
    }

    fn read<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let Some(connection) = &self.connection else { bail!("the index is closed") };
        self.check_budget()?;
        self.shared.checked(read(connection))
    }

    fn check_budget(&self) -> Result<()> {
        Ok(self.budget.as_ref().map_or(Ok(()), Budget::check)?)
    }

    /// `expression` is FTS5 phrases joined by `OR`.
    pub fn for_each_match(&self, expression: &str, visit: impl FnMut(Match)) -> Result<()> {
        let go_on = || self.check_budget().is_ok();
        self.read(|connection| Ok(fts::for_each_match(connection, expression, visit, &go_on)?))?;
        self.check_budget()
    }

    /// The vocabulary's rows with this key.
    pub fn words_at(&self, key: &str) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        self.read(|connection| Ok(vocabulary::read(connection, key, key, |row| rows.push(row))?))?;
        Ok(rows)
    }

    /// Visits the vocabulary's rows whose key starts with `prefix`.
    pub fn words_from(&self, prefix: &str, visit: impl FnMut(Row)) -> Result<()> {
        self.read(|connection| Ok(vocabulary::read(connection, prefix, &format!("{prefix}{}", char::MAX), visit)?))
    }

    /// Every chunk with this label, whoever asks.
    pub fn chunks_labelled(&self, label: Label) -> Result<Vec<u32>> {
        let mut found = Vec::new();
        self.for_each_match(&format!("\"{}\"", label.term()), |hit| found.push(hit.chunk))?;
        Ok(found)
    }

    pub fn chunk(&self, id: u32) -> Result<StoredChunk> {
        self.read(|connection| {
            let mut statement =
                connection.prepare_cached("SELECT context, first_line, last_line, text FROM chunks WHERE id = ?")?;
            read_chunk(statement.query([id])?.next()?.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
        })
    }

    /// The trails of a document's first `most` chunks.
    pub fn headings(&self, entry: &Entry, most: u32) -> Result<Vec<Trail>> {
        self.read(|connection| {
            let mut statement =
                connection.prepare_cached("SELECT context FROM chunks WHERE id >= ? AND id < ? ORDER BY id")?;
            let mut trails = Vec::new();
            for context in statement
                .query_and_then([entry.id, entry.id + entry.chunk_count.min(most)], |row| read_context(row, 0))?
            {
                let Context { trail, sections, .. } = context?;
                trails.push(trail);
                trails.extend(sections.into_iter().map(|(_, trail)| trail));
            }
            Ok(trails)
        })
    }

    pub fn metadata(&self, entry: &Entry) -> Result<Metadata> {
        self.read(|connection| read_metadata(connection, entry))
    }

    /// The Markdown of a converted document, but for a mailbox.
    pub fn converted(&self, entry: &Entry) -> Result<Option<String>> {
        self.read(|connection| {
            Ok(connection.query_row("SELECT converted FROM details WHERE id = ?", [entry.id], |row| row.get(0))?)
        })
    }
}

impl Drop for Snapshot<'_> {
    fn drop(&mut self) {
        let Some(connection) = self.connection.take() else { return };
        let ended = connection.prepare_cached("COMMIT").and_then(|mut statement| statement.execute([]));
        // A connection to a replaced file would keep what was scrubbed from it on the disk.
        let replacements = self.shared.file_in_place.read();
        if ended.is_ok() && *replacements == self.replacements {
            self.shared.readers.put_back(connection);
        }
    }
}
