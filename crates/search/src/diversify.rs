//! Fifth stage: keeps one long document from filling the list, and sorts by date when that is asked for.

use crate::Sort;
use crate::candidate::Ranking;
use crate::retrieve::least_match;
use crate::tuning::diversify::*;
use crate::tuning::retrieve::CHUNKS_PER_DOCUMENT;
use crate::understand::Question;

pub fn diversify(question: &Question, mut ranking: Ranking) -> Ranking {
    if question.request.sort == Sort::Newest {
        keep_matches_newest_first(question, &mut ranking);
        return ranking;
    }
    let mut seen = foldhash::HashMap::<_, usize>::default();
    ranking.candidates.retain_mut(|candidate| {
        let earlier = seen.entry(candidate.document.path.clone()).or_default();
        candidate.score -= REPEAT_COST * *earlier as f32;
        *earlier += 1;
        *earlier <= CHUNKS_PER_DOCUMENT
    });
    ranking.sort();
    ranking
}

fn keep_matches_newest_first(question: &Question, ranking: &mut Ranking) {
    let lead = ranking.candidates.first().map_or(0.0, |leader| leader.score);
    let top_by_words = ranking.candidates.iter().map(|candidate| candidate.by_words).fold(f32::MIN_POSITIVE, f32::max);
    let least_by_words = top_by_words * least_match(&question.query);
    ranking
        .candidates
        .retain(|candidate| candidate.by_words >= least_by_words || candidate.score >= lead - MATCH_REACH);
    // Stable, so that those of one day stay best first.
    ranking.candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.day.or(candidate.date)));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::candidate::Candidate;

    #[test]
    fn a_long_document_makes_room_for_another() {
        let mut candidates: Vec<_> =
            (1..6).map(|chunk| Candidate { score: 6.0, ..Candidate::at("a.md", chunk) }).collect();
        candidates.push(Candidate { score: 5.5, ..Candidate::at("b.md", 9) });
        let ranking = diversify(&Question::default(), Ranking { candidates, ..Ranking::default() });
        assert!(ranking.candidates.iter().map(|candidate| candidate.chunk).eq([1, 9, 2, 3]));
    }
}
