//! Second stage: the chunks that words, meaning, names, times and titles put forward.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::Result;
use index::{ChunkSet, Entry, Label, MeaningView, Probe, View};
use text::query::{Pattern, Query};
use text::{fold, words};

use crate::best::{best, for_each_above};
use crate::candidate::{Bond, Candidate, Ranking};
use crate::threads::alongside;
use crate::tuning::retrieve::*;
use crate::understand::{Probes, Question, Scope};
use crate::words::WordMatches;
use crate::{Answer, Mode, Notice, Sort};

/// Its candidates have their signals, but no score yet.
#[derive(Default)]
pub struct Retrieved(pub Ranking);

/// A candidate with what the index knows of its chunk, and nothing of the question.
pub fn candidate(view: &View, chunk: u32) -> Option<Candidate> {
    Some(Candidate { date: view.date(chunk), ..Candidate::new(chunk, view.document_of(chunk)?) })
}

/// These need no ranking.
pub fn listing(view: &View, chunks: Vec<u32>) -> Ranking {
    Ranking {
        candidates: chunks.into_iter().filter_map(|chunk| candidate(view, chunk)).collect(),
        ..Ranking::default()
    }
}

/// By chunk id.
struct Affinities {
    by_chunk: Vec<f32>,
    /// For a sentence only.
    by_segment: Option<Vec<f32>>,
    subject: Probe,
}

impl Affinities {
    fn of(meaning: &MeaningView, question: &Question, within: &ChunkSet) -> Option<Self> {
        let Question { query, subject, .. } = question;
        let probes = question.probes.get_or_init(|| {
            let whole = meaning.probe(&query.plain)?;
            let is_the_whole = query.is_key_words() || *subject == query.plain || words(subject).next().is_none();
            Some(Probes { subject: if is_the_whole { whole.clone() } else { meaning.probe(subject)? }, whole })
        });
        let Probes { whole, subject } = probes.as_ref()?;
        let by_segment = (!query.is_key_words()).then(|| meaning.by_segment(subject, within));
        Some(Self { by_chunk: meaning.by_chunk(whole, within), by_segment, subject: subject.clone() })
    }

    fn lists(&self) -> impl Iterator<Item = &[f32]> {
        [&self.by_chunk].into_iter().chain(&self.by_segment).map(Vec::as_slice)
    }
}

pub fn retrieve(view: &View, question: &Question, within: &ChunkSet) -> Result<Retrieved> {
    let Question { request, query, .. } = question;
    let wants_meaning = request.mode != Mode::Keyword && !query.clauses.is_empty();
    let meaning = view.meaning().filter(|_| wants_meaning);
    let looks_past_the_best = meaning.is_some()
        || !question.setting_positions.is_empty()
        || request.sort == Sort::Newest
        || request.is_browsed;
    let by_words = || WordMatches::find(view, question, within, looks_past_the_best || request.exhaustive);
    let (matches, affinities) = match &meaning {
        Some(meaning) => alongside(by_words, || Affinities::of(meaning, question, within)),
        None => (by_words(), None),
    };
    let mut matches = matches?;

    let spelling_day = match question.period {
        Some(period) if period.first == period.last => view.spelling_out(period.first)?,
        _ => Vec::new(),
    };
    let mut titled = if request.mode == Mode::Semantic { Vec::new() } else { titled(view, query, &matches)? };
    titled.retain(|entry| matches.eligible.contains(entry.id));
    titled.truncate(request.most_results());
    let mut chunks = shortlist(view, question, &matches, affinities.as_ref(), &spelling_day);
    chunks.extend(titled.iter().map(|entry| entry.id));
    chunks.sort_unstable();
    chunks.dedup();

    let mut candidates = Vec::with_capacity(chunks.len());
    candidates.extend(chunks.into_iter().filter_map(|chunk| candidate(view, chunk)));
    matches.describe(&mut candidates);
    for candidate in &mut candidates {
        let known = |list: &Vec<f32>| Some(list[candidate.chunk as usize]).filter(|affinity| !affinity.is_nan());
        candidate.by_meaning = affinities.as_ref().and_then(|all| known(&all.by_chunk));
        candidate.by_segment = affinities.as_ref().and_then(|all| known(all.by_segment.as_ref()?));
        candidate.bonds = bonds(question, candidate);
        candidate.spells_day = spelling_day.contains(&candidate.chunk);
        candidate.is_titled = titled.iter().any(|entry| entry.id == candidate.chunk);
        if request.sort == Sort::Newest {
            candidate.day = view.day(candidate.chunk);
        }
    }
    let unmentioned = (0..question.names.len()).filter(|number| {
        let name = &question.names[*number];
        let mut scoped = name.scope.iter().flat_map(Scope::documents).filter_map(|id| view.document_of(id));
        !matches.has_found(name.position) && !scoped.any(|entry| entry.chunks().any(|chunk| within.contains(chunk)))
    });
    let unmentioned = unmentioned.collect();

    let matching = if request.is_browsed { matching(query, &matches) } else { Vec::new() };
    let mut answer =
        Answer { corrected: matches.corrected, highlighter: matches.highlighter, matching, ..Answer::default() };
    if wants_meaning && affinities.is_none() && (view.expects_meaning() || request.mode == Mode::Semantic) {
        answer.notices.push(Notice::WordsAlone);
    } else if affinities.as_ref().is_some_and(|all| is_incomplete(&all.by_chunk, within)) {
        answer.notices.push(Notice::StillEmbedding);
    }
    Ok(Retrieved(Ranking {
        candidates,
        evidence: matches.evidence,
        eligible: Some(matches.eligible),
        word_scores: Some(matches.accumulator),
        subject: affinities.map(|all| all.subject),
        unmentioned,
        answer,
        ..Ranking::default()
    }))
}

fn is_incomplete(affinities: &[f32], within: &ChunkSet) -> bool {
    let embedded = affinities.iter().filter(|affinity| !affinity.is_nan()).count();
    (embedded as f32) < within.size() as f32 * MOSTLY_EMBEDDED
}

/// With repeats.
fn shortlist(
    view: &View,
    question: &Question,
    matches: &WordMatches,
    affinities: Option<&Affinities>,
    spelling_day: &[u32],
) -> Vec<u32> {
    let lists: Vec<&[f32]> =
        [matches.scores()].into_iter().chain(affinities.into_iter().flat_map(Affinities::lists)).collect();
    let best_within = |within: &ChunkSet, count: usize| -> Vec<u32> {
        lists.iter().flat_map(|list| best(view, within, list, 0.0, count)).map(|scored| scored.chunk).collect()
    };
    let mut chunks = best_within(&matches.eligible, question.shortlist());
    for (_, scope) in question.scopes() {
        let scoped = scope.documents().filter_map(|id| view.document_of(id)).flat_map(|entry| entry.chunks());
        chunks.extend(best_within(&matches.eligible.only(scoped), NARROWED_SHORTLIST));
    }
    if let Some(period) = question.period {
        let mut timely = [&view.dated_in(period), spelling_day].concat();
        timely.retain(|chunk| matches.eligible.contains(*chunk));
        chunks.extend(best_within(&matches.eligible.only(timely.iter().copied()), NARROWED_SHORTLIST));
        if question.wants_notes_of_its_time() {
            chunks.extend(newest(view, timely, question.shortlist()));
        }
    }
    if question.request.sort == Sort::Newest {
        chunks.extend(newest(view, matching(&question.query, matches), question.shortlist()));
    }
    chunks
}

fn matching(query: &Query, matches: &WordMatches) -> Vec<u32> {
    let top = matches.scores().iter().fold(0.0, |top, score| score.max(top));
    let (floor, mut matching) = (top * least_match(query), Vec::new());
    for_each_above(matches.scores(), floor, |chunk, _| {
        matching.extend(matches.eligible.contains(chunk).then_some(chunk));
        floor
    });
    matching
}

/// What share of the best score by words makes a chunk a match, where matches are not ranked.
pub fn least_match(query: &Query) -> f32 {
    if query.breadth == 1 { LEAST_MATCH_OF_A_WORD } else { LEAST_MATCH }
}

pub fn newest(view: &View, mut chunks: Vec<u32>, count: usize) -> Vec<u32> {
    chunks.sort_by_cached_key(|chunk| {
        (Reverse(view.day(*chunk)), view.document_of(*chunk).map(|entry| &entry.path), *chunk)
    });
    chunks.truncate(count);
    chunks
}

pub fn bonds(question: &Question, candidate: &Candidate) -> Vec<Bond> {
    let document = &candidate.document.id;
    let bonds = question.scopes().map(|(name, scope)| {
        if scope.filed.contains(document) || scope.named.contains(document) {
            Bond::Home
        } else if scope.linking.contains(document)
            || candidate.found.iter().any(|found| found.typed_at == name.position)
        {
            Bond::Passing
        } else {
            Bond::None
        }
    });
    bonds.collect()
}

/// The documents whose title, alias or file name is the query, by path.
fn titled<'v>(view: &'v View, query: &Query, matches: &WordMatches) -> Result<Vec<&'v Arc<Entry>>> {
    let mut entries = view.labelled(Label::Title(&query.plain))?;
    // Labels drop accents and punctuation, which are all that tells `resume` from `Résumé`, or `.env` from `Env`.
    match query.clauses.first().map(|clause| &clause.pattern) {
        Some(Pattern::Word(term)) if query.clauses.len() == 1 && matches.evidence.is_as_typed => {
            let has_other_accents = |title: String| title != *term && fold(&title) == fold(term);
            entries.retain(|entry| !words(&entry.title).next().is_some_and(|word| has_other_accents(word.term())));
        }
        Some(Pattern::Literal { .. }) if query.breadth == 1 && !matches.literal.is_empty() => {
            entries.retain(|entry| matches.literal.contains(&entry.id));
        }
        _ => {}
    }
    if entries.is_empty() {
        entries = view.labelled(Label::FileName(&query.plain))?;
        entries.retain(|entry| entry.path.file_name().to_lowercase().starts_with(&query.plain.to_lowercase()));
    }
    entries.sort_by_key(|entry| &entry.path);
    Ok(entries)
}
