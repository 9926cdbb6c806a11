//! Ranks chunks by their words: BM25 over body, heading and name, then the nearness of the words to each other.

use std::collections::BTreeMap;

use anyhow::Result;

use super::filter::ChunkSet;
use super::forms::{Form, Forms, Nearness};
use super::postings::{Posting, Postings};
use super::{Highlighter, Scored, knob, shortlist, spelling};
use crate::accounts::Access;
use crate::index::Snapshot;
use crate::text::fold;
use crate::text::query::{Clause, Pattern, Query};

/// How many chunks are read to see whether they hold a name with its punctuation.
const LITERALS_CHECKED: usize = 3000;

#[derive(Default)]
pub struct Lexical {
    /// Every chunk that matches, by id.
    scores: Vec<Scored>,
    pub best: Vec<Scored>,
    /// What a chunk of ordinary length would score that held each of the query's words once.
    pub par: f32,
    /// The chunks that hold one of the query's names with its punctuation.
    pub literal: Vec<u32>,
    /// Whether every word was found as it was typed.
    pub as_typed: bool,
    pub corrected: BTreeMap<String, String>,
    pub highlighter: Highlighter,
}

struct Matched<'a> {
    clause: &'a Clause,
    postings: Postings,
    /// Its weight times its rarity.
    worth: f32,
}

impl Lexical {
    /// Also narrows `eligible` by the query's phrases and exclusions.
    pub fn rank(
        snapshot: &Snapshot,
        access: &Access,
        query: &Query,
        eligible: &mut ChunkSet,
        limit: usize,
    ) -> Result<Self> {
        let (vocabulary, catalog) = (Forms { snapshot, access }, &snapshot.catalog);
        let mut lexical = Self { as_typed: true, ..Self::default() };
        let mut matched = Vec::new();
        for clause in &query.clauses {
            let (mut forms, mut weight) = (vocabulary.of(&clause.pattern)?, clause.weight);
            let mut postings = Postings::read(snapshot, &forms, eligible)?;
            if let Pattern::Word(term) = &clause.pattern
                && clause.correctable
                && postings.is_empty()
                && !is_known(&vocabulary, &forms)?
                && let Some(meant) = spelling::correct(&vocabulary, term)?
            {
                forms = vocabulary.of(&Pattern::Word(meant.clone()))?;
                postings = Postings::read(snapshot, &forms, eligible)?;
                weight *= knob("corr", 0.5);
                lexical.corrected.extend((!postings.is_empty()).then(|| (term.clone(), meant)));
            }
            if let Pattern::Word(term) = &clause.pattern
                && let Some(meant) = spelling::corrected_by_stem(&vocabulary, term, &forms)?
            {
                lexical.corrected.entry(term.clone()).or_insert(meant);
            }
            lexical.as_typed &=
                !clause.is_main() || postings.by_chunk().flatten().any(|posting| posting.nearness == Nearness::Exact);
            lexical.highlighter.add(&forms);
            let (all, holding) = (eligible.count as f32, postings.by_chunk().count() as f32);
            let rarity = (1.0 + (all - holding + 0.5) / (holding.max(1.0) + 0.5)).ln();
            matched.push(Matched { clause, postings, worth: weight * rarity });
        }

        for required in matched.iter().filter(|matched| matched.clause.required) {
            eligible.keep_only(catalog, required.postings.chunks());
        }
        for pattern in &query.excluded {
            for chunk in Postings::read(snapshot, &vocabulary.of(pattern)?, eligible)?.chunks() {
                if let Some(entry) = catalog.document_of(chunk).filter(|_| eligible.contains(chunk)) {
                    eligible.remove(catalog, entry);
                }
            }
        }

        let scoring = Scoring::new(query, eligible);
        for one in &matched {
            let scored = |postings: &[Posting]| {
                let chunk = postings[0].chunk;
                Scored { chunk, score: one.worth * scoring.strength(postings, catalog.slot(chunk).length) }
            };
            if let Pattern::Literal { terms, text } = &one.clause.pattern {
                // Enough to pass any chunk that has only the name's parts.
                let positions = one.clause.position..one.clause.position + terms.len() as u32;
                let parts: f32 = matched
                    .iter()
                    .filter(|part| positions.contains(&part.clause.position))
                    .map(|part| part.worth)
                    .sum();
                let score = parts * if query.breadth <= 2 { 3.0 } else { knob("lit", 0.3) };
                let holding = holding_literal(snapshot, &one.postings, text)?;
                lexical.add(holding.iter().map(|chunk| Scored { chunk: *chunk, score }));
                lexical.literal.extend(holding);
            } else if one.clause.is_main() {
                lexical.par += one.worth;
            } else if let Pattern::Phrase(_) = one.clause.pattern {
                let score = one.clause.weight
                    * matched.iter().filter(|word| word.clause.is_main()).map(|word| word.worth).sum::<f32>();
                lexical.add(one.postings.chunks().map(|chunk| Scored { chunk, score }));
                continue;
            }
            if !matches!(one.clause.pattern, Pattern::Literal { .. }) || query.breadth <= 2 {
                lexical.add(one.postings.by_chunk().map(scored));
            }
        }
        lexical.scores.retain(|scored| eligible.contains(scored.chunk));
        lexical.best = shortlist(snapshot, lexical.scores.iter().copied(), 60 + limit * 4);
        add_nearness(&mut lexical.best, &matched);
        Ok(lexical)
    }

    /// Merges scores that come by chunk id.
    fn add(&mut self, more: impl Iterator<Item = Scored>) {
        let mut merged = Vec::with_capacity(self.scores.len() + more.size_hint().1.unwrap_or(0));
        let mut earlier = self.scores.iter().copied().peekable();
        for mut scored in more {
            merged.extend(std::iter::from_fn(|| earlier.next_if(|other| other.chunk < scored.chunk)));
            scored.score += earlier.next_if(|other| other.chunk == scored.chunk).map_or(0.0, |other| other.score);
            merged.push(scored);
        }
        merged.extend(earlier);
        self.scores = merged;
    }

    /// Of any chunk, without the nearness that only the best are judged on.
    pub fn score_of(&self, chunk: u32) -> f32 {
        self.scores.binary_search_by_key(&chunk, |scored| scored.chunk).map_or(0.0, |at| self.scores[at].score)
    }
}

/// Whether the caller has the word somewhere, though maybe not within the filters.
fn is_known(vocabulary: &Forms, forms: &[Form]) -> Result<bool> {
    forms.iter().try_fold(false, |known, form| Ok(known || vocabulary.visible_count(form)? > 0))
}

struct Scoring {
    average_length: f32,
    /// By `Nearness`.
    discounts: [f32; 4],
    k1: f32,
    b: f32,
    heading: f32,
    name: f32,
}

impl Scoring {
    fn new(query: &Query, eligible: &ChunkSet) -> Self {
        // A lone word means that very form; in a sentence, the inflection is grammar.
        let strictness =
            knob("strict", 0.1) + 1.0 / (query.breadth * query.breadth) as f32 * (1.0 - knob("strict", 0.1));
        Self {
            average_length: (eligible.word_count as f32 / eligible.count as f32).max(1.0),
            discounts: [0.7, 0.65, 0.55, 0.0].map(|loss| 1.0 - loss * strictness),
            k1: knob("k1", 1.2),
            b: knob("b", 0.75),
            heading: knob("heading", 1.0),
            name: knob("name", 1.0),
        }
    }

    /// BM25's saturating frequency: 1 for one exact occurrence in a chunk of ordinary length.
    fn strength(&self, postings: &[Posting], length: u16) -> f32 {
        let (mut in_body, mut in_heading, mut in_name, mut nearest) = (0.0, false, false, Nearness::Part);
        for posting in postings {
            in_body += f32::from(posting.in_body) * if posting.nearness == Nearness::Part { 0.5 } else { 1.0 };
            (in_heading, in_name) = (in_heading | posting.in_heading, in_name | posting.in_name);
            nearest = nearest.max(posting.nearness);
        }
        let frequency = in_body / (1.0 - self.b + self.b * f32::from(length) / self.average_length)
            + f32::from(in_heading) * self.heading
            + f32::from(in_name) * self.name;
        self.discounts[nearest as usize] * frequency * (self.k1 + 1.0) / (frequency + self.k1)
    }
}

fn holding_literal(snapshot: &Snapshot, postings: &Postings, literal: &str) -> Result<Vec<u32>> {
    let holds = |text: &str| {
        let text = fold(text);
        // `v2.4.1` is not in `v2.4.10`.
        text.match_indices(literal).any(|(at, _)| {
            !literal.ends_with(char::is_alphanumeric) || !text[at + literal.len()..].starts_with(char::is_alphanumeric)
        })
    };
    let mut holding = Vec::new();
    for chunk in postings.chunks().take(LITERALS_CHECKED) {
        let named =
            snapshot.catalog.document_of(chunk).is_some_and(|entry| holds(entry.path.as_str()) || holds(&entry.title));
        if named || holds(&snapshot.chunk(chunk)?.text) {
            holding.push(chunk);
        }
    }
    Ok(holding)
}

/// Rewards words that were typed side by side and stand close together, most of all as they were typed.
fn add_nearness(best: &mut [Scored], matched: &[Matched]) {
    let mut words: Vec<&Matched> =
        matched.iter().filter(|one| one.clause.is_main() && !one.postings.is_empty()).collect();
    words.sort_by_key(|one| one.clause.position);
    let (weight, loose) = (knob("prox", 0.4), knob("loose", 0.7));
    for pair in words.windows(2) {
        let typed_gap = (pair[1].clause.position - pair[0].clause.position) as i32;
        let closeness = |gap: i32| {
            if gap == typed_gap { 1.0 } else { loose / (gap.abs().max(1) as f32).sqrt() * f32::from(gap.abs() <= 20) }
        };
        for scored in best.iter_mut() {
            let seconds = pair[1].postings.places_in(scored.chunk);
            let gaps = pair[0]
                .postings
                .places_in(scored.chunk)
                .flat_map(|first| seconds.clone().map(move |second| first.distance_to(second)));
            scored.score += weight * pair[0].worth.min(pair[1].worth) * gaps.map(closeness).fold(0.0, f32::max);
        }
    }
}
