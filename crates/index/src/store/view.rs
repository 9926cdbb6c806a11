//! The one way to read the index. Whatever it gives is of the caller's own folders.

use std::cell::OnceCell;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use foundation::access::Access;
use foundation::clock;
use foundation::paths::DocPath;
use jiff::civil::Date;
use text::dates::Period;
use text::markdown::{TaskState, Trail};

use super::budget::Budget;
use super::{ChunkSet, Entry, Index, Label, MeaningView, Snapshot, StoredChunk};
use crate::format::Metadata;

/// The documents that one caller sees, at one moment.
pub struct View<'a> {
    pub(crate) index: &'a Index,
    pub(super) snapshot: Snapshot<'a>,
    pub(super) access: &'a Access,
    /// Whether the caller sees every document.
    pub(super) is_whole: bool,
    chunks: OnceCell<ChunkSet>,
}

impl<'a> View<'a> {
    pub(super) fn new(index: &'a Index, snapshot: Snapshot<'a>, access: &'a Access) -> Self {
        Self { is_whole: snapshot.catalog.is_all_seen_by(access), index, snapshot, access, chunks: OnceCell::new() }
    }

    fn shows(&self, entry: &Entry) -> bool {
        self.is_whole || self.access.sees(&entry.path)
    }

    /// The same view for another thread; `None` when the index has changed since.
    pub fn twin(&self) -> Result<Option<Self>> {
        Ok(self.snapshot.twin()?.map(|snapshot| Self { snapshot, chunks: self.chunks.clone(), ..*self }))
    }

    pub fn access(&self) -> &'a Access {
        self.access
    }

    /// Once reads have taken this much processor time, here and in twins, they are refused.
    pub fn set_budget(&mut self, limit: Option<Duration>) {
        self.snapshot.budget = limit.map(Budget::new);
    }

    /// The document at exactly this path.
    pub fn at(&self, path: &DocPath) -> Option<&Arc<Entry>> {
        self.snapshot.catalog.get(path).filter(|entry| self.shows(entry))
    }

    /// The documents at or below `folder`, by path.
    pub fn within(&self, folder: &DocPath) -> Vec<&Arc<Entry>> {
        let parts = self.access.parts_of(folder);
        let mut entries = Vec::new();
        for part in &parts {
            entries.extend(self.snapshot.catalog.within(part).filter(|entry| self.shows(entry)));
        }
        // `a-b/` sorts before `a/`, though `a-b` comes after `a`.
        if parts.len() > 1 {
            entries.sort_by_key(|entry| &entry.path);
        }
        entries
    }

    /// By path.
    pub fn documents(&self) -> Vec<&Arc<Entry>> {
        self.within(&DocPath::default())
    }

    pub fn conversations(&self) -> Vec<&Arc<Entry>> {
        self.snapshot.catalog.conversations().filter(|entry| self.shows(entry)).collect()
    }

    pub fn labelled(&self, label: Label) -> Result<Vec<&Arc<Entry>>> {
        Ok(self.snapshot.chunks_labelled(label)?.into_iter().filter_map(|chunk| self.document_of(chunk)).collect())
    }

    pub fn document_of(&self, chunk: u32) -> Option<&Arc<Entry>> {
        self.snapshot.catalog.chunks.document_of(chunk).filter(|entry| self.shows(entry))
    }

    /// All the caller's chunks.
    pub fn chunks(&self) -> &ChunkSet {
        self.chunks.get_or_init(|| match self.is_whole {
            true => ChunkSet::all(&self.snapshot.catalog),
            false => self.chunks_of(&self.documents()),
        })
    }

    /// The chunks of those of `entries` that the caller sees.
    pub fn chunks_of(&self, entries: &[&Arc<Entry>]) -> ChunkSet {
        ChunkSet::of(&self.snapshot.catalog, entries.iter().copied().filter(|entry| self.shows(entry)))
    }

    /// Every chunk id is below it.
    pub fn id_limit(&self) -> usize {
        self.snapshot.catalog.chunks.id_limit()
    }

    /// The id of the first chunk of this one's document. It is for ranking's inner loops, on chunks that matched.
    #[inline]
    pub fn document_id(&self, chunk: u32) -> u32 {
        self.snapshot.catalog.chunks.document_id(chunk)
    }

    /// In words; also for those loops.
    #[inline]
    pub fn length(&self, chunk: u32) -> u16 {
        self.snapshot.catalog.chunks.length(chunk)
    }

    fn check(&self, chunk: u32) -> Result<()> {
        ensure!(self.document_of(chunk).is_some(), "a chunk outside the caller's view was asked for");
        Ok(())
    }

    pub fn chunk(&self, id: u32) -> Result<StoredChunk> {
        self.check(id)?;
        self.snapshot.chunk(id)
    }

    /// The trails of a document's first `most` chunks.
    pub fn headings(&self, entry: &Entry, most: u32) -> Result<Vec<Trail>> {
        self.check(entry.id)?;
        self.snapshot.headings(entry, most)
    }

    pub fn metadata(&self, entry: &Entry) -> Result<Metadata> {
        self.check(entry.id)?;
        self.snapshot.metadata(entry)
    }

    /// The Markdown of a converted document, but for a mailbox.
    pub fn converted(&self, entry: &Entry) -> Result<Option<String>> {
        self.check(entry.id)?;
        self.snapshot.converted(entry)
    }

    /// The chunk's own, when it has one.
    pub fn date(&self, chunk: u32) -> Option<Date> {
        self.snapshot.catalog.chunks.date(chunk).filter(|_| self.chunks().contains(chunk))
    }

    /// Its own date, or else the day of its file's last change.
    pub fn day(&self, chunk: u32) -> Option<Date> {
        self.date(chunk).or_else(|| Some(clock::day_of(clock::at(self.document_of(chunk)?.modified))))
    }

    /// The chunks whose own date lies in `period`.
    pub fn dated_in(&self, period: Period) -> Vec<u32> {
        self.snapshot.catalog.chunks.dated_in(period).filter(|chunk| self.chunks().contains(*chunk)).collect()
    }

    /// The chunks that spell this day out, in any way.
    pub fn spelling_out(&self, day: Date) -> Result<Vec<u32>> {
        self.chunks_labelled(Label::Spells(day))
    }

    pub fn holding_tasks(&self, state: TaskState) -> Result<Vec<u32>> {
        self.chunks_labelled(Label::HoldsTask(state))
    }

    pub(crate) fn chunks_labelled(&self, label: Label) -> Result<Vec<u32>> {
        let mut chunks = self.snapshot.chunks_labelled(label)?;
        chunks.retain(|chunk| self.chunks().contains(*chunk));
        Ok(chunks)
    }

    /// The versions of this document whose names say so, itself included.
    pub fn editions_of(&self, entry: &Entry) -> Vec<&Arc<Entry>> {
        self.snapshot.catalog.editions(entry.standing.family).filter(|other| self.shows(other)).collect()
    }

    /// Whether the caller's `folder` exists, with or without documents.
    pub fn is_folder_on_disk(&self, folder: &DocPath) -> bool {
        self.access.sees(folder) && self.index.corpus().open_folder(folder, false).is_ok()
    }

    /// What is missing of a document's text, with the cure.
    pub fn problem_of(&self, entry: &Entry) -> Option<String> {
        self.index.problem_of(entry)
    }

    pub fn is_importing(&self) -> bool {
        self.index.is_importing()
    }

    /// `None` while no model is loaded.
    pub fn meaning(&self) -> Option<MeaningView<'_>> {
        let meaning = &self.index.shared.meaning;
        meaning.embedder.is_loaded().then(|| MeaningView::new(meaning, &self.snapshot.catalog, self.chunks()))
    }

    /// Whether search by meaning is switched on, loaded or not.
    pub fn expects_meaning(&self) -> bool {
        self.index.shared.meaning.embedder.is_wanted()
    }
}
