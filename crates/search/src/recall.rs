//! Would a note help with this prompt? Nobody asked, so nothing is the usual answer.
//!
//! The prompt is ranked as a question is, without the reranker, and a few signs then say whether to speak at all.

use std::sync::Arc;

use anyhow::Result;
use foundation::conversations::is_conversation;
use index::documents::{Documents, Filter};
use index::{Entry, Label, View};
use jiff::civil::Date;
use text::markdown::segments::{Kind, plain};
use text::wording::{own_things, speaks_of_own_things, tells_of_a_decision};
use text::{fold, words};

use crate::candidate::{Bond, Candidate, Evidence, Ranking};
use crate::reading::{Line, Reading};
use crate::retrieve::retrieve;
use crate::tuning::recall::*;
use crate::understand::{Intent, Question, understand};
use crate::{Request, conversations, rank, rerank};

pub struct Recalled {
    pub document: Arc<Entry>,
    pub date: Option<Date>,
    /// The one that matters, without its marks.
    pub line: String,
}

/// Best first, and a conversation last. `unwanted` are the notes of the conversation that is under way.
pub fn recall(documents: &Documents, prompt: &str, unwanted: &[&Entry]) -> Result<Vec<Recalled>> {
    let (view, query) = (&documents.view, as_query(prompt));
    let request = Request { is_tentative: true, ..Request::new(&query, Filter::default()) };
    let Intent::Find(question, mut within) = understand(view, &request)? else { return Ok(Vec::new()) };
    if question.query.breadth == 0 {
        return Ok(Vec::new());
    }
    let of_conversations = conversations::retrieve_apart(view, &question, &mut within)?;
    let (mut pointers, mut of_conversation) = (Vec::new(), None);
    for mut retrieved in [retrieve(view, &question, &within)?].into_iter().chain(of_conversations) {
        retrieved.0.candidates.retain(|candidate| unwanted.iter().all(|entry| entry.id != candidate.document.id));
        for mut candidate in worth_telling(view, &question, rank(documents, &question, retrieved)?)? {
            let Some(reading) = candidate.reading.take() else { continue };
            let pointer = |line| Recalled { document: candidate.document.clone(), date: candidate.date, line };
            if is_conversation(&candidate.document.path) {
                of_conversation = of_conversation.or_else(|| lasting_line(&question, &reading).map(pointer));
            } else {
                pointers.push(pointer(best_line(&reading).unwrap_or_else(|| candidate.document.title.to_string())));
            }
        }
    }
    pointers.truncate(MOST_POINTERS - usize::from(of_conversation.is_some()));
    pointers.extend(of_conversation);
    Ok(pointers)
}

/// Without blocks of code, the middle of a long text, and the signs that a search takes for operators.
fn as_query(prompt: &str) -> String {
    let prose: String = prompt.split("```").step_by(2).collect();
    let prose = prose.trim();
    let start = prose.floor_char_boundary(PROMPT_START);
    let end = prose.ceil_char_boundary(prose.len().saturating_sub(PROMPT_END)).max(start);
    let kept = [&prose[..start], &prose[end..]].join(if end > start { " " } else { "" });
    let pieces = kept.split(|c: char| c.is_whitespace() || "\"«»“”„*".contains(c));
    pieces.map(|piece| piece.trim_start_matches('-')).filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The best chunk of each of the leading documents, read; or none.
fn worth_telling(view: &View, question: &Question, mut ranking: Ranking) -> Result<Vec<Candidate>> {
    let named = named_after_own_things(view, question)?;
    let is_named = |candidate: &Candidate| named.contains(&candidate.document.id);
    for candidate in ranking.candidates.iter_mut().filter(|candidate| is_named(candidate)) {
        candidate.score += NAMED;
    }
    ranking.sort();
    let Ranking { candidates, subject, evidence, .. } = ranking;
    let mut leaders: Vec<Candidate> = Vec::new();
    for mut candidate in candidates {
        if leaders.len() == MOST_POINTERS || leaders.first().is_some_and(|first| candidate.score < first.score - REACH)
        {
            break;
        }
        if candidate.superseded_by.is_none() && leaders.iter().all(|leader| leader.document.id != candidate.document.id)
        {
            rerank::read(view, question, subject.as_ref(), &mut candidate)?;
            leaders.push(candidate);
        }
    }
    let for_name = NAMED * f32::from(leaders.first().is_some_and(is_named));
    let is_wanted = !leaders.is_empty() && odds_of_helping(question, &leaders, &evidence) + for_name > 0.0;
    Ok(if is_wanted { leaders } else { Vec::new() })
}

/// "Commit my changes" is too short to be.
fn is_about_own_things(question: &Question) -> bool {
    question.query.breadth >= LEAST_BREADTH_OF_OWN && speaks_of_own_things(&question.query.plain)
}

/// "In my style" asks for the note that is called "Style guide". By document id.
fn named_after_own_things(view: &View, question: &Question) -> Result<Vec<u32>> {
    if !is_about_own_things(question) {
        return Ok(Vec::new());
    }
    let mut named = Vec::new();
    for word in own_things(&question.query.plain) {
        let entries = view.labelled(Label::NamedAfter(word))?;
        if entries.len() <= MOST_NAMESAKES {
            named.extend(entries.iter().map(|entry| entry.id));
        }
    }
    Ok(named)
}

fn odds_of_helping(question: &Question, leaders: &[Candidate], evidence: &Evidence) -> f32 {
    let highest = |sign: fn(&Candidate) -> Option<f32>| leaders.iter().filter_map(sign).reduce(f32::max);
    let of_best_line = |candidate: &Candidate| {
        let of_line = candidate.reading.as_ref().and_then(|reading| reading.best_line()?.affinity);
        of_line.into_iter().chain(candidate.by_segment).reduce(f32::max).or(candidate.by_meaning)
    };
    let rare_words = leaders.iter().map(|one| rare_words(one, evidence)).fold(0.0, f32::max).min(MOST_RARE_WORDS);
    let for_meaning = match highest(|one| one.by_meaning).zip(highest(of_best_line)) {
        Some((of_chunk, of_line)) => AFFINITY * ((of_chunk + of_line) / 2.0 - USUAL_AFFINITY),
        None => WITHOUT_MEANING + RARE_WORD_WITHOUT_MEANING * rare_words,
    };
    let chunk_count = highest(|one| Some(one.document.chunk_count.clamp(1, MOST_CHUNKS) as f32)).unwrap_or(1.0);
    PRIOR
        + for_meaning
        + RARE_WORD * rare_words
        + HOME * highest(|one| Some(one.share_bound(Bond::Home))).unwrap_or(0.0)
        + BREADTH * (question.query.breadth.min(MOST_BREADTH) as f32).ln()
        + OWN_THINGS * f32::from(is_about_own_things(question))
        + LENGTH * chunk_count.ln()
}

/// Its score by words, counted in words that no other chunk holds.
fn rare_words(candidate: &Candidate, evidence: &Evidence) -> f32 {
    // Among a handful of notes no word can be rare, so they are taken to stand among others that hold none.
    let for_each_word = (FEWEST_CHUNKS / evidence.chunk_count as f32).ln().max(0.0);
    let words_found = candidate.found.chunk_by(|one, next| one.typed_at == next.typed_at).count();
    (candidate.by_words + for_each_word * words_found as f32) / (evidence.unique_word_score + for_each_word)
}

/// Without the headings above it, unless it is nothing else.
fn text_of(reading: &Reading, number: usize) -> String {
    let line = &reading.lines[number];
    let body: Vec<&str> = reading.text_of(line).lines().filter(|text| !text.starts_with('#')).collect();
    let body = plain(&body.join("\n"));
    if line.segment.kind == Kind::Row || body.is_empty() { reading.gist_of(number) } else { body }
}

fn highest_line(reading: &Reading, score: impl Fn(usize, &Line) -> Option<f32>) -> Option<String> {
    let lines = reading.lines.iter().enumerate().filter(|(_, line)| line.segment.has_vector());
    let scored = lines.filter_map(|(number, line)| Some((number, score(number, line)?)));
    scored.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(number, _)| text_of(reading, number))
}

fn best_line(reading: &Reading) -> Option<String> {
    highest_line(reading, |number, line| Some(if number == reading.best { f32::MAX } else { line.score }))
}

/// People ask the same everyday things again and again, and being reminded of that is no help. So a conversation must
/// have settled something, or be about a name.
fn lasting_line(question: &Question, reading: &Reading) -> Option<String> {
    let asked = fold(&question.query.plain);
    let is_about_a_name =
        question.names.iter().any(|name| name.is_capitalised && (name.is_unusual || name.scope.is_some()));
    let top = reading.lines.iter().map(|line| line.score).fold(f32::MIN, f32::max);
    highest_line(reading, |number, line| {
        let text = text_of(reading, number);
        let new_words = words(&fold(&text)).filter(|word| !asked.contains(word.text)).count();
        let is_a_decision = tells_of_a_decision(&text);
        let is_news = new_words >= FEWEST_NEW_WORDS && (is_a_decision || !text.ends_with('?'));
        let is_on_the_subject = question.query.breadth >= LEAST_BREADTH_FOR_CONVERSATION && !line.found.is_empty();
        let is_lasting = is_about_a_name || (is_on_the_subject && (is_a_decision || tells_of_a_decision(&asked)));
        (is_news && is_lasting && line.score > top - LINE_REACH)
            .then_some(line.score + DECISION * f32::from(is_a_decision))
    })
}

#[cfg(test)]
mod tests {
    use text::query::Query;

    use super::*;

    #[test]
    fn for_any_prompt_the_query_is_short_and_has_no_operator() {
        let pieces = ["\"", "«", " -draft", "```", "é", "word ", "*", "\n", &"long ".repeat(60)];
        property::for_strings(&pieces, 2000, |prompt| {
            let (query, parsed) = (as_query(prompt), Query::parse(&as_query(prompt)));
            assert!(query.len() <= PROMPT_START + PROMPT_END + 1);
            assert!(parsed.excluded.is_empty() && parsed.clauses.iter().all(|clause| !clause.required));
        });
    }
}
