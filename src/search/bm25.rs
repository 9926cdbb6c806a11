//! How much one clause is worth in one chunk.

use super::chunk_set::ChunkSet;
use super::postings::Tally;
use crate::text::query::Query;

const K1: f32 = 1.5;
/// Of two or three key words all are wanted, so repeating one makes up for little.
const KEY_WORDS_K1: f32 = 0.6;
const B: f32 = 0.75;
/// As so many occurrences in the body.
const IN_HEADING: f32 = 1.0;
const IN_NAME: f32 = 1.5;
/// By `Nearness`: what a form loses for not being the one that was typed, in a query of one word.
const LOSSES: [f32; 4] = [0.7, 0.65, 0.55, 0.0];

pub struct Bm25 {
    chunk_count: f32,
    per_word: f32,
    k1: f32,
    discounts: [f32; 4],
}

impl Bm25 {
    pub fn new(query: &Query, within: &ChunkSet) -> Self {
        // Key words mean those very forms; in a sentence, the inflection is grammar.
        let (k1, least) = if query.is_key_words() && query.breadth > 1 { (KEY_WORDS_K1, 0.7) } else { (K1, 0.0) };
        let strictness = (0.2 + 0.8 / (query.breadth * query.breadth) as f32).max(least);
        Self {
            chunk_count: within.count as f32,
            k1,
            per_word: B / (within.word_count as f32 / within.count as f32).max(1.0),
            discounts: LOSSES.map(|loss| 1.0 - loss * strictness),
        }
    }

    pub fn rarity(&self, holding: usize) -> f32 {
        let holding = (holding as f32).clamp(1.0, self.chunk_count.max(1.0));
        (1.0 + (self.chunk_count - holding + 0.5) / (holding + 0.5)).ln()
    }

    /// The saturating frequency: 1 for one exact occurrence in a chunk of ordinary length.
    #[inline]
    pub fn strength(&self, tally: Tally, length: u16) -> f32 {
        let frequency = f32::from(tally.in_body) * 0.5 / (1.0 - B + self.per_word * f32::from(length))
            + f32::from(tally.in_heading) * IN_HEADING
            + f32::from(tally.in_name) * IN_NAME;
        let discount = tally.nearest.map_or(0.0, |nearest| self.discounts[nearest as usize]);
        discount * frequency * (self.k1 + 1.0) / (frequency + self.k1)
    }
}
