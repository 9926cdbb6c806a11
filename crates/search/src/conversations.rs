//! Conversations are ranked apart from notes. They are many, and hold the very words in which their person asks, so
//! among the notes they would take every place on the shortlist and make rare words look common.

use anyhow::Result;
use index::{ChunkSet, View};

use crate::candidate::{Ranking, Style, Tier};
use crate::retrieve::{Retrieved, retrieve};
use crate::tuning::conversations::*;
use crate::tuning::lookup::{FULL_COVERAGE, SCALE};
use crate::tuning::rerank::JUST_AHEAD;
use crate::understand::Question;
use crate::{Request, Sort};

/// Takes the conversations out of `within`. `None` when there is nothing to set apart, or nothing else.
pub fn retrieve_apart(view: &View, question: &Question, within: &mut ChunkSet) -> Result<Option<Retrieved>> {
    let conversations = view.conversations();
    if conversations.is_empty() || question.request.sort == Sort::Newest {
        return Ok(None);
    }
    let apart = within.split_off(&conversations);
    if within.count == 0 {
        *within = apart;
        return Ok(None);
    }
    (apart.count > 0).then(|| retrieve(view, question, &apart)).transpose()
}

/// A conversation comes first only when it answers and the notes do not.
pub fn join(request: &Request, notes: Ranking, conversations: Option<Ranking>) -> Ranking {
    let Some(mut conversations) = conversations.filter(|found| !found.candidates.is_empty()) else { return notes };
    let [in_notes, in_conversations] = [&notes, &conversations].map(|ranking| ranking.evidence.coverage().min(1.0));
    let is_lookup = notes.style == Style::Lookup || notes.subject.is_none();
    let leads = match (notes.answer.doubt(), conversations.answer.doubt()) {
        _ if notes.candidates.is_empty() => return conversations,
        (None, Some(_)) => return notes,
        // A name that only a conversation holds is mentioned all the same.
        (Some(_), Some(_)) if conversations.unmentioned.len() >= notes.unmentioned.len() => return notes,
        (Some(_), _) => true,
        (None, None) => is_lookup && in_conversations > FULL_COVERAGE && in_notes < PARTIAL_COVERAGE,
    };
    if request.limit.is_none() {
        conversations.candidates.truncate(if leads || is_lookup { MOST_SHOWN } else { MOST_BESIDE_AN_ANSWER });
    }
    if leads {
        return followed_by(conversations, notes);
    }
    // Each side's words were scored against its own best.
    let for_missing_words = if is_lookup { SCALE * (in_notes - in_conversations).max(0.0) } else { 0.0 };
    for candidate in &mut conversations.candidates {
        candidate.score -= COST + for_missing_words;
    }
    followed_by(notes, conversations)
}

/// The others keep their order, and stay behind the leader.
fn followed_by(mut leading: Ranking, others: Ranking) -> Ranking {
    let ordinary = leading.candidates.iter().find(|candidate| candidate.tier == Tier::Ordinary);
    let ceiling = ordinary.map_or(f32::MAX, |leader| leader.score - JUST_AHEAD);
    let excess = others.candidates.iter().map(|candidate| candidate.score - ceiling).fold(0.0, f32::max);
    for mut candidate in others.candidates {
        (candidate.tier, candidate.score) = (Tier::Ordinary, candidate.score - excess);
        leading.candidates.push(candidate);
    }
    leading.sort();
    leading
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::candidate::Candidate;
    use crate::{Doubt, Notice};

    fn ranking(chunk: u32, score: f32, doubt: Option<Doubt>) -> Ranking {
        let mut ranking = Ranking::default();
        ranking.candidates.push(Candidate { score, ..Candidate::at("a.md", chunk) });
        ranking.answer.notices.extend(doubt.map(Notice::Weak));
        ranking
    }

    #[test]
    fn a_conversation_follows_a_note_that_answers_and_leads_one_that_does_not() {
        let order = |of_note, of_conversation| -> Vec<u32> {
            let joined = join(&Request::default(), ranking(1, 5.0, of_note), Some(ranking(2, 20.0, of_conversation)));
            joined.candidates.iter().map(|candidate| candidate.chunk).collect()
        };
        assert_eq!(order(None, None), [1, 2]);
        assert_eq!(order(Some(Doubt::NothingClose), None), [2, 1]);
        assert_eq!(order(None, Some(Doubt::NothingClose)), [1]);
    }
}
