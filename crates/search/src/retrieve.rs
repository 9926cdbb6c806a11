//! Second stage: the chunks that words, meaning and titles put forward.

use std::sync::Arc;

use anyhow::Result;
use index::{ChunkSet, Entry, Label, MeaningView, Probe, View};
use text::query::{Pattern, Query};
use text::{fold, words};

use crate::alongside::alongside;
use crate::best::best;
use crate::candidate::{Candidate, Ranking};
use crate::tuning::retrieve::NARROWED_SHORTLIST;
use crate::understand::Question;
use crate::words::{Evidence, WordMatches};
use crate::{Answer, Mode, Notice};

#[derive(Default)]
pub struct Retrieved {
    pub candidates: Vec<Candidate>,
    pub evidence: Evidence,
    /// `None` when meaning was not used.
    pub highest_affinity: Option<f32>,
    pub subject: Option<Probe>,
    pub unknown: Vec<String>,
    /// All but its hits.
    pub answer: Answer,
}

/// The openings of these documents, which need no ranking.
pub fn listing(entries: Vec<Arc<Entry>>) -> Ranking {
    Ranking { candidates: entries.iter().map(|entry| Candidate::new(entry.id, entry)).collect(), ..Ranking::default() }
}

/// By chunk id.
struct Affinities {
    by_chunk: Vec<f32>,
    /// For a sentence only.
    by_segment: Option<Vec<f32>>,
    subject: Probe,
}

impl Affinities {
    fn of(meaning: &MeaningView, question: &Question) -> Option<Self> {
        let Question { query, within, subject, .. } = question;
        let whole = meaning.probe(&query.plain)?;
        let by_chunk = meaning.by_chunk(&whole, within);
        if query.is_key_words() {
            return Some(Self { by_chunk, by_segment: None, subject: whole });
        }
        let subject = if *subject == query.plain { whole } else { meaning.probe(subject)? };
        Some(Self { by_chunk, by_segment: Some(meaning.by_segment(&subject, within)), subject })
    }

    fn lists(&self) -> impl Iterator<Item = &[f32]> {
        [&self.by_chunk].into_iter().chain(&self.by_segment).map(Vec::as_slice)
    }
}

pub fn retrieve(view: &View, question: &Question) -> Result<Retrieved> {
    let Question { request, query, .. } = question;
    let wants_meaning = request.mode != Mode::Keyword && !query.clauses.is_empty();
    let meaning = view.meaning().filter(|_| wants_meaning);
    let is_narrowed = question.period.is_some() || question.scopes().next().is_some();
    let by_words = || WordMatches::find(view, question, meaning.is_some() || is_narrowed || request.exhaustive);
    let (matches, affinities) = match &meaning {
        Some(meaning) => alongside(by_words, || Affinities::of(meaning, question)),
        None => (by_words(), None),
    };
    let mut matches = matches?;

    let mut chunks = Vec::new();
    let mut put_forward = |within: &ChunkSet, count: usize| {
        chunks.extend(best(view, within, matches.scores(), 0.0, count).iter().map(|scored| scored.chunk));
        for list in affinities.iter().flat_map(Affinities::lists) {
            chunks.extend(best(view, within, list, 0.0, count).iter().map(|scored| scored.chunk));
        }
    };
    put_forward(&matches.eligible, question.shortlist());
    for (_, scope) in question.scopes() {
        let scoped = scope.documents().filter_map(|id| view.document_of(id)).flat_map(|entry| entry.chunks());
        put_forward(&matches.eligible.only(scoped), NARROWED_SHORTLIST);
    }
    let mut spelling_day = Vec::new();
    if let Some(period) = question.period {
        spelling_day = if period.first == period.last { view.spelling_out(period.first)? } else { Vec::new() };
        put_forward(
            &matches.eligible.only(view.dated_in(period).into_iter().chain(spelling_day.iter().copied())),
            NARROWED_SHORTLIST,
        );
    }
    let mut titled = if request.mode == Mode::Semantic { Vec::new() } else { titled(view, query, &matches)? };
    titled.retain(|entry| matches.eligible.contains(entry.id));
    titled.truncate(request.limit);
    chunks.extend(titled.iter().map(|entry| entry.id));
    chunks.sort_unstable();
    chunks.dedup();

    let known = |list: &[f32], chunk: u32| Some(list[chunk as usize]).filter(|affinity| !affinity.is_nan());
    let candidate = |chunk: u32| {
        Some(Candidate {
            by_meaning: affinities.as_ref().and_then(|all| known(&all.by_chunk, chunk)),
            by_segment: affinities.as_ref().and_then(|all| known(all.by_segment.as_ref()?, chunk)),
            date: view.date(chunk),
            spells_day: spelling_day.contains(&chunk),
            is_titled: titled.iter().any(|entry| entry.id == chunk),
            ..Candidate::new(chunk, view.document_of(chunk)?)
        })
    };
    let mut candidates: Vec<Candidate> = chunks.into_iter().filter_map(candidate).collect();
    matches.judge(&mut candidates);
    let highest_affinity =
        affinities.as_ref().map(|_| candidates.iter().filter_map(|one| one.by_meaning).fold(0.0, f32::max));
    let unknown =
        question.names.iter().filter(|name| !matches.has_found(name.position)).map(|name| name.text.clone()).collect();

    let mut answer = Answer { corrected: matches.corrected, highlighter: matches.highlighter, ..Answer::default() };
    if wants_meaning && affinities.is_none() && (view.expects_meaning() || request.mode == Mode::Semantic) {
        answer.notices.push(Notice::WordsAlone);
    }
    Ok(Retrieved {
        candidates,
        evidence: matches.evidence,
        highest_affinity,
        subject: affinities.map(|all| all.subject),
        unknown,
        answer,
    })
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
