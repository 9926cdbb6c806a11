//! Do the notes hold an answer at all?

use crate::Doubt;
use crate::candidate::{Candidate, Ranking, Style, Tier};
use crate::tuning::doubt::*;
use crate::understand::{Name, Question};

pub fn doubt(question: &Question, ranking: &Ranking) -> Option<Doubt> {
    let unmentioned = || ranking.unmentioned.iter().map(|number| &question.names[*number]);
    let leader = ranking.candidates.first();
    let is_sure = leader.is_some_and(|leader| {
        // A word of the dictionary may be found by its meaning, unless it names a scope that the filters leave out.
        let is_needed = |name: &Name| name.is_unusual || name.scope.is_some() || ranking.subject.is_none();
        let lacks_a_name = unmentioned().any(|name| name.is_capitalised && is_needed(name));
        leader.tier > Tier::Literal || (!lacks_a_name && is_close(question, ranking))
    });
    let words: Vec<&Name> = unmentioned().collect();
    // Neighbouring words are one name, as in "Royaume-Uni".
    let runs = words.chunk_by(|one, next| next.place.start == one.place.end + 1);
    let names: Vec<String> =
        runs.map(|run| question.query.plain[run[0].place.start..run[run.len() - 1].place.end].into()).collect();
    match (is_sure, names.is_empty(), leader) {
        (true, ..) | (false, true, None) => None,
        (false, true, Some(_)) => Some(Doubt::NothingClose),
        (false, false, _) => Some(Doubt::Unmentioned { names, is_filtered: !question.request.filter.is_empty() }),
    }
}

fn is_close(question: &Question, ranking: &Ranking) -> bool {
    let leader = &ranking.candidates[0];
    if leader.tier == Tier::Literal || (question.wants_notes_of_its_time() && question.is_about_the_time_of(leader)) {
        return true;
    }
    let best = &ranking.candidates[..ranking.candidates.len().min(MOST_WEIGHED)];
    let affinities: Option<Vec<f32>> = best.iter().map(affinity).collect();
    match affinities.filter(|_| ranking.style == Style::Question) {
        Some(affinities) => odds_of_an_answer(question, ranking, &affinities) > LEAST_ODDS,
        None => ranking.evidence.coverage() >= LEAST_COVERAGE || ranking.highest_affinity() >= CLOSE,
    }
}

/// That of its best line; `None` while it has no vector.
fn affinity(candidate: &Candidate) -> Option<f32> {
    candidate.reading.as_ref().and_then(|reading| reading.best_line()?.affinity).or(candidate.by_meaning)
}

/// `affinities` are those of the best candidates, in order.
fn odds_of_an_answer(question: &Question, ranking: &Ranking, affinities: &[f32]) -> f32 {
    let highest = affinities.iter().copied().fold(0.0, f32::max);
    let judgement = ranking.candidates.iter().filter_map(|candidate| candidate.judgement).reduce(f32::max);
    // The reranker thinks better of any passage that comes with the question's names.
    let for_names = if question.scopes().next().is_some() { NAMES } else { 0.0 };
    let lacks_a_capitalised_word = ranking.unmentioned.iter().any(|number| question.names[*number].is_capitalised);
    AFFINITY * ((affinities[0] + highest) / 2.0 - EVEN_AFFINITY)
        + judgement.map_or(0.0, |judgement| JUDGEMENT * (judgement - USUAL_JUDGEMENT) + for_names)
        + UNMENTIONED * f32::from(lacks_a_capitalised_word)
}
