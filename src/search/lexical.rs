//! Ranks chunks by their words: BM25 over every match, then the nearness of the words among the best.

use std::collections::BTreeMap;

use anyhow::Result;

use super::bm25::Bm25;
use super::chunk_set::ChunkSet;
use super::clauses::{self, Matched, Planned, Scoring};
use super::forms::Forms;
use super::sheet::Sheet;
use super::{Highlighter, Scored, best_first, nearness};
use crate::index::{Catalog, Snapshot};
use crate::text::fold;
use crate::text::query::{Clause, Pattern, Query};

/// How many chunks are read to see whether they hold a name with its punctuation.
const LITERALS_CHECKED: usize = 3000;
/// How many of the best are read to see whether they hold an excluded word as a command's option.
const OPTIONS_CHECKED: usize = 50;

pub struct Lexical {
    /// Its scores are without the nearness that only the best are judged on.
    pub sheet: Sheet,
    pub best: Vec<Scored>,
    /// The chunks that pass the filters, phrases and exclusions.
    pub eligible: ChunkSet,
    /// What a chunk of ordinary length would score that held each of the query's words once.
    pub par: f32,
    /// The chunks that hold one of the query's names with its punctuation.
    pub literal: Vec<u32>,
    /// Whether a code, such as `INV-2041` or `k8s`, was asked for and found.
    pub has_code: bool,
    /// From 0 to 1: how nearly the query stands in a chunk word for word, as when a sentence is remembered.
    pub quoted: f32,
    /// Whether every word was found as it was typed.
    pub as_typed: bool,
    pub corrected: BTreeMap<String, String>,
    pub highlighter: Highlighter,
}

impl Lexical {
    /// Keeps the best `shortlist` chunks. Unless `all_scores` are needed, the others' may be too low.
    pub fn rank(
        vocabulary: &Forms,
        query: &Query,
        within: &ChunkSet,
        shortlist: usize,
        all_scores: bool,
    ) -> Result<Self> {
        let (catalog, bm25) = (&vocabulary.snapshot.catalog, &Bm25::new(query, within));
        let (restating, others): (Vec<&Clause>, Vec<&Clause>) =
            query.clauses.iter().partition(|clause| clause.restates());
        let planned = (0..u8::MAX).zip(others);
        let planned =
            planned.map(|(number, clause)| Ok(Planned { number, clause, forms: vocabulary.of(&clause.pattern)? }));
        // Skipping goes by counts of the whole index, and by a lead that no later step may take away.
        let is_plain =
            restating.is_empty() && query.excluded.is_empty() && !query.clauses.iter().any(|clause| clause.required);
        let best_only = (!all_scores && within.is_all() && is_plain).then_some(shortlist / 2);
        let Scoring { sheet, second_sheet, mut matched } =
            clauses::score(vocabulary, query, bm25, within, planned.collect::<Result<_>>()?, best_only)?;
        matched.sort_by_key(|one| one.clause.position);

        let main = || matched.iter().filter(|one| one.clause.is_main());
        let mut lexical = Self {
            sheet,
            best: Vec::new(),
            eligible: within.clone(),
            par: main().map(|one| if one.meant.is_some() { bm25.rarity(0) } else { one.worth }).sum(),
            literal: Vec::new(),
            quoted: 0.0,
            has_code: main()
                .any(|one| one.has_exact && matches!(&one.clause.pattern, Pattern::Word(term) if is_code(term))),
            as_typed: main().all(|one| one.has_exact),
            corrected: BTreeMap::new(),
            highlighter: Highlighter::default(),
        };
        for one in &matched {
            lexical.highlighter.add(&one.forms);
            if let (Pattern::Word(typed), Some(meant)) = (&one.clause.pattern, &one.meant) {
                lexical.corrected.insert(typed.clone(), meant.clone());
            }
            if let Some(chunks) = &one.required_in {
                lexical.eligible.keep_only(catalog, chunks);
            }
        }
        for pattern in &query.excluded {
            lexical.exclude(vocabulary, within, pattern)?;
        }
        for clause in restating {
            lexical.restate(vocabulary, query, bm25, within, clause, &matched)?;
        }
        lexical.best = lexical.eligible.best(catalog, &lexical.sheet.scores, 0.0, shortlist);
        let sheets: Vec<&Sheet> = [&lexical.sheet].into_iter().chain(&second_sheet).collect();
        lexical.quoted = nearness::reward(&mut lexical.best, &matched, &sheets);
        Ok(lexical)
    }

    /// The `count` of `chunks` that score most so far.
    fn best_of(&self, catalog: &Catalog, chunks: &[u32], count: usize) -> Vec<u32> {
        let mut scored: Vec<_> =
            chunks.iter().map(|&chunk| Scored { chunk, score: self.sheet.scores[chunk as usize] }).collect();
        if scored.len() > count {
            scored.select_nth_unstable_by(count, best_first(catalog));
            scored.truncate(count);
        }
        scored.into_iter().map(|scored| scored.chunk).collect()
    }

    fn exclude(&mut self, vocabulary: &Forms, within: &ChunkSet, pattern: &Pattern) -> Result<()> {
        let (snapshot, catalog) = (vocabulary.snapshot, &vocabulary.snapshot.catalog);
        let chunks = vocabulary.chunks_holding(&vocabulary.of(pattern)?, within)?;
        // In `openssl req -newkey`, the dash belongs to an option, and a note that holds it so is the one wanted.
        let mut spared = Vec::new();
        if let Pattern::Word(term) = pattern {
            let mut matching = self.best_of(catalog, &chunks, OPTIONS_CHECKED);
            matching.retain(|chunk| self.sheet.scores[*chunk as usize] > 0.0);
            spared = holding_literal(snapshot, &matching, &format!(" -{}", fold(term)))?;
        }
        let document_id = |chunk: &u32| catalog.chunks.document_id(*chunk);
        let mut settled: foldhash::HashSet<u32> = spared.iter().map(document_id).collect();
        for chunk in chunks.iter().filter(|chunk| settled.insert(document_id(chunk))) {
            catalog.chunks.document_of(*chunk).inspect(|entry| self.eligible.remove(catalog, entry));
        }
        Ok(())
    }

    /// Lifts the chunks that hold words in a row, as they were typed, above those that only have the words.
    fn restate(
        &mut self,
        vocabulary: &Forms,
        query: &Query,
        bm25: &Bm25,
        within: &ChunkSet,
        clause: &Clause,
        matched: &[Matched],
    ) -> Result<()> {
        let (Pattern::Phrase(terms) | Pattern::Literal { terms, .. }) = &clause.pattern else { return Ok(()) };
        let forms = vocabulary.of(&clause.pattern)?;
        let chunks = vocabulary.chunks_holding(&forms, within)?;
        let positions = clause.position..clause.position + terms.len() as u32;
        let parts = matched.iter().filter(|part| positions.contains(&part.clause.position)).map(|part| part.worth);
        let worth = parts.sum::<f32>().max(bm25.rarity(chunks.len()) / 2.0);
        let checked = self.best_of(&vocabulary.snapshot.catalog, &chunks, LITERALS_CHECKED);
        let mut lift = |chunks: &[u32], factor: f32| {
            chunks.iter().for_each(|chunk| self.sheet.scores[*chunk as usize] += worth * factor)
        };
        let Pattern::Literal { text, .. } = &clause.pattern else {
            lift(&chunks, clause.weight);
            return Ok(());
        };
        let holding = holding_literal(vocabulary.snapshot, &checked, text)?;
        lift(&holding, if query.breadth <= 2 { 3.0 } else { 0.3 });
        if terms.len() > 1 && query.breadth <= 2 {
            lift(&chunks, 0.5);
        }
        if !chunks.is_empty() {
            self.highlighter.add(&forms);
        }
        self.has_code |= !holding.is_empty();
        self.literal.extend(holding);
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
    for &chunk in chunks {
        let named = snapshot
            .catalog
            .chunks
            .document_of(chunk)
            .filter(|entry| entry.id == chunk)
            .is_some_and(|entry| holds(entry.path.as_str()) || holds(&entry.title));
        if named || holds(&snapshot.chunk(chunk)?.text) {
            holding.push(chunk);
        }
    }
    Ok(holding)
}
