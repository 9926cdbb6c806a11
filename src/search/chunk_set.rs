//! Sets of chunks, and the best few of one.

use anyhow::Result;

use super::bits::Bits;
use super::{PASSAGES_PER_DOCUMENT, Scored, best_first};
use crate::accounts::Access;
use crate::documents::Filter;
use crate::index::{Catalog, Entry, Snapshot};

/// How many times slower vectors are read here and there than in a row.
const SCATTERED_COST: usize = 8;

/// Word statistics are taken within such a set, so that a ranking tells nothing of the documents outside it.
#[derive(Clone)]
pub struct ChunkSet {
    /// `None` holds every chunk.
    bits: Option<Bits>,
    /// Of the set as it was made: narrowing leaves these two as they are.
    pub count: usize,
    pub word_count: u64,
}

impl ChunkSet {
    /// The caller's chunks that pass `filter`.
    pub fn passing(snapshot: &Snapshot, access: &Access, filter: &Filter) -> Result<Self> {
        let catalog = &snapshot.catalog;
        if filter.is_empty() && access.folders().is_none() {
            return Ok(Self { bits: None, count: catalog.chunk_count, word_count: catalog.word_count });
        }
        let (mut bits, mut count, mut word_count) = (Bits::empty(catalog.chunks.id_limit()), 0, 0);
        for entry in filter.documents(snapshot, access)? {
            bits.insert_all(entry.chunks());
            (count, word_count) = (count + entry.chunk_count as usize, word_count + u64::from(entry.word_count));
        }
        Ok(Self { bits: Some(bits), count, word_count })
    }

    pub fn is_all(&self) -> bool {
        self.bits.is_none()
    }

    #[inline]
    pub fn contains(&self, chunk: u32) -> bool {
        self.bits.as_ref().is_none_or(|bits| bits.contains(chunk))
    }

    /// Its members, if they are so few that looking each one's vectors up is quicker than going through all of them.
    pub fn few(&self, catalog: &Catalog) -> Option<Vec<u32>> {
        self.bits
            .as_ref()
            .filter(|bits| bits.count() * SCATTERED_COST < catalog.chunk_count)
            .map(|bits| bits.iter().collect())
    }

    pub fn keep_only(&mut self, catalog: &Catalog, chunks: &[u32]) {
        let mut bits = Bits::empty(catalog.chunks.id_limit());
        chunks.iter().filter(|chunk| self.contains(**chunk)).for_each(|chunk| bits.insert(*chunk));
        self.bits = Some(bits);
    }

    pub fn remove(&mut self, catalog: &Catalog, entry: &Entry) {
        let bits = self.bits.get_or_insert_with(|| Bits::full(catalog.chunks.id_limit()));
        entry.chunks().for_each(|chunk| bits.remove(chunk));
    }

    /// The `count` members with the highest `scores` (by chunk id) above `floor`, with only a few from one document.
    pub fn best(&self, catalog: &Catalog, scores: &[f32], mut floor: f32, count: usize) -> Vec<Scored> {
        let cut = |kept: &mut Vec<Scored>, start: usize, count: usize| {
            if kept.len() - start > count {
                kept[start..].select_nth_unstable_by(count - 1, best_first(catalog));
                kept.truncate(start + count);
            }
        };
        let (mut kept, mut document, mut start) = (Vec::new(), 0, 0);
        for_each_above(scores, floor, |chunk, score| {
            if self.contains(chunk) {
                let owner = catalog.chunks.document_id(chunk);
                if owner != document {
                    cut(&mut kept, start, PASSAGES_PER_DOCUMENT);
                    if kept.len() / 2 > count {
                        cut(&mut kept, 0, count);
                        // One that ties with the last may still come before it.
                        floor = kept[count - 1].score.next_down();
                    }
                    (document, start) = (owner, kept.len());
                }
                kept.push(Scored { chunk, score });
            }
            floor
        });
        cut(&mut kept, start, PASSAGES_PER_DOCUMENT);
        cut(&mut kept, 0, count);
        kept
    }
}

/// Visits the chunks whose score is above `floor`, in order. `visit` returns the floor from there on.
pub fn for_each_above(scores: &[f32], mut floor: f32, mut visit: impl FnMut(u32, f32) -> f32) {
    const BLOCK: usize = 16;
    // Ids come in whole pages, so no score is left over.
    for (first, block) in (0..).step_by(BLOCK).zip(scores.as_chunks::<BLOCK>().0) {
        // Without a branch, so that the whole block is compared at once.
        let mut above = block.iter().enumerate().fold(0u16, |bits, (at, score)| bits | u16::from(*score > floor) << at);
        while above != 0 {
            let at = above.trailing_zeros();
            floor = visit(first + at, block[at as usize]);
            above &= above - 1;
        }
    }
}
