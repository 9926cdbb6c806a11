//! Fifth stage: keeps one long document from filling the list.

use crate::candidate::{Candidate, Ranking};
use crate::tuning::diversify::REPEAT_DISCOUNT;
use crate::tuning::retrieve::CHUNKS_PER_DOCUMENT;

/// The candidates come best first, and leave so.
pub fn diversify(mut ranking: Ranking) -> Ranking {
    let mut seen = foldhash::HashMap::<_, usize>::default();
    ranking.candidates.retain_mut(|candidate| {
        let earlier = seen.entry(candidate.document.path.clone()).or_default();
        candidate.score *= REPEAT_DISCOUNT.powi(*earlier as i32);
        *earlier += 1;
        *earlier <= CHUNKS_PER_DOCUMENT
    });
    ranking.candidates.sort_unstable_by(Candidate::best_first);
    ranking
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_document_makes_room_for_another() {
        let mut candidates: Vec<_> =
            (1..6).map(|chunk| Candidate { score: 1.0, ..Candidate::at("a.md", chunk) }).collect();
        candidates.push(Candidate { score: 0.8, ..Candidate::at("b.md", 9) });
        let ranking = diversify(Ranking { candidates, ..Ranking::default() });
        assert!(ranking.candidates.iter().map(|candidate| candidate.chunk).eq([1, 9, 2, 3]));
    }
}
