//! What ranking and listing need of every document, in memory. Each commit makes a new catalog; none is changed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::Connection;

use super::Bits;
use crate::corpus::Stamp;
use crate::paths::DocPath;
use crate::text::{Language, Languages};

#[derive(Clone, Debug)]
pub struct Entry {
    /// Also the id of its first chunk.
    pub id: u32,
    pub chunk_count: u32,
    pub word_count: u32,
    pub path: DocPath,
    pub title: Box<str>,
    /// Seconds since 1970.
    pub modified: i64,
    pub problem: Option<Box<str>>,
    pub stamp: Stamp,
    pub(super) hash: i64,
    pub(super) has_own_title: bool,
    pub(super) tags: Box<str>,
    pub(super) languages: Languages,
}

impl Entry {
    pub fn chunks(&self) -> Range<u32> {
        self.id..self.id + self.chunk_count
    }

    /// The title that the model reads before `heading`. One that comes from the file's name is left out, so that
    /// moving a file changes no vector.
    pub(super) fn embedded_title(&self, heading: &str) -> &str {
        if self.has_own_title && !heading.starts_with(&*self.title) { &self.title } else { "" }
    }

    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.tags.lines()
    }
}

/// A chunk's length and its text's hash, as `documents.chunks` holds them.
pub(super) type ChunkRecord = [u8; 10];

/// `embedded` is all that the chunk's vector depends on: title, headings and text.
pub(super) fn chunk_record(length: usize, embedded: [&str; 3]) -> ChunkRecord {
    let mut record = [0; 10];
    record[..2].copy_from_slice(&u16::try_from(length).unwrap_or(u16::MAX).to_le_bytes());
    let hash = embedded.iter().fold(0, |hash, piece| xxhash_rust::xxh3::xxh3_64_with_seed(piece.as_bytes(), hash));
    // A chunk with no words has no meaning to embed.
    let hash = if length == 0 { 0 } else { hash };
    record[2..].copy_from_slice(&hash.to_le_bytes());
    record
}

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    pub(super) generation: i64,
    pub(super) by_path: BTreeMap<DocPath, Arc<Entry>>,
    by_id: HashMap<u32, Arc<Entry>>,
    /// By chunk id: its document's id, or 0 while the id is free. Each fact has its own array, as ranking reads them
    /// for tens of thousands of chunks.
    documents: Vec<u32>,
    /// By chunk id, in words.
    lengths: Vec<u16>,
    firsts: Bits,
    /// By `Language::index`.
    in_language: Vec<Bits>,
    /// By chunk id: the key of its vectors, or 0.
    pub(super) text_hashes: Vec<i64>,
    pub chunk_count: usize,
    pub word_count: u64,
    /// Holds every document's languages.
    pub languages: Languages,
}

impl Catalog {
    pub(super) fn load(connection: &Connection) -> rusqlite::Result<Self> {
        let generation = connection.query_row("SELECT generation FROM edition", [], |row| row.get(0))?;
        let mut catalog = Self { generation, ..Self::default() };
        let mut statement = connection.prepare(
            "SELECT id, path, stamp, hash, modified, title, tags, languages, problem, chunks, has_own_title FROM documents",
        )?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let (records, _) = row.get_ref(9)?.as_blob()?.as_chunks();
            let entry = Entry {
                id: row.get(0)?,
                chunk_count: records.len() as u32,
                word_count: 0,
                path: row.get(1)?,
                stamp: Stamp(row.get(2)?),
                hash: row.get(3)?,
                modified: row.get(4)?,
                title: row.get(5)?,
                tags: row.get(6)?,
                languages: Languages(row.get(7)?),
                problem: row.get(8)?,
                has_own_title: row.get(10)?,
            };
            catalog.insert(entry, records);
        }
        Ok(catalog)
    }

    pub fn get(&self, path: &DocPath) -> Option<&Arc<Entry>> {
        self.by_path.get(path)
    }

    #[inline]
    pub fn document_id(&self, chunk: u32) -> u32 {
        self.documents.get(chunk as usize).copied().unwrap_or_default()
    }

    /// In words.
    #[inline]
    pub fn length(&self, chunk: u32) -> u16 {
        self.lengths.get(chunk as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub fn is_first(&self, chunk: u32) -> bool {
        self.firsts.contains(chunk)
    }

    /// Whether the chunk's document is written in one of `languages`.
    #[inline]
    pub fn is_in(&self, chunk: u32, languages: Languages) -> bool {
        let holds =
            |language: Language| self.in_language.get(language.index()).is_some_and(|bits| bits.contains(chunk));
        languages.is_all() || languages.iter().any(holds)
    }

    /// One more than the highest chunk id.
    pub fn id_limit(&self) -> usize {
        self.documents.len()
    }

    pub fn document_of(&self, chunk: u32) -> Option<&Arc<Entry>> {
        self.by_id.get(&self.document_id(chunk))
    }

    /// The documents at or below `folder`, by path.
    pub fn within<'a>(&'a self, folder: &DocPath) -> impl Iterator<Item = &'a Arc<Entry>> + use<'a> {
        // Accents have two encodings, so only the plain start of the path narrows the range.
        let mut plain = folder.clone();
        while !plain.as_str().is_ascii() {
            plain = plain.parent();
        }
        let (exact, folder) = (plain == *folder, folder.clone());
        let found =
            self.by_path.get(&plain).into_iter().chain(self.by_path.range(plain.descendants()).map(|(_, entry)| entry));
        found.filter(move |entry| exact || entry.path.is_within(&folder))
    }

    pub(super) fn insert(&mut self, mut entry: Entry, records: &[ChunkRecord]) {
        let end = (entry.chunks().end as usize).max(self.documents.len());
        self.documents.resize(end, 0);
        self.lengths.resize(end, 0);
        self.firsts.insert(entry.id);
        self.text_hashes.resize(end, 0);
        for (id, [low, high, hash @ ..]) in entry.chunks().zip(records) {
            let length = u16::from_le_bytes([*low, *high]);
            (self.documents[id as usize], self.lengths[id as usize]) = (entry.id, length);
            self.text_hashes[id as usize] = i64::from_le_bytes(*hash);
            entry.word_count += u32::from(length);
        }
        for language in entry.languages.iter() {
            self.in_language.resize(self.in_language.len().max(language.index() + 1), Bits::default());
            self.in_language[language.index()].insert_all(entry.chunks());
        }
        self.word_count += u64::from(entry.word_count);
        self.chunk_count += records.len();
        self.languages.0 |= entry.languages.0;
        self.update(entry);
    }

    pub(super) fn update(&mut self, entry: Entry) {
        let entry = Arc::new(entry);
        self.by_id.insert(entry.id, entry.clone());
        self.by_path.insert(entry.path.clone(), entry);
    }

    /// Frees the ids of a document that `by_path` no longer holds.
    pub(super) fn release(&mut self, entry: &Entry) {
        self.by_id.remove(&entry.id);
        self.firsts.remove(entry.id);
        for id in entry.chunks() {
            (self.documents[id as usize], self.text_hashes[id as usize]) = (0, 0);
            self.in_language.iter_mut().for_each(|bits| bits.remove(id));
        }
        self.word_count -= u64::from(entry.word_count);
        self.chunk_count -= entry.chunk_count as usize;
    }

    /// The first run of `count` free ids from `from` on. Ids are reused, so that months of edits grow nothing.
    pub(super) fn free_run(&self, from: u32, count: usize) -> u32 {
        let mut start = from.max(1) as usize;
        while let Some(taken) = self.documents.iter().skip(start).take(count).rposition(|document| *document != 0) {
            start += taken + 1;
        }
        start as u32
    }
}
