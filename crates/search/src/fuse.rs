//! Third stage: one score from words, meaning, names and time.

use jiff::civil::Date;
use text::wording::Tense;

use crate::Mode;
use crate::candidate::{Bond, Candidate, Evidence, Ranking, Style, Tier};
use crate::retrieve::Retrieved;
use crate::tuning::{literal, lookup, question as weights, scope, time};
use crate::understand::Question;

pub fn fuse(question: &Question, Retrieved(mut ranking): Retrieved) -> Ranking {
    ranking.style = style(question, &ranking.evidence);
    let (style, evidence, uses_meaning) = (ranking.style, ranking.evidence, ranking.subject.is_some());
    let highest = ranking.highest_affinity();
    for candidate in &mut ranking.candidates {
        candidate.tier = tier(question, candidate);
        let relevance = match style {
            Style::Question if uses_meaning => as_answer(question, &evidence, candidate, highest),
            _ => lookup::SCALE * as_match(question, &evidence, candidate, highest),
        };
        candidate.score = relevance + for_scope(candidate) + for_time(question, candidate);
    }
    let is_near = |candidate: &Candidate| {
        let affinities = candidate.by_meaning.into_iter().chain(candidate.by_segment);
        let floor = if style == Style::Question { weights::RELATED } else { lookup::RELATED };
        affinities.fold(0.0, f32::max) >= floor
    };
    let is_timely =
        |candidate: &Candidate| question.wants_notes_of_its_time() && question.is_about_the_time_of(candidate);
    ranking.candidates.retain(|one| one.by_words > 0.0 || one.tier > Tier::Ordinary || is_near(one) || is_timely(one));
    ranking.sort();
    ranking
}

fn style(question: &Question, evidence: &Evidence) -> Style {
    let is_quotation =
        evidence.is_as_typed && evidence.quoted >= lookup::LEAST_QUOTED && !question.asking.is_interrogative;
    if question.query.is_key_words() || is_quotation || question.is_only_a_time() {
        Style::Lookup
    } else {
        Style::Question
    }
}

fn tier(question: &Question, candidate: &Candidate) -> Tier {
    let asks_for_a_name = question.query.breadth <= literal::MOST_BREADTH || question.query.has_identifier();
    if candidate.is_titled {
        Tier::Title
    } else if question.is_only_a_time() && question.is_about_the_time_of(candidate) {
        Tier::Dated
    } else if candidate.holds_literal && asks_for_a_name && question.request.mode != Mode::Semantic {
        Tier::Literal
    } else {
        Tier::Ordinary
    }
}

/// From 0 to 1. Words lead, and meaning orders those that have them.
fn as_match(question: &Question, evidence: &Evidence, candidate: &Candidate, highest: f32) -> f32 {
    let words = candidate.by_words / evidence.top_score;
    // A chunk that is not embedded yet is judged on its words alone.
    let Some(affinity) = candidate.by_meaning else { return words };
    let query = &question.query;
    let is_name = query.breadth == 1 && evidence.is_as_typed;
    let (weight, words) = if question.request.mode == Mode::Semantic {
        (0.0, words)
    } else if is_name || (query.is_key_words() && evidence.coverage() > lookup::FULL_COVERAGE) {
        // Squared, so that meaning reorders less among those that hold all the words, and more among the rest.
        (lookup::KEY_WORDS_WEIGHT, words * words)
    } else {
        (weight_of_words(evidence), words)
    };
    let shortfall = highest.max(lookup::CLEAR) - affinity;
    let meaning = (1.0 - shortfall / lookup::AFFINITY_RANGE).max(0.0) + lookup::TRACE * (1.0 - shortfall);
    (weight * words + meaning) / (weight + 1.0)
}

/// Against meaning's 1. Codes, rare terms and quotations want words.
fn weight_of_words(evidence: &Evidence) -> f32 {
    let in_unique_words = evidence.top_score / (evidence.chunk_count as f32 + 1.0).ln();
    let weight = if evidence.has_code { 1.0 } else { (in_unique_words / lookup::FULL_EVIDENCE).min(1.0) };
    let quoted = if evidence.is_as_typed { evidence.quoted.powi(3) } else { 0.0 };
    weight + (lookup::QUOTATION_WEIGHT - weight) * quoted
}

/// Meaning leads, most of all that of the best segment.
fn as_answer(question: &Question, evidence: &Evidence, candidate: &Candidate, highest: f32) -> f32 {
    let words = candidate.by_words / evidence.top_score;
    // A chunk that is not embedded yet is taken to be as near in meaning as it is in words.
    let whole = candidate.by_meaning.unwrap_or(highest.max(lookup::CLEAR) - lookup::AFFINITY_RANGE * (1.0 - words));
    let meaning = weights::CHUNK * whole + weights::SEGMENT * candidate.by_segment.unwrap_or(whole);
    match question.request.mode {
        Mode::Semantic => meaning,
        _ => meaning + weights::WORDS * words + weights::LITERAL * f32::from(candidate.holds_literal),
    }
}

fn for_scope(candidate: &Candidate) -> f32 {
    scope::HOME * candidate.share_bound(Bond::Home) + scope::PASSING * candidate.share_bound(Bond::Passing)
}

fn for_time(question: &Question, candidate: &Candidate) -> f32 {
    if question.is_about_the_time_of(candidate) && question.wants_notes_of_its_time() {
        return time::OF_THE_TIME;
    }
    let horizon = question.horizon();
    let freshness = |date: Date| (-(horizon.duration_since(date).as_hours() as f32) / 24.0 / time::FADING_DAYS).exp();
    let by_date = match candidate.date {
        Some(date) if date > horizon && horizon < question.today => time::TOO_LATE,
        Some(date) if question.asking.tense == Tense::Beginning => time::NOT_THE_FIRST * freshness(date.min(horizon)),
        Some(date) if date <= horizon && candidate.is_own() => time::FRESH * freshness(date),
        _ => 0.0,
    };
    by_date + if candidate.says_it_is_superseded() && !question.looks_back() { time::SUPERSEDED } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;
    use text::dates::Period;
    use text::query::Query;

    use super::*;

    fn order(question: &Question, candidates: Vec<Candidate>) -> Vec<u32> {
        let evidence = Evidence { top_score: 10.0, ideal_score: 10.0, chunk_count: 1000, ..Evidence::default() };
        let ranking = fuse(question, Retrieved(Ranking { candidates, evidence, ..Ranking::default() }));
        ranking.candidates.iter().map(|candidate| candidate.chunk).collect()
    }

    fn asking(typed: &str) -> Question {
        Question { query: Query::parse(typed), timeless: typed.into(), today: date(2027, 1, 4), ..Question::default() }
    }

    fn matching(chunk: u32, by_words: f32) -> Candidate {
        Candidate { by_words, ..Candidate::at("a.md", chunk) }
    }

    #[test]
    fn a_title_and_then_an_exact_name_come_before_any_score() {
        let candidates = vec![
            matching(1, 10.0),
            Candidate { holds_literal: true, ..matching(2, 2.0) },
            Candidate { is_titled: true, ..matching(3, 0.0) },
        ];
        assert_eq!(order(&asking("v2.4.1"), candidates), [3, 2, 1]);
    }

    #[test]
    fn a_note_of_the_named_client_beats_a_slightly_better_one_of_another() {
        let candidates = vec![
            Candidate { bonds: vec![Bond::None], ..matching(1, 10.0) },
            Candidate { bonds: vec![Bond::Home], ..matching(2, 8.0) },
        ];
        assert_eq!(order(&asking("le délai du contrat Belmare"), candidates), [2, 1]);
    }

    #[test]
    fn asked_about_march_a_note_of_december_beats_one_of_june() {
        let march = Period { first: date(2026, 3, 1), last: date(2026, 3, 31) };
        let dated = |chunk, by_words, day| Candidate { date: Some(day), ..matching(chunk, by_words) };
        let candidates = vec![dated(1, 10.0, date(2026, 6, 1)), dated(2, 8.0, date(2025, 12, 1))];
        assert_eq!(order(&Question { period: Some(march), ..asking("le tarif du garage") }, candidates), [2, 1]);
    }
}
