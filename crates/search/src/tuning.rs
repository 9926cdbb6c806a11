//! Every constant of the ranking. `cargo bench --bench quality` shows what a change to one does.

use std::time::Duration;

/// Of processor time, for reading the index. It leaves room for the read that is under way, and for the models.
pub const BUDGET: Duration = Duration::from_millis(250);

pub mod retrieve {
    /// Words and meaning each put forward so many chunks, and more for each result that is asked for.
    pub const SHORTLIST: usize = 40;
    /// And so many within a name's scope, or within the time that was asked about.
    pub const NARROWED_SHORTLIST: usize = 20;
    pub const CHUNKS_PER_DOCUMENT: usize = 3;
    /// A chunk that shares no word with the query must reach this affinity.
    pub const RELATED: f32 = 0.387;
}

pub mod bm25 {
    pub const K1: f32 = 1.5;
    /// Of two or three key words all are wanted, so repeating one makes up for little.
    pub const KEY_WORDS_K1: f32 = 0.6;
    pub const B: f32 = 0.75;
    /// As so many occurrences in the body.
    pub const IN_HEADING: f32 = 1.0;
    pub const IN_NAME: f32 = 1.5;
    /// What a form loses for not being the one that was typed, in a query of one word.
    pub const PART_LOSS: f32 = 0.7;
    pub const STEM_LOSS: f32 = 0.65;
    pub const ACCENTS_LOSS: f32 = 0.55;
    /// The share of those losses that is left in a long sentence, where inflection is grammar, and among key words.
    pub const SENTENCE_STRICTNESS: f32 = 0.2;
    pub const KEY_WORDS_STRICTNESS: f32 = 0.7;
    /// A corrected word may not be the one that was meant.
    pub const CORRECTED_WEIGHT: f32 = 0.6;
}

/// Names with their punctuation, such as `v2.4.1`.
pub mod literal {
    /// A query of at most so many things is about the name itself.
    pub const MOST_BREADTH: usize = 2;
    /// Times the worth of its words, for a chunk that holds it: in such a query, and in a sentence.
    pub const LIFT: f32 = 3.0;
    pub const LIFT_IN_SENTENCE: f32 = 0.3;
    /// The same for its words in a row with other punctuation.
    pub const LOOSE_LIFT: f32 = 0.5;
    /// How many chunks are read to see whether they hold it.
    pub const MOST_CHECKED: usize = 3000;
    /// How many of the best are read to see whether they hold an excluded word as a command's option.
    pub const OPTIONS_CHECKED: usize = 50;
}

pub mod proximity {
    /// Of the lesser word's worth, for a pair that stands as it was typed.
    pub const WEIGHT: f32 = 0.5;
    /// Of that, for neighbours in another order; it falls with the square root of their distance.
    pub const OUT_OF_PLACE: f32 = 0.7;
    /// In words.
    pub const FARTHEST: i32 = 20;
    /// A sentence is seldom remembered with all its stop words.
    pub const WORDS_LEFT_OUT: i32 = 2;
    pub const SHORTEST_QUOTATION: usize = 3;
    /// It is judged on a clause's first occurrences in a chunk.
    pub const POSITIONS_KEPT: u32 = 32;
}

pub mod pruning {
    /// For a clause with fewer matches, a second round costs more than it saves.
    pub const FEWEST_MATCHES: u32 = 4000;
    /// The common clauses make up at most this much of what the query is worth.
    pub const COMMON_SHARE: f32 = 0.4;
    /// A chunk stays in contention if it could catch up by holding every common clause with this strength.
    pub const STRENGTH: f32 = 1.5;
}

pub mod threads {
    /// In matches: what looking one form up costs, and what waking a thread does.
    pub const LOOKUP_COST: u32 = 200;
    pub const THREAD_COST: u32 = 1500;
    pub const LEAST_SHARE: u32 = 3 * THREAD_COST;
}

pub mod fuse {
    /// Affinities. The best chunk is doubtful below `CLOSE`, and earns the full score for meaning only from `CLEAR`.
    pub const CLOSE: f32 = 0.405;
    pub const CLEAR: f32 = 0.435;
    /// A chunk this far below the best earns nothing for meaning, but for a trace that keeps the order.
    pub const AFFINITY_RANGE: f32 = 0.1;
    pub const TRACE: f32 = 0.001;
    /// Of what the query's words are worth: the best chunk is weak below the first, and holds them together above the
    /// second.
    pub const WEAK_COVERAGE: f32 = 0.3;
    pub const FULL_COVERAGE: f32 = 0.7;
    /// Words count in full once the best chunk scores as much as this many words that no other chunk holds.
    pub const FULL_EVIDENCE: f32 = 2.5;
    /// Against meaning's 1: the weight of a name or of key words that are found together, and of a sentence that is
    /// found word for word.
    pub const KEY_WORDS_WEIGHT: f32 = 3.0;
    pub const QUOTATION_WEIGHT: f32 = 6.0;
}

pub mod diversify {
    /// Each further passage of one document counts for this much of the one before.
    pub const REPEAT_DISCOUNT: f32 = 0.7;
}

pub mod present {
    /// How many passages a doubtful answer gives.
    pub const DOUBTFUL_RESULTS: usize = 3;
}

pub mod names {
    /// In one question.
    pub const MOST_NAMES: usize = 6;
    /// Of the notes named after a name, so many with the shortest titles may stand for it.
    pub const MOST_HUBS: usize = 4;
    pub const MOST_OTHER_NAMES: usize = 8;
    /// A folder or tag with more documents than this is a category rather than a name.
    pub const MOST_TITLES_READ: usize = 300;
    /// A name that says where to look counts for this much among the words that say what to find.
    pub const WORD_WEIGHT: f32 = 0.3;
}
