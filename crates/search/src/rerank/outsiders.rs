//! What others wrote never displaces the owner's notes: a message may be mistaken, or forged.

use crate::candidate::Candidate;
use crate::tuning::outsiders::*;

/// Puts the owner's best note on the same subject ahead of each leading mail, scan or conversation.
pub fn keep_behind(candidates: &mut [Candidate]) {
    for rank in 0..candidates.len().min(MOST_CHECKED) {
        let (outsider, rest) = candidates[rank..].split_at_mut(1);
        let outsider = &outsider[0];
        if outsider.is_own() {
            return;
        }
        let is_on_the_subject = |own: &&mut Candidate| {
            let is_near = own.score > outsider.score - REACH && own.by_words >= outsider.by_words * LEAST_WORDS;
            own.is_own() && own.tier >= outsider.tier && is_near
        };
        if let Some(own) = rest.iter_mut().find(is_on_the_subject) {
            own.overtake(outsider.tier, outsider.score);
            return;
        }
    }
}
