//! A set of one caller's chunks.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::{Catalog, Entry};

/// Only a `View` makes one, and it can only be narrowed. Word statistics are taken within such a set, so that a
/// ranking tells nothing of the documents outside it.
#[derive(Clone)]
pub struct ChunkSet {
    /// `None` holds every chunk.
    members: Option<FixedBitSet>,
    id_limit: usize,
    /// Of the set as it was made: narrowing leaves these two as they are.
    pub count: usize,
    pub word_count: u64,
}

fn ids(entry: &Entry) -> std::ops::Range<usize> {
    entry.chunks().start as usize..entry.chunks().end as usize
}

impl ChunkSet {
    pub(super) fn all(catalog: &Catalog) -> Self {
        let id_limit = catalog.chunks.id_limit();
        Self { members: None, id_limit, count: catalog.chunk_count, word_count: catalog.word_count }
    }

    pub(super) fn of<'a>(catalog: &Catalog, entries: impl Iterator<Item = &'a Arc<Entry>>) -> Self {
        let id_limit = catalog.chunks.id_limit();
        let (mut members, mut count, mut word_count) = (FixedBitSet::with_capacity(id_limit), 0, 0);
        for entry in entries {
            members.insert_range(ids(entry));
            count += entry.chunk_count as usize;
            word_count += u64::from(entry.word_count);
        }
        Self { members: Some(members), id_limit, count, word_count }
    }

    /// Whether it is the whole index.
    pub fn is_all(&self) -> bool {
        self.members.is_none()
    }

    #[inline]
    pub fn contains(&self, chunk: u32) -> bool {
        self.members.as_ref().is_none_or(|members| members.contains(chunk as usize))
    }

    /// As it is now.
    pub fn size(&self) -> usize {
        self.members.as_ref().map_or(self.count, |members| members.count_ones(..))
    }

    /// Its members, if they are fewer than `most`.
    pub(super) fn few(&self, most: usize) -> Option<impl Iterator<Item = u32>> {
        let members = self.members.as_ref().filter(|members| members.count_ones(..) < most)?;
        Some(members.ones().map(|chunk| chunk as u32))
    }

    /// Those of `chunks` that are in it, with its statistics.
    pub fn only(&self, chunks: impl IntoIterator<Item = u32>) -> Self {
        let mut kept = FixedBitSet::with_capacity(self.id_limit);
        kept.extend(chunks.into_iter().filter(|chunk| self.contains(*chunk)).map(|chunk| chunk as usize));
        Self { members: Some(kept), ..*self }
    }

    /// Takes out the chunks of `entries`, and gives them as a set of their own. Each part has its own statistics.
    pub fn split_off(&mut self, entries: &[&Arc<Entry>]) -> Self {
        let mut part = Self { count: 0, word_count: 0, ..self.only(entries.iter().flat_map(|entry| entry.chunks())) };
        for entry in entries {
            if entry.chunks().any(|chunk| part.contains(chunk)) {
                part.count += entry.chunk_count as usize;
                part.word_count += u64::from(entry.word_count);
                self.remove(entry);
            }
        }
        self.count -= part.count;
        self.word_count -= part.word_count;
        part
    }

    pub fn remove(&mut self, entry: &Entry) {
        let everything = || FixedBitSet::with_capacity_and_blocks(self.id_limit, std::iter::repeat(usize::MAX));
        self.members.get_or_insert_with(everything).remove_range(ids(entry));
    }
}
