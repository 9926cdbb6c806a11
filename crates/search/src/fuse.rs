//! Third stage: one score from those by words and by meaning.

use text::query::Query;

use crate::Mode;
use crate::candidate::{Confidence, Ranking};
use crate::retrieve::Retrieved;
use crate::tuning::fuse::*;
use crate::words::Evidence;

pub fn fuse(query: &Query, mode: Mode, retrieved: Retrieved) -> Ranking {
    let Retrieved { mut candidates, evidence, highest_affinity, answer, .. } = retrieved;
    candidates.retain(|one| {
        one.by_words > 0.0
            || one.is_titled
            || one.by_meaning.is_some_and(|affinity| affinity >= crate::tuning::retrieve::RELATED)
    });
    for candidate in &mut candidates {
        candidate.score = candidate.by_words / evidence.top_score;
    }
    let has_weak_words = evidence.coverage() < WEAK_COVERAGE;
    let Some(highest) = highest_affinity else {
        let confidence = if has_weak_words { Confidence::Weak } else { Confidence::Sure };
        return Ranking { candidates, confidence, answer };
    };

    let is_name = query.breadth == 1 && evidence.is_as_typed;
    let weight = if mode == Mode::Semantic {
        0.0
    } else if is_name || (query.is_key_words() && evidence.coverage() > FULL_COVERAGE) {
        // Squared, so that meaning reorders less among those that hold all the words, and more among the rest.
        candidates.iter_mut().for_each(|candidate| candidate.score *= candidate.score);
        KEY_WORDS_WEIGHT
    } else {
        weight_of_sentence(&evidence)
    };
    for candidate in &mut candidates {
        // A chunk that is not embedded yet is judged on its words alone.
        let Some(affinity) = candidate.by_meaning else { continue };
        let shortfall = highest.max(CLEAR) - affinity;
        let meaning = (1.0 - shortfall / AFFINITY_RANGE).max(0.0) + TRACE * (1.0 - shortfall);
        candidate.score = (weight * candidate.score + meaning) / (weight + 1.0);
    }
    let confidence = if !has_weak_words || highest >= CLOSE {
        Confidence::Sure
    } else if candidates.iter().all(|candidate| candidate.by_meaning.is_some()) {
        Confidence::Doubtful
    } else {
        Confidence::Weak
    };
    Ranking { candidates, confidence, answer }
}

/// How much a sentence's words count against meaning's 1. Codes, rare terms and quotations want words; everyday
/// questions want meaning.
fn weight_of_sentence(evidence: &Evidence) -> f32 {
    let in_unique_words = evidence.top_score / (evidence.chunk_count as f32 + 1.0).ln();
    let weight = if evidence.has_code { 1.0 } else { (in_unique_words / FULL_EVIDENCE).min(1.0) };
    let quoted = if evidence.is_as_typed { evidence.quoted.powi(3) } else { 0.0 };
    weight + (QUOTATION_WEIGHT - weight) * quoted
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::candidate::Candidate;

    /// The scores of a chunk that has the words, and of one that has the meaning.
    fn scores(typed: &str, top_score: f32) -> [f32; 2] {
        let candidates = vec![
            Candidate { by_words: top_score, by_meaning: Some(0.4), ..Candidate::at("words.md", 1) },
            Candidate { by_meaning: Some(0.5), ..Candidate::at("meaning.md", 2) },
        ];
        let evidence = Evidence { top_score, ideal_score: 10.0, chunk_count: 1000, ..Evidence::default() };
        let retrieved = Retrieved { candidates, evidence, highest_affinity: Some(0.5), ..Retrieved::default() };
        let ranking = fuse(&Query::parse(typed), Mode::Auto, retrieved);
        [0, 1].map(|number| ranking.candidates[number].score)
    }

    #[test]
    fn key_words_lean_on_words_and_an_everyday_question_on_meaning() {
        let [words, meaning] = scores("retry policy", 10.0);
        assert!(words > meaning);
        let [words, meaning] = scores("what do we do when it fails?", 4.0);
        assert!(meaning > words);
    }
}
