//! One transaction on `knowledge.db`, and the catalog that will match it.

use std::sync::Arc;

use anyhow::Result;
use foundation::paths::DocPath;
use rusqlite::{Connection, OptionalExtension, Transaction};
use text::markdown::Context;

use super::catalog::{Catalog, Entry};
use super::database::Inconsistent;
use super::departures::Turnover;
use super::mailbox::CHUNKS_AT_ONCE;
use super::reading::{Body, Parsed};
use super::snapshot::{StoredChunk, read_context};
use super::terms::Terms;
use super::vocabulary::{self, Changes};
use crate::corpus::{FileId, Stamp};
use crate::format::{Format, is_mailbox};

/// FTS5 writes a segment each time a rowid goes backwards. So ids are given in rising order, and the documents that
/// were removed or replaced are deleted together at the end.
pub struct Batch<'a> {
    transaction: Transaction<'a>,
    catalog: Arc<Catalog>,
    outdated: Vec<Arc<Entry>>,
    next_id: u32,
    changed: bool,
    /// Of the first index, whose documents were there all along.
    is_first: bool,
    pub words: Changes,
    pub turnover: Turnover,
}

impl<'a> Batch<'a> {
    pub fn begin(connection: &'a mut Connection, catalog: Arc<Catalog>) -> Result<Self> {
        let transaction = connection.transaction()?;
        Ok(Self {
            is_first: catalog.is_new(),
            transaction,
            catalog,
            outdated: Vec::new(),
            next_id: 1,
            changed: false,
            words: Changes::default(),
            turnover: Turnover::default(),
        })
    }

    fn change(&mut self) -> &mut Catalog {
        self.changed = true;
        Arc::make_mut(&mut self.catalog)
    }

    pub fn remove(&mut self, path: &DocPath) {
        if let Some(entry) = self.unlist(path) {
            self.turnover.left.push(entry.as_ref().into());
        }
    }

    fn unlist(&mut self, path: &DocPath) -> Option<Arc<Entry>> {
        self.catalog.get(path)?;
        let entry = self.change().unlist(path);
        self.outdated.extend(entry.clone());
        entry
    }

    pub fn restamp(&mut self, path: &DocPath, stamp: Stamp, modified: i64, file: FileId) -> Result<()> {
        let differs = |entry: &&Arc<Entry>| (entry.stamp, entry.modified, entry.file) != (stamp, modified, file);
        if let Some(entry) = self.catalog.get(path).filter(differs) {
            let entry = Entry { stamp, modified, file, ..Entry::clone(entry) };
            let sql = "UPDATE documents SET stamp = ?, modified = ?, file = ? WHERE id = ?";
            self.transaction.prepare_cached(sql)?.execute((stamp.0, modified, file.0, entry.id))?;
            self.change().update(entry);
        }
        Ok(())
    }

    pub fn add(&mut self, parsed: &Parsed) -> Result<()> {
        let Parsed { entry, document, metadata_json, body, records } = parsed;
        if self.unlist(&entry.path).is_none() && !self.is_first {
            self.turnover.came.push(entry.into());
        }
        let entry = Entry { id: self.catalog.chunks.free_run(self.next_id, records.len()), ..entry.clone() };
        self.next_id = entry.chunks().end;
        let sql = |sql| self.transaction.prepare_cached(sql);
        sql("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute((
            entry.id,
            &entry.path,
            entry.stamp.0,
            entry.hash,
            entry.modified,
            &entry.title,
            &entry.tags,
            entry.languages.0,
            &entry.problem,
            entry.has_own_title,
            entry.file.0,
            records.as_flattened(),
            serde_json::to_string(&entry.standing)?,
        ))?;
        let is_kept_whole = Format::of(&entry.path).is_some_and(Format::is_converted) && !is_mailbox(&entry.path);
        sql("INSERT INTO details VALUES (?, ?, ?)")?.execute((
            entry.id,
            metadata_json,
            is_kept_whole.then_some(&document.text),
        ))?;
        match body {
            Body::Analysed(terms) => {
                let chunks = document.chunks.iter();
                self.add_chunks(
                    entry.id,
                    chunks.map(|chunk| (&chunk.context, chunk.lines, &document.text[chunk.place.clone()])),
                    terms,
                )?;
            }
            Body::Spooled(spool) => {
                for (first, batch) in entry.chunks().step_by(CHUNKS_AT_ONCE).zip(spool.batches()?) {
                    let batch = batch?;
                    let terms = Terms::of_stored(&entry, &document.metadata, first == entry.id, &batch);
                    self.add_chunks(
                        first,
                        batch.iter().map(|chunk| (&chunk.context, chunk.lines, chunk.text.as_str())),
                        &terms,
                    )?;
                    self.words.count(&terms.distinct(), entry.languages, 1);
                }
            }
        }
        self.change().insert(entry, records);
        Ok(())
    }

    /// Each with its context, its lines and its text.
    fn add_chunks<'c>(
        &self,
        first: u32,
        chunks: impl Iterator<Item = (&'c Context, [u32; 2], &'c str)>,
        terms: &Terms,
    ) -> Result<()> {
        let sql = |sql| self.transaction.prepare_cached(sql);
        let mut add_chunk = sql("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)")?;
        let mut add_terms = sql("INSERT INTO chunks_fts (rowid, body, heading, name, labels) VALUES (?, ?, ?, ?, ?)")?;
        for ((id, (context, lines, text)), [body, heading, name, labels]) in (first..).zip(chunks).zip(terms.rows()) {
            add_chunk.execute((id, serde_json::to_string(context)?, lines[0], lines[1], text))?;
            add_terms.execute((id, body, heading, name, labels))?;
        }
        Ok(())
    }

    fn delete(&mut self, entry: &Entry) -> Result<()> {
        let sql = |sql| self.transaction.prepare_cached(sql);
        let ids = (entry.id, entry.chunks().end);
        let metadata: String = sql("SELECT metadata FROM details WHERE id = ?")?
            .query_row([entry.id], |row| row.get(0))
            .optional()?
            .ok_or(Inconsistent)?;
        let metadata = serde_json::from_str(&metadata)?;
        let at_once = if is_mailbox(&entry.path) { CHUNKS_AT_ONCE as u32 } else { entry.chunk_count.max(1) };
        for first in entry.chunks().step_by(at_once as usize) {
            let chunks: Vec<StoredChunk> =
                sql("SELECT context, first_line, last_line, text FROM chunks WHERE id >= ? AND id < ? ORDER BY id")?
                    .query_and_then((first, ids.1.min(first + at_once)), |row| {
                        Ok(StoredChunk {
                            context: read_context(row, 0)?,
                            lines: [row.get(1)?, row.get(2)?],
                            text: row.get(3)?,
                        })
                    })?
                    .collect::<Result<_>>()?;
            let terms = Terms::of_stored(entry, &metadata, first == entry.id, &chunks);
            for (id, [body, heading, name, labels]) in (first..).zip(terms.rows()) {
                sql("INSERT INTO chunks_fts (chunks_fts, rowid, body, heading, name, labels) VALUES ('delete', ?, ?, ?, ?, ?)")?
                    .execute((id, body, heading, name, labels))?;
            }
            self.words.count(&terms.distinct(), entry.languages, -1);
        }
        sql("DELETE FROM chunks WHERE id >= ? AND id < ?")?.execute(ids)?;
        sql("DELETE FROM details WHERE id = ?")?.execute([entry.id])?;
        sql("DELETE FROM documents WHERE id = ?")?.execute([entry.id])?;
        self.change().release(entry);
        Ok(())
    }

    /// `announce` gets the new catalog just before readers can see its rows. Returns it, unless nothing changed.
    pub fn commit(mut self, announce: impl FnOnce(Arc<Catalog>)) -> Result<Option<Arc<Catalog>>> {
        if !self.changed {
            return Ok(None);
        }
        let mut outdated = std::mem::take(&mut self.outdated);
        outdated.sort_unstable_by_key(|entry| entry.id);
        outdated.iter().try_for_each(|entry| self.delete(entry))?;
        vocabulary::write(&self.transaction, std::mem::take(&mut self.words))?;
        self.change().generation += 1;
        self.transaction.execute("UPDATE edition SET generation = ?", [self.catalog.generation])?;
        announce(self.catalog.clone());
        self.transaction.commit()?;
        Ok(Some(self.catalog))
    }
}
