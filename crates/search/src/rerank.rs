//! Fourth stage: what outweighs the fused score.

use text::query::Query;

use crate::Mode;
use crate::candidate::{Candidate, Confidence, Ranking, Tier};
use crate::tuning::literal;

pub fn rerank(query: &Query, mode: Mode, mut ranking: Ranking) -> Ranking {
    let asks_for_a_name = mode != Mode::Semantic && query.breadth <= literal::MOST_BREADTH;
    for candidate in &mut ranking.candidates {
        if candidate.is_titled {
            candidate.tier = Tier::Title;
            ranking.confidence = Confidence::Sure;
        } else if candidate.holds_literal && asks_for_a_name {
            candidate.tier = Tier::Literal;
        }
    }
    ranking.candidates.sort_unstable_by(Candidate::best_first);
    ranking
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_and_then_an_exact_name_come_before_any_score() {
        let candidates = vec![
            Candidate { score: 1.0, ..Candidate::at("a.md", 1) },
            Candidate { score: 0.2, holds_literal: true, ..Candidate::at("b.md", 2) },
            Candidate { is_titled: true, ..Candidate::at("c.md", 3) },
        ];
        let ranking = rerank(&Query::parse("v2.4.1"), Mode::Auto, Ranking { candidates, ..Ranking::default() });
        assert!(ranking.candidates.iter().map(|candidate| candidate.chunk).eq([3, 2, 1]));
    }
}
