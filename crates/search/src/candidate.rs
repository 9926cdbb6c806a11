//! What passes from stage to stage.

use std::cmp::Ordering;
use std::sync::Arc;

use foundation::paths::DocPath;
use index::{ChunkSet, Entry, Probe};
use jiff::civil::Date;

use crate::Answer;
use crate::reading::{FoundWord, Reading};
use crate::words::Accumulator;

/// A higher tier comes first, whatever the scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    #[default]
    Ordinary,
    /// It holds the name that was asked for, with its punctuation.
    Literal,
    /// The query is only a time, and it is of that time or spells it out.
    Dated,
    /// It opens a document whose title, alias or file name is the query.
    Title,
}

/// How a chunk stands to one name of the question.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bond {
    None,
    /// It mentions the name, or its note links to the name's.
    Passing,
    /// Its note is filed under the name, or named after it.
    Home,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub chunk: u32,
    pub document: Arc<Entry>,
    pub date: Option<Date>,
    /// To sort by: its date, or else its file's.
    pub day: Option<Date>,
    /// BM25, with proximity.
    pub by_words: f32,
    /// Its affinity with the query; `None` while it has no vector.
    pub by_meaning: Option<f32>,
    /// That of its best segment with the question's subject.
    pub by_segment: Option<f32>,
    /// By clause.
    pub found: Vec<FoundWord>,
    /// One for each name that has a scope.
    pub bonds: Vec<Bond>,
    /// Whether it spells out the day that was asked for.
    pub spells_day: bool,
    pub holds_literal: bool,
    pub is_titled: bool,
    /// Of the few that were read.
    pub reading: Option<Box<Reading>>,
    /// The reranker's logit, of the fewer that it judged.
    pub judgement: Option<f32>,
    pub superseded_by: Option<DocPath>,
    pub other_versions: Vec<DocPath>,
    pub tier: Tier,
    /// Once fused, in log-odds: one more makes it about three times as likely to be the answer.
    pub score: f32,
}

impl Candidate {
    pub fn new(chunk: u32, document: &Arc<Entry>) -> Self {
        Self {
            chunk,
            document: document.clone(),
            date: None,
            day: None,
            by_words: 0.0,
            by_meaning: None,
            by_segment: None,
            found: Vec::new(),
            bonds: Vec::new(),
            spells_day: false,
            holds_literal: false,
            is_titled: false,
            reading: None,
            judgement: None,
            superseded_by: None,
            other_versions: Vec::new(),
            tier: Tier::Ordinary,
            score: 0.0,
        }
    }

    /// Ties go by path, then by place in the document. Chunk ids depend on past edits, also of what the caller may not
    /// see.
    pub fn best_first(&self, other: &Self) -> Ordering {
        let by_place = || (&self.document.path, self.chunk).cmp(&(&other.document.path, other.chunk));
        other.tier.cmp(&self.tier).then(other.score.total_cmp(&self.score)).then_with(by_place)
    }

    /// Moves it just ahead of a candidate with this tier and score, unless it is ahead already.
    pub fn overtake(&mut self, tier: Tier, score: f32) {
        self.tier = self.tier.max(tier);
        self.score = self.score.max(score + crate::tuning::rerank::JUST_AHEAD);
    }

    /// From 0 to 1: to what share of the question's names it has this bond.
    pub fn share_bound(&self, bond: Bond) -> f32 {
        self.bonds.iter().filter(|own| **own == bond).count() as f32 / self.bonds.len().max(1) as f32
    }

    pub fn is_own(&self) -> bool {
        self.document.standing.outsider.is_none()
    }

    pub fn says_it_is_superseded(&self) -> bool {
        self.document.standing.succession.as_ref().is_some_and(|succession| succession.is_superseded)
    }

    /// For the tests of a stage.
    #[cfg(test)]
    pub fn at(path: &str, chunk: u32) -> Self {
        let mut document = Entry::default();
        document.path = path.parse().unwrap();
        Self::new(chunk, &Arc::new(document))
    }
}

/// How well the words did, by which later stages judge how far to trust them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence {
    /// The best chunk's; never 0.
    pub top_score: f32,
    /// What a chunk of ordinary length would score that held each of the query's words once.
    pub ideal_score: f32,
    /// What one word would score that no other chunk holds.
    pub unique_word_score: f32,
    /// How many chunks were searched.
    pub chunk_count: usize,
    /// Whether a code, such as `INV-2041` or `k8s`, was asked for and found.
    pub has_code: bool,
    /// From 0 to 1: how nearly the query stands in a chunk word for word, as when a sentence is remembered.
    pub quoted: f32,
    /// Whether every word was found as it was typed.
    pub is_as_typed: bool,
}

impl Evidence {
    /// How much of the query the best chunk holds; about 1 for all of it.
    pub fn coverage(&self) -> f32 {
        self.top_score / self.ideal_score.max(f32::MIN_POSITIVE)
    }
}

/// What kind of search this has turned out to be.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Style {
    /// Key words, a name, or a sentence remembered word for word: the words decide, and all that match are wanted.
    #[default]
    Lookup,
    /// One answer is wanted, which may be in other words.
    Question,
}

#[derive(Default)]
pub struct Ranking {
    pub candidates: Vec<Candidate>,
    pub style: Style,
    pub evidence: Evidence,
    /// The chunks that pass the filters, phrases and exclusions.
    pub eligible: Option<ChunkSet>,
    /// Of every chunk, and not only of the candidates.
    pub word_scores: Option<Accumulator>,
    /// The question's subject; `None` when meaning was not used.
    pub subject: Option<Probe>,
    /// Of `Question::names`, those that no document holds.
    pub unmentioned: Vec<usize>,
    /// All but its hits.
    pub answer: Answer,
}

impl Ranking {
    pub fn sort(&mut self) {
        self.candidates.sort_by(Candidate::best_first);
    }

    pub fn highest_affinity(&self) -> f32 {
        self.candidates.iter().filter_map(|candidate| candidate.by_meaning).fold(0.0, f32::max)
    }
}
