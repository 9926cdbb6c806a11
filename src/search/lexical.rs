//! Ranks chunks by their words: BM25 over body, heading and name, one clause at a time, the rarest first.

use std::collections::BTreeMap;

use anyhow::Result;

use super::bm25::Bm25;
use super::chunk_set::ChunkSet;
use super::forms::{Form, Forms};
use super::nearness::{self, Located};
use super::postings::Reader;
use super::{Highlighter, Scored, spelling};
use crate::index::{Bits, Snapshot};
use crate::text::fold;
use crate::text::query::{Clause, Pattern, Query};

/// How many chunks are read to see whether they hold a name with its punctuation.
const LITERALS_CHECKED: usize = 3000;
/// A clause in fewer chunks is not worth finding a threshold for.
const WORTH_SKIPPING: u32 = 1500;

/// A corrected word may not be the one that was meant.
const CORRECTED_WEIGHT: f32 = 0.6;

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
    /// Whether a code, such as `INV-2041` or `k8s`, was asked for and found.
    pub has_code: bool,
    /// Whether every word was found as it was typed.
    pub as_typed: bool,
    pub corrected: BTreeMap<String, String>,
    pub highlighter: Highlighter,
}

struct Planned<'a> {
    clause: &'a Clause,
    forms: Vec<Form>,
    /// At least this many chunks hold it, in the whole index.
    at_least: u32,
}

/// The scoring of one query.
struct Ranker<'a> {
    vocabulary: &'a Forms<'a>,
    query: &'a Query,
    reader: Reader<'a>,
    bm25: Bm25,
    /// Each clause scored so far, with its weight times its rarity.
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
                let at_least = forms.iter().map(|form| form.chunks).max().filter(|_| !clause.required);
                Ok(Planned { clause, forms, at_least: at_least.unwrap_or(0) })
            })
            .collect::<Result<_>>()?;
        planned.sort_by_key(|one| one.at_least);

        let mut ranker = Ranker::new(vocabulary, query, within);
        ranker.exclude()?;
        let outside = (catalog.chunk_count - within.count) as u32;
        let ceilings: Vec<f32> = planned
            .iter()
            .map(|one| one.clause.weight * ranker.bm25.ceiling(one.at_least.saturating_sub(outside)))
            .collect();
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
            has_code: false,
            as_typed: true,
            corrected: BTreeMap::new(),
            highlighter: Highlighter::default(),
        };
        let (reader, bm25) = (Reader::new(vocabulary.snapshot, within), Bm25::new(query, within));
        Self { vocabulary, query, reader, bm25, worths: Vec::new(), located: Vec::new(), lexical }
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
                weight *= CORRECTED_WEIGHT;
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
            lexical.has_code |= postings.has_exact && matches!(&clause.pattern, Pattern::Word(term) if is_code(term));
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
        let worth = parts.sum::<f32>().max(self.bm25.rarity(chunks.len()) / 2.0);
        let mut lift = |chunks: &[u32], factor: f32| {
            chunks.iter().for_each(|chunk| self.lexical.scores[*chunk as usize] += worth * factor)
        };
        let Pattern::Literal { text, .. } = &clause.pattern else {
            lift(&chunks, clause.weight);
            return Ok(());
        };
        let holding = holding_literal(self.vocabulary.snapshot, &chunks, text)?;
        lift(&holding, if self.query.breadth <= 2 { 3.0 } else { 0.3 });
        if terms.len() > 1 && self.query.breadth <= 2 {
            lift(&chunks, 0.5);
        }
        self.lexical.highlighter.add(&forms);
        self.lexical.has_code |= !holding.is_empty();
        self.lexical.literal.extend(holding);
        Ok(())
    }
}

fn is_code(term: &str) -> bool {
    term.contains(char::is_numeric) && term.contains(char::is_alphabetic)
}

fn holding_literal(snapshot: &Snapshot, chunks: &[u32], literal: &str) -> Result<Vec<u32>> {
    let finder = memchr::memmem::Finder::new(literal);
    let holds = |text: &str| {
        let text = fold(text);
        // `v2.4.1` is not in `v2.4.10`.
        finder.find_iter(text.as_bytes()).any(|at| {
            !literal.ends_with(char::is_alphanumeric) || !text[at + literal.len()..].starts_with(char::is_alphanumeric)
        })
    };
    let mut holding = Vec::new();
    for &chunk in chunks.iter().take(LITERALS_CHECKED) {
        let named = snapshot
            .catalog
            .document_of(chunk)
            .filter(|entry| entry.id == chunk)
            .is_some_and(|entry| holds(entry.path.as_str()) || holds(&entry.title));
        if named || holds(&snapshot.chunk(chunk)?.text) {
            holding.push(chunk);
        }
    }
    Ok(holding)
}
