//! The reranker reads the question together with each candidate that is still in doubt.

use foundation::conversations::is_conversation;
use index::View;
use text::markdown::segments::Kind;

use crate::candidate::{Bond, Candidate, Ranking};
use crate::reading::Reading;
use crate::threads::map_all;
use crate::tuning::judge::*;
use crate::understand::Question;

pub fn judge(view: &View, question: &Question, ranking: &mut Ranking) {
    // So few words are key words, even if a stop word is among them.
    let is_sentence =
        question.asking.is_interrogative || question.query.plain.split_whitespace().count() >= FEWEST_WORDS;
    let is_wanted = is_sentence && ranking.subject.is_some() && !question.request.is_tentative;
    let Some(meaning) = view.meaning().filter(|meaning| is_wanted && meaning.can_rerank()) else { return };
    let Some(lead) = ranking.candidates.first().map(|leader| leader.score) else { return };
    let is_in_doubt = |(rank, candidate): &(usize, &Candidate)| *rank < FEWEST_JUDGED || candidate.score > lead - REACH;
    // Conversations mostly follow the notes, so their order is worth less time.
    let most = if is_conversation(&ranking.candidates[0].document.path) { FEWEST_JUDGED } else { MOST_JUDGED };
    let in_doubt = ranking.candidates.iter().take(most).enumerate().take_while(is_in_doubt);
    let in_doubt = &ranking.candidates[..in_doubt.count()];
    let mut judgements: Vec<f32> = Vec::new();
    // With a limit, the order of the whole list is asked for, and not only what answers.
    let mut round = if question.request.limit.is_some() { most } else { FIRST_ROUND };
    while judgements.len() < in_doubt.len() && !is_settled(&ranking.candidates, &judgements) {
        let next = &in_doubt[judgements.len()..in_doubt.len().min(judgements.len() + round)];
        let judged = map_all(next, |candidate| meaning.judge(&question.timeless, &passage(question, candidate)));
        let Some(judged) = judged.into_iter().collect::<Option<Vec<f32>>>() else { return };
        judgements.extend(judged);
        round = LATER_ROUND;
    }

    for (candidate, judgement) in ranking.candidates.iter_mut().zip(&judgements) {
        candidate.judgement = Some(*judgement);
    }
    // The others are taken to be as good as the lesser of those.
    judgements.sort_by(f32::total_cmp);
    let lesser = judgements[judgements.len() / 4];
    for candidate in &mut ranking.candidates {
        candidate.score += WEIGHT * candidate.judgement.unwrap_or(lesser);
    }
}

/// Whether a candidate answers, and would stay ahead of the next one even if that were judged well.
fn is_settled(candidates: &[Candidate], judgements: &[f32]) -> bool {
    let hope = candidates[judgements.len()].score + WEIGHT * GOOD_JUDGEMENT;
    let mut answering = candidates.iter().zip(judgements).filter(|(_, judgement)| **judgement > FAIR_JUDGEMENT);
    answering.any(|(candidate, judgement)| candidate.score + WEIGHT * judgement > hope)
}

/// The names that it is bound to, since a client's own notes seldom spell them; its title; and its best lines.
fn passage(question: &Question, candidate: &Candidate) -> String {
    let bound = question.scopes().zip(&candidate.bonds).filter(|(_, bond)| **bond != Bond::None);
    let names: String = bound.flat_map(|((name, _), _)| [&name.text, " "]).collect();
    let (title, lines) = (&*candidate.document.title, candidate.reading.as_deref().map(best_lines).unwrap_or_default());
    let title = if lines.starts_with(title) { "" } else { title };
    format!("{names}{}{title}\n{lines}", if names.is_empty() { "" } else { ": " })
}

/// In their own order, and after the first line, which says what the rest is about.
fn best_lines(reading: &Reading) -> String {
    let mut by_score: Vec<usize> = (0..reading.lines.len()).collect();
    by_score.sort_by(|a, b| reading.lines[*b].score.total_cmp(&reading.lines[*a].score));
    let opening = reading.lines.iter().position(|line| line.segment.kind == Kind::Prose);
    let (mut kept, mut length) = (Vec::new(), 0);
    for number in by_score.first().copied().into_iter().chain(opening).chain(by_score.iter().copied()) {
        if kept.iter().any(|(own, _)| *own == number) {
            continue;
        }
        let gist = reading.gist_of(number);
        length += gist.len();
        if length > LONGEST_PASSAGE && kept.len() >= 2 {
            break;
        }
        kept.push((number, gist));
    }
    kept.sort();
    kept.into_iter().map(|(_, gist)| gist).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn judging_goes_on_until_a_passage_answers_well() {
        let candidates = [5.0, 4.9, 4.8].map(|score| Candidate { score, ..Candidate::at("a.md", 0) });
        assert!(!is_settled(&candidates, &[]) && !is_settled(&candidates, &[-4.0, 0.0]));
        assert!(is_settled(&candidates, &[-4.0, 5.0]));
        let far_ahead = [8.0, 5.0].map(|score| Candidate { score, ..Candidate::at("a.md", 0) });
        assert!(!is_settled(&far_ahead, &[-4.0]) && is_settled(&far_ahead, &[1.0]));
    }
}
