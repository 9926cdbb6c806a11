//! What passes from stage to stage.

use std::cmp::Ordering;
use std::sync::Arc;

use index::Entry;

use crate::Answer;

/// A higher tier comes first, whatever the scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    #[default]
    Ordinary,
    /// It holds the name that was asked for, with its punctuation.
    Literal,
    /// It opens a document whose title, alias or file name is the query.
    Title,
}

/// One of the query's words in a chunk's text.
#[derive(Clone, Copy, Debug)]
pub struct FoundWord {
    /// In words, in the query and in the chunk.
    pub typed_at: u32,
    pub offset: u16,
    /// Of what all the query's words are worth.
    pub share: f32,
}

#[derive(Clone, Debug, Default)]
pub struct Candidate {
    pub chunk: u32,
    pub document: Arc<Entry>,
    /// BM25, with proximity.
    pub by_words: f32,
    /// Its affinity with the query; `None` while it has no vector.
    pub by_meaning: Option<f32>,
    /// That of its best segment with the question's subject.
    pub by_segment: Option<f32>,
    /// By clause.
    pub found: Vec<FoundWord>,
    pub date: Option<jiff::civil::Date>,
    /// Whether it spells out the day that was asked for.
    pub spells_day: bool,
    pub holds_literal: bool,
    pub is_titled: bool,
    pub tier: Tier,
    /// From 0 to 1, once fused.
    pub score: f32,
}

impl Candidate {
    pub fn new(chunk: u32, document: &Arc<Entry>) -> Self {
        Self { chunk, document: document.clone(), ..Self::default() }
    }

    /// Ties go by path, then by place in the document. Chunk ids depend on past edits, also of what the caller may not
    /// see.
    pub fn best_first(&self, other: &Self) -> Ordering {
        let by_place = || (&self.document.path, self.chunk).cmp(&(&other.document.path, other.chunk));
        other.tier.cmp(&self.tier).then(other.score.total_cmp(&self.score)).then_with(by_place)
    }

    /// For the tests of a stage.
    #[cfg(test)]
    pub fn at(path: &str, chunk: u32) -> Self {
        let mut document = Entry::default();
        document.path = path.parse().unwrap();
        Self::new(chunk, &Arc::new(document))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Confidence {
    #[default]
    Sure,
    /// The words match poorly, and meaning could not judge every candidate.
    Weak,
    /// Neither words nor meaning are close.
    Doubtful,
}

#[derive(Default)]
pub struct Ranking {
    pub candidates: Vec<Candidate>,
    pub confidence: Confidence,
    /// All but its hits.
    pub answer: Answer,
}
