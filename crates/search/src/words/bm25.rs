//! How much one clause is worth in one chunk.

use index::{ChunkSet, Column, Variant};
use text::query::Query;

use crate::tuning::bm25::*;

/// What one chunk holds of one clause.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// A part of a longer name counts one, a word two.
    halves_in_body: u8,
    is_in_heading: bool,
    pub is_in_name: bool,
    /// `None` while the chunk holds no form.
    closest: Option<Variant>,
}

impl Tally {
    #[inline]
    pub fn count(&mut self, column: Column, variant: Variant) {
        let halves = if variant == Variant::Part { 1 } else { 2 };
        self.halves_in_body = self.halves_in_body.saturating_add(if column == Column::Body { halves } else { 0 });
        self.is_in_heading |= column == Column::Heading;
        self.is_in_name |= column == Column::Name;
        self.closest = self.closest.max(Some(variant));
    }

    pub fn take_name_from(&mut self, first_chunk: Self) {
        self.is_in_name = true;
        self.closest = self.closest.max(first_chunk.closest);
    }

    pub fn is_empty(self) -> bool {
        self.closest.is_none()
    }

    pub fn in_body(self) -> u32 {
        u32::from(self.halves_in_body).div_ceil(2)
    }
}

pub struct Bm25 {
    chunk_count: f32,
    /// What each word adds to a chunk's relative length.
    per_word: f32,
    k1: f32,
    /// From 0 to 1: how much it matters that a word has the form that was typed.
    strictness: f32,
}

impl Bm25 {
    pub fn new(query: &Query, within: &ChunkSet) -> Self {
        let by_breadth = SENTENCE_STRICTNESS + (1.0 - SENTENCE_STRICTNESS) / (query.breadth * query.breadth) as f32;
        let (k1, strictness) = if query.is_key_words() && query.breadth > 1 {
            (KEY_WORDS_K1, by_breadth.max(KEY_WORDS_STRICTNESS))
        } else {
            (K1, by_breadth)
        };
        let mean_length = (within.word_count as f32 / within.count as f32).max(1.0);
        Self { chunk_count: within.count as f32, per_word: B / mean_length, k1, strictness }
    }

    /// The inverse document frequency of a clause that so many chunks hold.
    pub fn idf(&self, holding: usize) -> f32 {
        let holding = (holding as f32).clamp(1.0, self.chunk_count.max(1.0));
        (1.0 + (self.chunk_count - holding + 0.5) / (holding + 0.5)).ln()
    }

    /// The saturating frequency: 1 for one exact occurrence in a chunk of ordinary length.
    #[inline]
    pub fn strength(&self, tally: Tally, length: u16) -> f32 {
        let loss = match tally.closest {
            Some(Variant::Part) => PART_LOSS,
            Some(Variant::Stem) => STEM_LOSS,
            Some(Variant::OtherAccents) => ACCENTS_LOSS,
            Some(Variant::Exact) | None => 0.0,
        };
        let relative_length = 1.0 - B + self.per_word * f32::from(length);
        let bonus = f32::from(tally.is_in_heading) * IN_HEADING + f32::from(tally.is_in_name) * IN_NAME;
        // Times the relative length, which spares a division.
        let frequency = f32::from(tally.halves_in_body) * 0.5 + bonus * relative_length;
        (1.0 - loss * self.strictness) * frequency * (self.k1 + 1.0) / (frequency + self.k1 * relative_length)
    }
}
