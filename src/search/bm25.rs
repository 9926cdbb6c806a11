//! How much one clause is worth in one chunk.

use super::chunk_set::ChunkSet;
use super::forms::Nearness;
use crate::index::Place;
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

/// What one chunk holds of one clause.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// In the body: a part of a longer name counts one, a word two.
    halves: u8,
    /// A bit for each column that holds it, and above those a bit for each `Nearness`.
    marks: u8,
}

impl Tally {
    const COLUMNS: u8 = 0b1111;

    #[inline]
    pub fn count(&mut self, place: Place, nearness: Nearness) {
        let halves = if nearness == Nearness::Part { 1 } else { 2 };
        self.halves = self.halves.saturating_add(halves * u8::from(place.column == Place::BODY));
        self.marks |= 1 << place.column | 16 << nearness as u8;
    }

    pub fn take_name_from(&mut self, first_chunk: Self) {
        self.marks |= 1 << Place::NAME | first_chunk.marks & !Self::COLUMNS;
    }

    pub fn is_empty(self) -> bool {
        self.marks == 0
    }

    pub fn is_in_name(self) -> bool {
        self.marks & 1 << Place::NAME != 0
    }

    pub fn in_body(self) -> u32 {
        u32::from(self.halves).div_ceil(2)
    }
}

pub struct Bm25 {
    chunk_count: f32,
    per_word: f32,
    k1: f32,
    /// By a tally's columns: as so many occurrences in the body.
    bonuses: [f32; 16],
    /// By its nearnesses, of which the highest counts.
    discounts: [f32; 16],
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
            bonuses: std::array::from_fn(|columns| {
                let holds = |column: u8| (columns >> column & 1) as f32;
                holds(Place::HEADING) * IN_HEADING + holds(Place::NAME) * IN_NAME
            }),
            discounts: std::array::from_fn(|nearnesses| {
                nearnesses.checked_ilog2().map_or(0.0, |nearest| 1.0 - LOSSES[nearest as usize] * strictness)
            }),
        }
    }

    pub fn rarity(&self, holding: usize) -> f32 {
        let holding = (holding as f32).clamp(1.0, self.chunk_count.max(1.0));
        (1.0 + (self.chunk_count - holding + 0.5) / (holding + 0.5)).ln()
    }

    /// The saturating frequency: 1 for one exact occurrence in a chunk of ordinary length.
    #[inline]
    pub fn strength(&self, tally: Tally, length: u16) -> f32 {
        let relative_length = 1.0 - B + self.per_word * f32::from(length);
        let bonus = self.bonuses[usize::from(tally.marks & Tally::COLUMNS)];
        // Times the relative length, which spares a division.
        let frequency = f32::from(tally.halves) * 0.5 + bonus * relative_length;
        let discount = self.discounts[usize::from(tally.marks >> 4)];
        discount * frequency * (self.k1 + 1.0) / (frequency + self.k1 * relative_length)
    }
}
