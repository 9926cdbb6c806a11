//! Retrieval by words: BM25 over every match, then proximity among the best.

mod accumulator;
mod bm25;
mod clause;
mod proximity;
mod pruning;
mod scoring;

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use fixedbitset::FixedBitSet;
use index::{ChunkSet, Column, Highlighter, View};
use text::fold;
use text::query::{Clause, Pattern, Query, Role};

pub use self::accumulator::Accumulator;
use self::accumulator::Occurrence;
use self::bm25::Bm25;
use self::clause::{Matched, Planned};
use self::proximity::proximity;
use self::scoring::Scoring;
use crate::best::{Scored, keep_best};
use crate::candidate::{Candidate, Evidence};
use crate::reading::FoundWord;
use crate::tuning::{bm25 as bm25_tuning, literal};
use crate::understand::Question;

pub struct WordMatches<'q> {
    pub accumulator: Accumulator,
    /// That of a second thread, which has the occurrences of its own clauses.
    second: Option<Accumulator>,
    /// In the order in which they were typed.
    matched: Vec<Matched<'q>>,
    /// The positions of typed words that were found as one, such as `Vue.js` in `vuejs`.
    found_joined: Vec<Range<u32>>,
    /// The chunks that pass the filters, phrases and exclusions.
    pub eligible: ChunkSet,
    /// The chunks that hold one of the query's names with its punctuation.
    pub literal: Vec<u32>,
    pub evidence: Evidence,
    pub corrected: BTreeMap<String, String>,
    pub highlighter: Highlighter,
}

impl<'q> WordMatches<'q> {
    /// Unless `all_scores` are needed, those of the chunks that are not among the best may be too low.
    pub fn find(view: &View, question: &'q Question, within: &ChunkSet, all_scores: bool) -> Result<Self> {
        let query = &question.query;
        let bm25 = &Bm25::new(query, within);
        let (restating, others): (Vec<&Clause>, Vec<&Clause>) =
            query.clauses.iter().partition(|clause| clause.role.restates());
        let setting_weight =
            if question.uses_meaning { bm25_tuning::SETTING_WEIGHT } else { bm25_tuning::SETTING_WEIGHT_ALONE };
        let weight = |clause: &Clause| {
            let is_setting = question.setting_positions.contains(&clause.position);
            clause.role.weight() * if is_setting { setting_weight } else { 1.0 }
        };
        let planned =
            (0..u8::MAX).zip(others).map(|(number, clause)| Planned::new(view, number, clause, weight(clause)));
        // Pruning goes by counts of the whole index, and by a lead that no later step may take away.
        let is_plain =
            restating.is_empty() && query.excluded.is_empty() && !query.clauses.iter().any(|clause| clause.required);
        let best_only = (!all_scores && within.is_all() && is_plain).then_some(question.shortlist() / 2);
        let Scoring { accumulator, second, mut matched } =
            scoring::score(view, question, within, bm25, planned.collect::<Result<_>>()?, best_only)?;
        matched.sort_by_key(|one| one.clause.position);

        let main = || matched.iter().filter(|one| one.clause.role == Role::Main);
        let evidence = Evidence {
            ideal_score: main().map(|one| if one.meant.is_some() { bm25.idf(0) } else { one.worth }).sum(),
            unique_word_score: bm25.idf(1),
            chunk_count: within.count,
            has_code: main().any(|one| one.has_exact && is_code(&one.clause.pattern)),
            is_as_typed: main().all(|one| one.has_exact),
            ..Evidence::default()
        };
        let mut matches = Self {
            accumulator,
            second,
            matched: Vec::new(),
            found_joined: Vec::new(),
            eligible: within.clone(),
            literal: Vec::new(),
            evidence,
            corrected: BTreeMap::new(),
            highlighter: Highlighter::default(),
        };
        for clause in &query.clauses {
            matches.join(view, within, bm25, clause, &matched)?;
        }
        for one in &matched {
            matches.highlighter.add(&one.forms);
            if let (Pattern::Word(typed), Some(meant)) = (&one.clause.pattern, &one.meant)
                && !matches.has_found_joined(one.clause.position)
            {
                matches.corrected.insert(typed.clone(), meant.clone());
            }
            if let Some(chunks) = &one.required_in {
                matches.eligible = matches.eligible.only(chunks.iter().copied());
            }
        }
        for pattern in &query.excluded {
            matches.exclude(view, within, pattern)?;
        }
        for clause in restating {
            matches.restate(view, query, within, bm25, clause, &matched)?;
        }
        matches.matched = matched;
        Ok(matches)
    }

    /// By chunk id, and without proximity.
    pub fn scores(&self) -> &[f32] {
        &self.accumulator.scores
    }

    fn score_of(&self, chunk: u32) -> f32 {
        self.accumulator.scores[chunk as usize]
    }

    /// Whether the word typed at this position was found in some form, corrected or not.
    pub fn has_found(&self, position: u32) -> bool {
        self.matched.iter().any(|one| one.clause.position == position && one.clause.role == Role::Main && one.is_found)
            || self.has_found_joined(position)
    }

    fn has_found_joined(&self, position: u32) -> bool {
        self.found_joined.iter().any(|positions| positions.contains(&position))
    }

    /// Gives each candidate its score with proximity, and the places of its words.
    pub fn describe(&mut self, candidates: &mut [Candidate]) {
        candidates.sort_unstable_by_key(|candidate| candidate.chunk);
        let listed: FixedBitSet = candidates.iter().rev().map(|candidate| candidate.chunk as usize).collect();
        let mut occurrences: Vec<Occurrence> = Vec::new();
        for accumulator in [&self.accumulator].into_iter().chain(&self.second) {
            occurrences.extend(accumulator.occurrences.iter().filter(|one| listed.contains(one.chunk as usize)));
        }
        occurrences.sort_unstable_by_key(|occurrence| (occurrence.chunk, occurrence.clause));
        let words: Vec<&Matched> =
            self.matched.iter().filter(|one| one.clause.role == Role::Main && one.is_found).collect();
        let mut rest = &occurrences[..];
        self.evidence.top_score = f32::MIN_POSITIVE;
        for candidate in candidates {
            let own;
            (own, rest) = rest.split_at(rest.iter().take_while(|one| one.chunk == candidate.chunk).count());
            let proximity = proximity(&words, own);
            candidate.by_words = self.accumulator.scores[candidate.chunk as usize] + proximity.reward;
            candidate.holds_literal = self.literal.contains(&candidate.chunk);
            candidate.found = own.iter().filter_map(|one| self.found_word(one)).collect();
            self.evidence.quoted = self.evidence.quoted.max(proximity.quoted);
            self.evidence.top_score = self.evidence.top_score.max(candidate.by_words);
        }
    }

    fn found_word(&self, occurrence: &Occurrence) -> Option<FoundWord> {
        let matched = self.matched.iter().find(|one| one.number == occurrence.clause)?;
        let found = FoundWord {
            typed_at: matched.clause.position,
            offset: occurrence.position.offset,
            share: matched.worth / self.evidence.ideal_score.max(matched.worth),
        };
        (occurrence.position.column == Column::Body).then_some(found)
    }

    /// The `count` of `chunks` that score most so far.
    fn best_of(&self, view: &View, chunks: &[u32], count: usize) -> Vec<u32> {
        let mut scored = chunks.iter().map(|&chunk| Scored { chunk, score: self.score_of(chunk) }).collect();
        keep_best(view, &mut scored, 0, count);
        scored.into_iter().map(|scored| scored.chunk).collect()
    }

    fn exclude(&mut self, view: &View, within: &ChunkSet, pattern: &Pattern) -> Result<()> {
        let chunks = view.chunks_holding(&view.forms(pattern)?, within)?;
        // In `openssl req -newkey`, the dash belongs to an option, and a note that holds it so is the one wanted.
        let mut spared = Vec::new();
        if let Pattern::Word(term) = pattern {
            let mut matching = self.best_of(view, &chunks, literal::OPTIONS_CHECKED);
            matching.retain(|chunk| self.score_of(*chunk) > 0.0);
            spared = holding_literal(view, &matching, &format!(" -{}", fold(term)))?;
        }
        let mut settled: foldhash::HashSet<u32> = spared.iter().map(|chunk| view.document_id(*chunk)).collect();
        for chunk in chunks {
            if settled.insert(view.document_id(chunk))
                && let Some(entry) = view.document_of(chunk)
            {
                self.eligible.remove(entry);
            }
        }
        Ok(())
    }

    /// Lifts the chunks that hold words in a row, as they were typed, above those that only have the words.
    fn restate(
        &mut self,
        view: &View,
        query: &Query,
        within: &ChunkSet,
        bm25: &Bm25,
        clause: &Clause,
        matched: &[Matched],
    ) -> Result<()> {
        let (Pattern::Phrase(terms) | Pattern::Literal { terms, .. }) = &clause.pattern else { return Ok(()) };
        let forms = view.forms(&clause.pattern)?;
        let chunks = view.chunks_holding(&forms, within)?;
        let positions = clause.position..clause.position + terms.len() as u32;
        let parts = matched.iter().filter(|part| positions.contains(&part.clause.position)).map(|part| part.worth);
        let worth = parts.sum::<f32>().max(bm25.idf(chunks.len()) / 2.0);
        let Pattern::Literal { text, .. } = &clause.pattern else {
            self.lift(&chunks, worth * clause.role.weight());
            return Ok(());
        };
        let holding = holding_literal(view, &self.best_of(view, &chunks, literal::MOST_CHECKED), text)?;
        let is_the_subject = query.breadth <= literal::MOST_BREADTH;
        self.lift(&holding, worth * if is_the_subject { literal::LIFT } else { literal::LIFT_IN_SENTENCE });
        if terms.len() > 1 && is_the_subject {
            self.lift(&chunks, worth * literal::LOOSE_LIFT);
        }
        if !chunks.is_empty() {
            self.highlighter.add(&forms);
        }
        self.evidence.has_code |= !holding.is_empty();
        self.literal.extend(holding);
        Ok(())
    }

    /// Lifts the chunks that hold typed words as one: a compound as high as its words would, an identifier above all.
    fn join(
        &mut self,
        view: &View,
        within: &ChunkSet,
        bm25: &Bm25,
        clause: &Clause,
        matched: &[Matched],
    ) -> Result<()> {
        let (Pattern::Compound { word_count, .. } | Pattern::Identifier { word_count, .. }) = clause.pattern else {
            return Ok(());
        };
        let chunks = view.chunks_holding(&view.forms(&clause.pattern)?, within)?;
        if chunks.is_empty() {
            return Ok(());
        }
        let positions = clause.position..clause.position + word_count;
        let (words, own_worth) = (matched.iter().filter(|one| one.clause.role == Role::Main), bm25.idf(chunks.len()));
        if clause.role == Role::Literal {
            self.lift(&chunks, words.map(|word| word.worth).sum::<f32>().max(own_worth) * literal::LIFT);
            self.evidence.has_code = true;
            self.literal.extend(chunks);
        } else {
            let parts = words.filter(|word| positions.contains(&word.clause.position));
            self.lift(&chunks, (parts.map(|part| part.worth).sum::<f32>() - own_worth).max(0.0));
        }
        self.found_joined.push(positions);
        Ok(())
    }

    fn lift(&mut self, chunks: &[u32], by: f32) {
        chunks.iter().for_each(|chunk| self.accumulator.scores[*chunk as usize] += by);
    }
}

fn is_code(pattern: &Pattern) -> bool {
    matches!(pattern, Pattern::Word(term) if term.contains(char::is_numeric) && term.contains(char::is_alphabetic))
}

fn holding_literal(view: &View, chunks: &[u32], literal: &str) -> Result<Vec<u32>> {
    let finder = memchr::memmem::Finder::new(literal);
    let holds = |text: &str| {
        let text = fold(text);
        // `v2.4.1` is not in `v2.4.10`.
        finder.find_iter(text.as_bytes()).any(|at| {
            !literal.ends_with(char::is_alphanumeric) || !text[at + literal.len()..].starts_with(char::is_alphanumeric)
        })
    };
    let mut holding = Vec::new();
    for &chunk in chunks {
        let opened = view.document_of(chunk).filter(|entry| entry.id == chunk);
        if opened.is_some_and(|entry| holds(entry.path.as_str()) || holds(&entry.title))
            || holds(&view.chunk(chunk)?.text)
        {
            holding.push(chunk);
        }
    }
    Ok(holding)
}
