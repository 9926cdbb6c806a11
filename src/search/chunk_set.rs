//! Sets of chunks, and the best few of one.

use super::{PASSAGES_PER_DOCUMENT, Scored, best_first};
use crate::index::{Catalog, Entry};

#[derive(Clone)]
pub struct Bits(Vec<u64>);

impl Bits {
    pub fn new(limit: usize) -> Self {
        Self(vec![0; limit.div_ceil(64)])
    }

    pub fn insert(&mut self, chunk: u32) {
        self.0[chunk as usize / 64] |= 1 << (chunk % 64);
    }

    pub fn contains(&self, chunk: u32) -> bool {
        self.0.get(chunk as usize / 64).is_some_and(|word| word >> (chunk % 64) & 1 == 1)
    }

    pub fn count(&self) -> usize {
        self.0.iter().filter(|word| **word != 0).map(|word| word.count_ones() as usize).sum()
    }
}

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
    pub fn all(catalog: &Catalog) -> Self {
        Self { bits: None, count: catalog.chunk_count, word_count: catalog.word_count }
    }

    pub fn of(catalog: &Catalog, chunks: impl Iterator<Item = u32>) -> Self {
        let (mut bits, mut word_count) = (Bits::new(catalog.id_limit()), 0);
        for chunk in chunks {
            bits.insert(chunk);
            word_count += u64::from(catalog.slot(chunk).length);
        }
        Self { count: bits.count(), bits: Some(bits), word_count }
    }

    pub fn is_all(&self) -> bool {
        self.bits.is_none()
    }

    pub fn contains(&self, chunk: u32) -> bool {
        self.bits.as_ref().is_none_or(|bits| bits.contains(chunk))
    }

    pub fn keep_only(&mut self, catalog: &Catalog, chunks: &[u32]) {
        self.bits = Self::of(catalog, chunks.iter().copied().filter(|chunk| self.contains(*chunk))).bits;
    }

    pub fn remove(&mut self, catalog: &Catalog, entry: &Entry) {
        let bits = self.bits.get_or_insert_with(|| Bits(vec![u64::MAX; catalog.id_limit().div_ceil(64)]));
        entry.chunks().for_each(|chunk| bits.0[chunk as usize / 64] &= !(1 << (chunk % 64)));
    }

    /// The `count` members with the highest `scores` (by chunk id) above `floor`, with only a few from one document.
    pub fn best(&self, catalog: &Catalog, scores: &[f32], mut floor: f32, count: usize) -> Vec<Scored> {
        const BLOCK: usize = 32;
        let cut = |kept: &mut Vec<Scored>, start: usize, count: usize| {
            if kept.len() - start > count {
                kept[start..].select_nth_unstable_by(count - 1, best_first);
                kept.truncate(start + count);
            }
        };
        let (mut kept, mut document, mut start) = (Vec::new(), 0, 0);
        for (first, block) in (0..).step_by(BLOCK).zip(scores.chunks(BLOCK)) {
            // Without a branch, so that whole blocks are compared at once.
            if !block.iter().fold(false, |any, score| any | (*score > floor)) {
                continue;
            }
            for (chunk, &score) in (first..).zip(block) {
                if score > floor && self.contains(chunk) {
                    let owner = catalog.slot(chunk).document;
                    if owner != document {
                        cut(&mut kept, start, PASSAGES_PER_DOCUMENT);
                        if kept.len() / 2 > count {
                            cut(&mut kept, 0, count);
                            floor = kept[count - 1].score;
                        }
                        (document, start) = (owner, kept.len());
                    }
                    kept.push(Scored { chunk, score });
                }
            }
        }
        cut(&mut kept, start, PASSAGES_PER_DOCUMENT);
        cut(&mut kept, 0, count);
        kept
    }
}
