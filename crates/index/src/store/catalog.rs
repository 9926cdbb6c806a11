//! What ranking and listing need of every document, in memory. Each commit makes a new catalog, which shares all that
//! did not change with the one before.

use std::ops::Bound;
use std::ops::Range;
use std::sync::Arc;

use foundation::access::Access;
use foundation::conversations::Keeper;
use foundation::paths::DocPath;
use immutable_chunkmap::map::MapS;
use jiff::civil::Date;
use rusqlite::Connection;
use text::Languages;
use text::markdown::Trail;

use super::chunk_table::{ChunkRecord, ChunkTable, chunk_record, ids_to_reserve, word_count};
use crate::corpus::{FileId, Stamp};
use crate::format::Standing;

/// Each database counts from a random multiple of this.
pub(super) const GENERATIONS_PER_DATABASE: i64 = 1 << 30;

#[derive(Clone, Debug, Default, PartialEq)]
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
    pub standing: Standing,
    pub(super) file: FileId,
    /// The `content_hash` of its file.
    pub hash: i64,
    pub(super) has_own_title: bool,
    pub(super) tags: Box<str>,
    pub(super) languages: Languages,
    /// How many of its chunks, from the first, count in the vocabulary; `None` for all.
    pub(super) counted_chunks: Option<u32>,
}

impl Entry {
    pub fn chunks(&self) -> Range<u32> {
        self.id..self.id + self.chunk_count
    }

    /// Those of its chunks, and those that it may grow into.
    pub(super) fn reserved_ids(&self) -> Range<u32> {
        self.id..self.id + ids_to_reserve(self.chunk_count)
    }

    /// Of one of its chunks, which has `length` words.
    pub(super) fn record_of(&self, trail: &Trail, text: &str, length: usize, date: Option<Date>) -> ChunkRecord {
        chunk_record(length, date, [self.embedded_title(trail), trail.as_str(), text])
    }

    /// The title that the model reads before `heading`. One that comes from the file's name is left out, so that
    /// moving a file changes no vector.
    pub(super) fn embedded_title(&self, heading: &Trail) -> &str {
        if self.has_own_title && !heading.as_str().starts_with(&*self.title) { &self.title } else { "" }
    }

    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.tags.lines()
    }
}

#[derive(Clone, Default)]
pub struct Catalog {
    pub(super) generation: i64,
    by_path: MapS<DocPath, Arc<Entry>>,
    /// The documents that have a problem.
    troubled: MapS<DocPath, Arc<Entry>>,
    /// The documents whose name says which version they are, by family.
    editions: MapS<(i64, DocPath), Arc<Entry>>,
    conversations: MapS<(Keeper, DocPath), Arc<Entry>>,
    pub chunks: ChunkTable,
    pub chunk_count: usize,
    pub word_count: u64,
    /// Holds every document's languages.
    pub languages: Languages,
}

impl Catalog {
    pub(super) fn load(connection: &Connection) -> anyhow::Result<Self> {
        let generation = connection.query_row("SELECT generation FROM edition", [], |row| row.get(0))?;
        let mut catalog = Self { generation, ..Self::default() };
        let mut statement = connection.prepare(
            "SELECT id, path, stamp, hash, modified, title, tags, languages, problem, chunks, has_own_title, file, standing,
                    counted_chunks FROM documents",
        )?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let (records, _) = row.get_ref(9)?.as_blob().map_err(rusqlite::Error::from)?.as_chunks();
            let entry = Entry {
                id: row.get(0)?,
                chunk_count: records.len() as u32,
                word_count: word_count(records),
                path: row.get(1)?,
                stamp: Stamp(row.get(2)?),
                hash: row.get(3)?,
                modified: row.get(4)?,
                title: row.get(5)?,
                tags: row.get(6)?,
                languages: Languages(row.get(7)?),
                counted_chunks: row.get(13)?,
                problem: row.get(8)?,
                has_own_title: row.get(10)?,
                file: FileId(row.get(11)?),
                standing: serde_json::from_str(row.get_ref(12)?.as_str().map_err(rusqlite::Error::from)?)?,
            };
            catalog.insert(entry, records);
        }
        Ok(catalog)
    }

    /// Whether nothing was committed since the database was created.
    pub(super) fn is_new(&self) -> bool {
        self.generation % GENERATIONS_PER_DATABASE == 0
    }

    pub fn get(&self, path: &DocPath) -> Option<&Arc<Entry>> {
        self.by_path.get(path)
    }

    /// Everyone's, person by person.
    pub(super) fn conversations(&self) -> impl DoubleEndedIterator<Item = &Arc<Entry>> {
        (&self.conversations).into_iter().map(|(_, entry)| entry)
    }

    pub(super) fn is_all_seen_by(&self, access: &Access) -> bool {
        let ends = [self.conversations().next(), self.conversations().next_back()];
        access.folders().is_none() && ends.into_iter().flatten().all(|entry| access.sees(&entry.path))
    }

    /// How many documents and chunks the caller sees.
    pub(super) fn counts(&self, access: &Access) -> (usize, usize) {
        if self.is_all_seen_by(access) {
            return (self.by_path.len(), self.chunk_count);
        }
        let folders = access.parts_of(&DocPath::default());
        let entries = folders.iter().flat_map(|folder| self.within(folder)).filter(|entry| access.sees(&entry.path));
        entries.fold((0, 0), |(documents, chunks), entry| (documents + 1, chunks + entry.chunk_count as usize))
    }

    /// The documents that have a problem.
    pub(super) fn troubled(&self) -> impl Iterator<Item = &Arc<Entry>> {
        (&self.troubled).into_iter().map(|(_, entry)| entry)
    }

    pub(super) fn editions(&self, family: i64) -> impl Iterator<Item = &Arc<Entry>> {
        let from_family = self.editions.range((family, DocPath::default())..);
        from_family.take_while(move |((own, _), _)| *own == family).map(|(_, entry)| entry)
    }

    /// The documents at or below `folder`, by path.
    pub fn within<'a>(&'a self, folder: &DocPath) -> impl Iterator<Item = &'a Arc<Entry>> + use<'a> {
        // Accents have two encodings, so only the plain start of the path narrows the range.
        let mut plain = folder.clone();
        while !plain.as_str().is_ascii() {
            plain = plain.parent();
        }
        let (exact, folder) = (plain == *folder, folder.clone());
        self.exactly_within(&plain).filter(move |entry| exact || entry.path.is_within(&folder))
    }

    /// As `within`, for a folder that is spelt byte for byte as it is on the disk.
    pub(super) fn exactly_within<'a>(&'a self, folder: &DocPath) -> impl Iterator<Item = &'a Arc<Entry>> + use<'a> {
        self.by_path.get(folder).into_iter().chain(self.by_path.range(folder.descendants()).map(|(_, entry)| entry))
    }

    /// The documents directly in `folder`, and the folders in it that hold some. It skips what lies deeper.
    pub(super) fn children(&self, folder: &DocPath) -> Vec<DocPath> {
        let (depth, (mut start, end)) = (folder.components().count(), folder.descendants());
        let mut children = Vec::new();
        while let Some((path, _)) = self.by_path.range((start, end.clone())).next() {
            let child = folder.child(path.components().nth(depth).unwrap_or_default());
            start = match child.descendants().1 {
                Bound::Excluded(past) if child != *path => Bound::Included(past),
                _ => Bound::Excluded(path.clone()),
            };
            children.push(child);
        }
        children
    }

    pub(super) fn insert(&mut self, entry: Entry, records: &[ChunkRecord]) {
        self.chunks.insert(&entry, records);
        self.word_count += u64::from(entry.word_count);
        self.chunk_count += records.len();
        self.languages.add_all(entry.languages);
        self.update(entry);
    }

    pub(super) fn update(&mut self, entry: Entry) {
        let entry = Arc::new(entry);
        if entry.problem.is_some() {
            self.troubled.insert_cow(entry.path.clone(), entry.clone());
        }
        if entry.standing.edition.is_some() {
            self.editions.insert_cow((entry.standing.family, entry.path.clone()), entry.clone());
        }
        if let Some(keeper) = Keeper::of(&entry.path) {
            self.conversations.insert_cow((keeper, entry.path.clone()), entry.clone());
        }
        self.chunks.set_document(entry.clone());
        self.by_path.insert_cow(entry.path.clone(), entry);
    }

    /// Takes a document off the list. Its ids stay taken until `release`.
    pub(super) fn unlist(&mut self, path: &DocPath) -> Option<Arc<Entry>> {
        self.troubled.remove_cow(path);
        let entry = self.by_path.remove_cow(path)?;
        self.editions.remove_cow(&(entry.standing.family, path.clone()));
        if let Some(keeper) = Keeper::of(path) {
            self.conversations.remove_cow(&(keeper, path.clone()));
        }
        Some(entry)
    }

    pub(super) fn release(&mut self, entry: &Entry) {
        self.chunks.remove(entry);
        self.word_count -= u64::from(entry.word_count);
        self.chunk_count -= entry.chunk_count as usize;
    }
}
