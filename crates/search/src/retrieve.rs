//! Second stage: the chunks that words, meaning and titles put forward.

use std::sync::Arc;

use anyhow::Result;
use index::{Entry, Label, View};
use text::query::{Pattern, Query};
use text::{fold, words};

use crate::alongside::alongside;
use crate::best::best;
use crate::candidate::{Candidate, Ranking};
use crate::tuning::retrieve::RELATED;
use crate::understand::Question;
use crate::words::{Evidence, WordMatches};
use crate::{Answer, Mode, Notice};

#[derive(Default)]
pub struct Retrieved {
    pub candidates: Vec<Candidate>,
    pub evidence: Evidence,
    /// `None` when meaning was not used.
    pub highest_affinity: Option<f32>,
    /// All but its hits.
    pub answer: Answer,
}

/// The openings of these documents, which need no ranking.
pub fn listing(entries: Vec<Arc<Entry>>) -> Ranking {
    Ranking { candidates: entries.iter().map(|entry| Candidate::new(entry.id, entry)).collect(), ..Ranking::default() }
}

pub fn retrieve(view: &View, question: &Question) -> Result<Retrieved> {
    let Question { request, query, within } = question;
    let meaning = view.meaning().filter(|_| request.mode != Mode::Keyword && !query.clauses.is_empty());
    let by_words = || WordMatches::find(view, question, meaning.is_some() || request.exhaustive);
    let (matches, affinities) = match &meaning {
        Some(meaning) => alongside(by_words, || meaning.affinities(&query.plain, within)),
        None => (by_words(), None),
    };
    let matches = matches?;

    let mut candidates = Vec::new();
    let mut put_forward = |chunk: u32, by_words: f32| {
        let Some(document) = view.document_of(chunk) else { return };
        let by_meaning = affinities.as_ref().map(|all| all[chunk as usize]).filter(|affinity| !affinity.is_nan());
        let holds_literal = matches.literal.contains(&chunk);
        candidates.push(Candidate { by_words, by_meaning, holds_literal, ..Candidate::new(chunk, document) });
    };
    matches.best.iter().for_each(|scored| put_forward(scored.chunk, scored.score));
    let mut highest_affinity = None;
    if let Some(affinities) = &affinities {
        let nearest = best(view, &matches.eligible, affinities, 0.0, question.shortlist());
        highest_affinity = Some(nearest.iter().fold(0.0, |highest, near| near.score.max(highest)));
        let listed: foldhash::HashSet<u32> = matches.best.iter().map(|scored| scored.chunk).collect();
        for near in nearest.iter().filter(|near| !listed.contains(&near.chunk)) {
            let by_words = matches.score_of(near.chunk);
            if by_words > 0.0 || near.score >= RELATED {
                put_forward(near.chunk, by_words);
            }
        }
    }
    if request.mode != Mode::Semantic {
        let titled = titled(view, query, &matches)?.into_iter().filter(|entry| matches.eligible.contains(entry.id));
        for entry in titled.take(request.limit) {
            match candidates.iter_mut().find(|candidate| candidate.chunk == entry.id) {
                Some(candidate) => candidate.is_titled = true,
                None => candidates.push(Candidate { is_titled: true, ..Candidate::new(entry.id, entry) }),
            }
        }
    }

    let mut answer = Answer { corrected: matches.corrected, highlighter: matches.highlighter, ..Answer::default() };
    if affinities.is_none() && (meaning.is_some() || (request.mode == Mode::Semantic && view.meaning().is_none())) {
        answer.notices.push(Notice::WordsAlone);
    }
    Ok(Retrieved { candidates, evidence: matches.evidence, highest_affinity, answer })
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
