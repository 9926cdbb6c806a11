//! One transaction on `knowledge.db`, and the catalog that will match it.

use std::sync::Arc;

use anyhow::Result;
use foundation::paths::DocPath;
use rusqlite::{Connection, OptionalExtension, Transaction};
use text::markdown::Context;

use super::catalog::{Catalog, Entry};
use super::database::Inconsistent;
use super::departures::Turnover;
use super::reading::Parsed;
use super::snapshot::read_context;
use super::terms::Terms;
use super::vocabulary::{self, Changes};
use crate::corpus::{FileId, Stamp};
use crate::format::Format;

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
        let Parsed { entry, document, metadata_json, terms, records } = parsed;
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
        let converted = (Format::of(&entry.path) == Some(Format::Converted)).then_some(&document.text);
        sql("INSERT INTO details VALUES (?, ?, ?)")?.execute((entry.id, metadata_json, converted))?;
        let mut add_chunk = sql("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)")?;
        let mut add_terms = sql("INSERT INTO chunks_fts (rowid, body, heading, name, labels) VALUES (?, ?, ?, ?, ?)")?;
        for ((id, chunk), [body, heading, name, labels]) in entry.chunks().zip(&document.chunks).zip(terms.rows()) {
            add_chunk.execute((
                id,
                serde_json::to_string(&chunk.context)?,
                chunk.lines[0],
                chunk.lines[1],
                &document.text[chunk.place.clone()],
            ))?;
            add_terms.execute((id, body, heading, name, labels))?;
        }
        drop((add_chunk, add_terms));
        self.change().insert(entry, records);
        Ok(())
    }

    fn delete(&mut self, entry: &Entry) -> Result<()> {
        let sql = |sql| self.transaction.prepare_cached(sql);
        let ids = (entry.id, entry.chunks().end);
        let metadata: String = sql("SELECT metadata FROM details WHERE id = ?")?
            .query_row([entry.id], |row| row.get(0))
            .optional()?
            .ok_or(Inconsistent)?;
        let chunks: Vec<(Context, String)> =
            sql("SELECT context, text FROM chunks WHERE id >= ? AND id < ? ORDER BY id")?
                .query_and_then(ids, |row| Ok((read_context(row, 0)?, row.get(1)?)))?
                .collect::<Result<_>>()?;
        let texts = chunks.iter().map(|(context, text)| (context, text.as_str()));
        let terms = Terms::new(&entry.path, &entry.title, &entry.tags, &serde_json::from_str(&metadata)?, texts);
        for (id, [body, heading, name, labels]) in entry.chunks().zip(terms.rows()) {
            sql("INSERT INTO chunks_fts (chunks_fts, rowid, body, heading, name, labels) VALUES ('delete', ?, ?, ?, ?, ?)")?
                .execute((id, body, heading, name, labels))?;
        }
        sql("DELETE FROM chunks WHERE id >= ? AND id < ?")?.execute(ids)?;
        sql("DELETE FROM details WHERE id = ?")?.execute([entry.id])?;
        sql("DELETE FROM documents WHERE id = ?")?.execute([entry.id])?;
        self.words.count(&terms.distinct(), entry.languages, -1);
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
