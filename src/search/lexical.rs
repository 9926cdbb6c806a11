//! Ranks chunks by their words: BM25 over body, heading and name, one clause at a time, the rarest first.

use std::collections::BTreeMap;

use anyhow::Result;

use super::chunk_set::ChunkSet;
use super::forms::{Form, Forms};
use super::nearness::{self, Located};
use super::postings::{Reader, Tally};
use super::{Highlighter, Scored, knob, spelling};
use crate::index::{Bits, Snapshot};
use crate::text::fold;
use crate::text::query::{Clause, Pattern, Query};

/// How many chunks are read to see whether they hold a name with its punctuation.
const LITERALS_CHECKED: usize = 3000;
/// A clause in fewer chunks is not worth finding a threshold for.
const WORTH_SKIPPING: u32 = 1500;

pub struct Lexical {
    /// By chunk id, without the nearness that only the best are judged on.
    pub scores: Vec<f32>,
    pub best: Vec<Scored>,
    /// The chunks that pass the filters, phrases and exclusions.
    pub eligible: ChunkSet,
    /// What a chunk of ordinary length would score that held each of the query's words once.
    pub par: f32,
    /// The chunks that hold one of the query's names with its punctuation.
    pub literal: Vec<u32>,
    /// Whether every word was found as it was typed.
    pub as_typed: bool,
    pub corrected: BTreeMap<String, String>,
    pub highlighter: Highlighter,
}

struct Planned<'a> {
    clause: &'a Clause,
    forms: Vec<Form>,
    /// At least this many chunks hold it.
    at_least: u32,
}

/// The scoring of one query.
struct Ranker<'a> {
    vocabulary: &'a Forms<'a>,
    query: &'a Query,
    within: &'a ChunkSet,
    reader: Reader<'a>,
    bm25: Bm25,
    /// The position and worth of each clause scored so far.
    worths: Vec<(&'a Clause, f32)>,
    located: Vec<Located>,
    lexical: Lexical,
}

impl Lexical {
    /// Keeps the best `shortlist` chunks. Unless `every_score` is asked for, the others may lack their common words.
    pub fn rank(
        vocabulary: &Forms,
        query: &Query,
        within: &ChunkSet,
        shortlist: usize,
        every_score: bool,
    ) -> Result<Self> {
        let catalog = &vocabulary.snapshot.catalog;
        let (restating, mut planned): (Vec<&Clause>, Vec<&Clause>) =
            query.clauses.iter().partition(|clause| clause.restates());
        let mut planned: Vec<Planned> = (planned.drain(..))
            .map(|clause| {
                let forms = vocabulary.of(&clause.pattern)?;
                let at_least =
                    forms.iter().map(|form| form.chunks).max().filter(|_| within.is_all() && !clause.required);
                Ok(Planned { clause, forms, at_least: at_least.unwrap_or(0) })
            })
            .collect::<Result<_>>()?;
        planned.sort_by_key(|one| one.at_least);

        let mut ranker = Ranker::new(vocabulary, query, within);
        ranker.exclude()?;
        let ceilings: Vec<f32> =
            planned.iter().map(|one| one.clause.weight * ranker.bm25.ceiling(one.at_least)).collect();
        let mut threshold = 0.0;
        for (number, one) in planned.into_iter().enumerate() {
            // A chunk that would stay below the shortlist with the most that the remaining clauses can give is skipped.
            if !every_score && restating.is_empty() && number > 0 && one.at_least >= WORTH_SKIPPING {
                let best = ranker.lexical.eligible.best(catalog, &ranker.lexical.scores, threshold * 0.999, shortlist);
                if best.len() == shortlist {
                    threshold = best.iter().fold(f32::MAX, |lowest, scored| lowest.min(scored.score));
                }
            }
            ranker.score(one, threshold - ceilings[number..].iter().sum::<f32>())?;
        }
        restating.into_iter().try_for_each(|clause| ranker.restate(clause))?;

        let Ranker { mut lexical, located, .. } = ranker;
        lexical.best = lexical.eligible.best(catalog, &lexical.scores, threshold * 0.999, shortlist);
        nearness::reward(&mut lexical.best, located, catalog.id_limit());
        Ok(lexical)
    }
}

impl<'a> Ranker<'a> {
    fn new(vocabulary: &'a Forms<'a>, query: &'a Query, within: &'a ChunkSet) -> Self {
        let lexical = Lexical {
            scores: vec![0.0; vocabulary.snapshot.catalog.id_limit()],
            best: Vec::new(),
            eligible: within.clone(),
            par: 0.0,
            literal: Vec::new(),
            as_typed: true,
            corrected: BTreeMap::new(),
            highlighter: Highlighter::default(),
        };
        let (reader, bm25) = (Reader::new(vocabulary.snapshot, within), Bm25::new(query, within));
        Self { vocabulary, query, within, reader, bm25, worths: Vec::new(), located: Vec::new(), lexical }
    }

    fn exclude(&mut self) -> Result<()> {
        let catalog = &self.vocabulary.snapshot.catalog;
        for pattern in &self.query.excluded {
            for chunk in self.reader.chunks(&self.vocabulary.of(pattern)?)? {
                if let Some(entry) = catalog.document_of(chunk).filter(|_| self.lexical.eligible.contains(chunk)) {
                    self.lexical.eligible.remove(catalog, entry);
                }
            }
        }
        Ok(())
    }

    /// Adds one clause to the score of each chunk that has reached `needed`.
    fn score(&mut self, Planned { clause, mut forms, .. }: Planned<'a>, needed: f32) -> Result<()> {
        let (vocabulary, lexical, mut weight) = (self.vocabulary, &mut self.lexical, clause.weight);
        let catalog = &vocabulary.snapshot.catalog;
        let wanted = (needed > 0.0).then(|| Bits::of(&lexical.scores, |score| *score >= needed));
        let mut postings = self.reader.read(&forms, wanted.as_ref())?;
        if let Pattern::Word(term) = &clause.pattern
            && clause.correctable
        {
            let mut meant =
                if postings.has_exact { None } else { spelling::corrected_by_stem(vocabulary, term, &forms)? };
            if postings.holding == 0 && !vocabulary.knows_any(&forms)? {
                meant = spelling::correct(vocabulary, term, self.query.breadth == 1)?;
                forms = meant.clone().map_or(Ok(Vec::new()), |meant| vocabulary.of(&Pattern::Word(meant)))?;
                postings = self.reader.read(&forms, None)?;
                weight *= knob("corr", 0.6);
            }
            lexical.corrected.extend(meant.filter(|_| postings.holding > 0).map(|meant| (term.clone(), meant)));
        }
        if !clause.required {
            self.reader.spread_names(&mut postings, wanted.as_ref());
        }
        let worth = weight * self.bm25.rarity(postings.holding);
        for &chunk in &postings.tallied {
            lexical.scores[chunk as usize] +=
                worth * self.bm25.strength(self.reader.take(chunk), catalog.length(chunk));
        }
        if clause.required {
            lexical.eligible.keep_only(catalog, &postings.tallied);
        }
        lexical.highlighter.add(&forms);
        self.worths.push((clause, worth));
        if clause.is_main() {
            lexical.par += if weight < clause.weight { self.bm25.rarity(0) } else { worth };
            lexical.as_typed &= postings.has_exact;
            self.located.extend((postings.holding > 0).then_some(Located {
                position: clause.position,
                worth,
                places: postings.places,
            }));
        }
        Ok(())
    }

    /// Lifts the chunks that hold words in a row, as they were typed, above those that only have the words.
    fn restate(&mut self, clause: &Clause) -> Result<()> {
        let forms = self.vocabulary.of(&clause.pattern)?;
        let chunks = self.reader.chunks(&forms)?;
        let (Pattern::Phrase(terms) | Pattern::Literal { terms, .. }) = &clause.pattern else { return Ok(()) };
        let positions = clause.position..clause.position + terms.len() as u32;
        let parts = self.worths.iter().filter(|(part, _)| positions.contains(&part.position)).map(|(_, worth)| worth);
        let worth = parts.sum::<f32>().max(self.bm25.rarity(chunks.len().min(self.within.count)) / 2.0);
        let mut lift = |chunks: &[u32], factor: f32| {
            chunks.iter().for_each(|chunk| self.lexical.scores[*chunk as usize] += worth * factor)
        };
        let Pattern::Literal { text, .. } = &clause.pattern else {
            lift(&chunks, clause.weight);
            return Ok(());
        };
        let holding = holding_literal(self.vocabulary.snapshot, &chunks, text)?;
        lift(&holding, if self.query.breadth <= 2 { 3.0 } else { knob("lit", 0.3) });
        if terms.len() > 1 && self.query.breadth <= 2 {
            lift(&chunks, 0.5);
        }
        self.lexical.highlighter.add(&forms);
        self.lexical.literal.extend(holding);
        Ok(())
    }
}

struct Bm25 {
    chunk_count: f32,
    per_word: f32,
    /// By `Nearness`.
    discounts: [f32; 4],
    k1: f32,
    b: f32,
    heading: f32,
    name: f32,
}

impl Bm25 {
    fn new(query: &Query, within: &ChunkSet) -> Self {
        // A lone word means that very form; in a sentence, the inflection is grammar.
        let strictness = knob("strict", 0.2) + (1.0 - knob("strict", 0.2)) / (query.breadth * query.breadth) as f32;
        Self {
            chunk_count: within.count as f32,
            per_word: knob("b", 0.75) / (within.word_count as f32 / within.count as f32).max(1.0),
            discounts: [0.7, 0.65, 0.55, 0.0].map(|loss| 1.0 - loss * strictness),
            k1: knob("k1", 1.5),
            b: knob("b", 0.75),
            heading: knob("heading", 1.0),
            name: knob("name", 1.5),
        }
    }

    fn rarity(&self, holding: usize) -> f32 {
        let holding = (holding as f32).clamp(1.0, self.chunk_count.max(1.0));
        (1.0 + (self.chunk_count - holding + 0.5) / (holding + 0.5)).ln()
    }

    /// The most that a clause can score which at least this many chunks hold.
    fn ceiling(&self, at_least: u32) -> f32 {
        self.rarity(at_least as usize) * (self.k1 + 1.0)
    }

    /// The saturating frequency: 1 for one exact occurrence in a chunk of ordinary length.
    fn strength(&self, tally: Tally, length: u16) -> f32 {
        let frequency = f32::from(tally.in_body) * 0.5 / (1.0 - self.b + self.per_word * f32::from(length))
            + f32::from(tally.in_heading) * self.heading
            + f32::from(tally.in_name) * self.name;
        let discount = tally.nearest.map_or(0.0, |nearest| self.discounts[nearest as usize]);
        discount * frequency * (self.k1 + 1.0) / (frequency + self.k1)
    }
}

fn holding_literal(snapshot: &Snapshot, chunks: &[u32], literal: &str) -> Result<Vec<u32>> {
    let holds = |text: &str| {
        let text = fold(text);
        // `v2.4.1` is not in `v2.4.10`.
        text.match_indices(literal).any(|(at, _)| {
            !literal.ends_with(char::is_alphanumeric) || !text[at + literal.len()..].starts_with(char::is_alphanumeric)
        })
    };
    let mut holding = Vec::new();
    for &chunk in chunks.iter().take(LITERALS_CHECKED) {
        let named =
            snapshot.catalog.document_of(chunk).is_some_and(|entry| holds(entry.path.as_str()) || holds(&entry.title));
        if named || holds(&snapshot.chunk(chunk)?.text) {
            holding.push(chunk);
        }
    }
    Ok(holding)
}
