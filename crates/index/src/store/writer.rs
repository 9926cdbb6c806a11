//! One transaction on `knowledge.db`, and the catalog that will match it.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use foundation::paths::DocPath;
use rusqlite::{Connection, Transaction};
use text::markdown::Context;

use super::catalog::{Catalog, Entry};
use super::chunk_table::{ChunkRecord, ids_to_reserve};
use super::departures::Turnover;
use super::mailbox::CHUNKS_AT_ONCE;
use super::patch::Patch;
use super::reading::{Body, Parsed};
use super::snapshot::{StoredChunk, read_chunks, read_metadata};
use super::terms::Terms;
use super::vocabulary::{self, Changes};
use crate::corpus::{FileId, Stamp};
use crate::format::{Format, Metadata, is_mailbox};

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

    /// False for a patch whose document has changed in the index since it was read.
    pub fn can_add(&self, parsed: &Parsed) -> bool {
        let Body::Patched(Patch { earlier, .. }) = &parsed.body else { return true };
        self.catalog.get(&earlier.path) == Some(earlier)
    }

    pub fn add(&mut self, parsed: &Parsed) -> Result<()> {
        let Parsed { entry, document, metadata_json, body, records } = parsed;
        let id = match body {
            Body::Patched(patch) => self.make_way_for(patch, entry.chunk_count)?,
            Body::Analysed(_) | Body::Spooled(_) => self.make_room_for(entry),
        };
        let entry = Entry { id, ..entry.clone() };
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
                    self.analyse_and_add(&entry, &document.metadata, first, &batch?)?;
                }
            }
            Body::Patched(patch) => {
                for (id, chunk) in &patch.changed {
                    self.analyse_and_add(&entry, &document.metadata, *id, std::slice::from_ref(chunk))?;
                }
            }
        }
        let is_kept_whole = Format::of(&entry.path).is_some_and(Format::is_converted) && !is_mailbox(&entry.path);
        self.add_document(entry, records, metadata_json, is_kept_whole.then_some(&document.text))
    }

    /// Adds a document as another database holds it.
    pub fn copy(&mut self, original: &Entry, source: &Connection) -> Result<()> {
        let entry = Entry { id: self.make_room_for(original), ..original.clone() };
        let sql = "SELECT chunks, metadata, converted FROM documents JOIN details USING (id) WHERE id = ?";
        let (records, metadata_json, converted): (Vec<u8>, String, Option<String>) =
            source.query_row(sql, [original.id], |row| row.try_into())?;
        let metadata = serde_json::from_str(&metadata_json)?;
        for (ids, original_ids) in in_batches(entry.chunks()).zip(in_batches(original.chunks())) {
            self.analyse_and_add(&entry, &metadata, ids.start, &read_chunks(source, original_ids)?)?;
        }
        self.add_document(entry, records.as_chunks().0, &metadata_json, converted.as_ref())
    }

    /// Has its commit take the generation after that of `other`.
    pub fn succeed(&mut self, other: &Catalog) {
        self.change().generation = other.generation;
    }

    /// Gives the id for a document that comes whole.
    fn make_room_for(&mut self, entry: &Entry) -> u32 {
        if self.unlist(&entry.path).is_none() && !self.is_first {
            self.turnover.came.push(entry.into());
        }
        let count = ids_to_reserve(entry.chunk_count);
        let id = self.catalog.chunks.free_run(self.next_id, count as usize);
        self.next_id = id + count;
        id
    }

    /// Deletes what `patch` outdates of a document that now has `chunk_count` chunks, and gives its id.
    fn make_way_for(&mut self, Patch { earlier, changed }: &Patch, chunk_count: u32) -> Result<u32> {
        let metadata = read_metadata(&self.transaction, earlier)?;
        for (id, _) in changed.iter().filter(|(id, _)| earlier.chunks().contains(id)) {
            self.delete_chunks(earlier, &metadata, *id..id + 1)?;
        }
        self.delete_chunks(earlier, &metadata, earlier.id + chunk_count..earlier.chunks().end)?;
        self.change().unlist(&earlier.path);
        self.delete_document(earlier)?;
        Ok(earlier.id)
    }

    fn add_document(
        &mut self,
        entry: Entry,
        records: &[ChunkRecord],
        metadata_json: &str,
        converted: Option<&String>,
    ) -> Result<()> {
        let sql = |sql| self.transaction.prepare_cached(sql);
        sql("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute((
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
            entry.counted_chunks,
        ))?;
        sql("INSERT INTO details VALUES (?, ?, ?)")?.execute((entry.id, metadata_json, converted))?;
        self.change().insert(entry, records);
        Ok(())
    }

    /// `chunks` take the ids from `first` on.
    fn analyse_and_add(
        &mut self,
        entry: &Entry,
        metadata: &Metadata,
        first: u32,
        chunks: &[StoredChunk],
    ) -> Result<()> {
        let terms = Terms::of_stored(entry, metadata, first == entry.id, chunks);
        self.count_words(entry, first, &terms, 1);
        self.add_chunks(first, chunks.iter().map(|chunk| (&chunk.context, chunk.lines, chunk.text.as_str())), &terms)
    }

    /// `terms` are of the chunks from `first` on.
    fn count_words(&mut self, entry: &Entry, first: u32, terms: &Terms, sign: i32) {
        let counted = entry.counted_chunks.unwrap_or(u32::MAX).saturating_sub(first - entry.id);
        self.words.count(&terms.usages_in_first(counted as usize), entry.languages, sign);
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

    fn delete_chunks(&mut self, entry: &Entry, metadata: &Metadata, ids: Range<u32>) -> Result<()> {
        const DELETE_TERMS: &str =
            "INSERT INTO chunks_fts (chunks_fts, rowid, body, heading, name, labels) VALUES ('delete', ?, ?, ?, ?, ?)";
        for batch in in_batches(ids) {
            let chunks = read_chunks(&self.transaction, batch.clone())?;
            let terms = Terms::of_stored(entry, metadata, batch.start == entry.id, &chunks);
            self.count_words(entry, batch.start, &terms, -1);
            let sql = |sql| self.transaction.prepare_cached(sql);
            for (id, [body, heading, name, labels]) in batch.clone().zip(terms.rows()) {
                sql(DELETE_TERMS)?.execute((id, body, heading, name, labels))?;
            }
            sql("DELETE FROM chunks WHERE id >= ? AND id < ?")?.execute([batch.start, batch.end])?;
        }
        Ok(())
    }

    /// All but its chunks.
    fn delete_document(&mut self, entry: &Entry) -> Result<()> {
        for sql in ["DELETE FROM details WHERE id = ?", "DELETE FROM documents WHERE id = ?"] {
            self.transaction.prepare_cached(sql)?.execute([entry.id])?;
        }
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
        for entry in &outdated {
            self.delete_chunks(entry, &read_metadata(&self.transaction, entry)?, entry.chunks())?;
            self.delete_document(entry)?;
        }
        vocabulary::write(&self.transaction, std::mem::take(&mut self.words))?;
        self.change().generation += 1;
        self.transaction.execute("UPDATE edition SET generation = ?", [self.catalog.generation])?;
        announce(self.catalog.clone());
        self.transaction.commit()?;
        Ok(Some(self.catalog))
    }
}

fn in_batches(ids: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    ids.clone().step_by(CHUNKS_AT_ONCE).map(move |first| first..ids.end.min(first + CHUNKS_AT_ONCE as u32))
}
