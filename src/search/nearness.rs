//! Rewards words that were typed side by side and stand close together, most of all as they were typed.

use super::Scored;
use super::clauses::Matched;
use crate::index::Bits;

/// Of the lesser word's worth, for a pair that stands as it was typed.
const WEIGHT: f32 = 0.5;
/// Of that, for neighbours in another order; it falls with the square root of their distance.
const OUT_OF_PLACE: f32 = 0.7;
/// In words.
const FARTHEST: i32 = 20;

/// `words` come in the order in which they were typed. Returns whether a chunk holds three or more of them, and all,
/// just as they were typed.
pub fn reward(best: &mut [Scored], mut words: Vec<Matched>, id_limit: usize) -> bool {
    words.retain(|word| word.clause.is_main() && !word.postings.places.is_empty());
    if words.len() < 2 {
        return false;
    }
    let mut listed = Bits::new(id_limit);
    best.iter().for_each(|scored| listed.insert(scored.chunk));
    best.sort_unstable_by_key(|scored| scored.chunk);
    for word in &mut words {
        word.postings.places.retain(|(chunk, _)| listed.contains(*chunk));
        word.postings.places.sort_by_key(|(chunk, _)| *chunk);
    }
    let mut as_typed = vec![words.len() >= 3; best.len()];
    for pair in words.windows(2) {
        let typed_gap = (pair[1].clause.position - pair[0].clause.position) as i32;
        let closeness = |gap: i32| match gap.abs() {
            _ if gap == typed_gap => 1.0,
            distance @ ..=FARTHEST => OUT_OF_PLACE / (distance.max(1) as f32).sqrt(),
            _ => 0.0,
        };
        let mut rest = [&pair[0].postings.places[..], &pair[1].postings.places[..]];
        for (scored, as_typed) in best.iter_mut().zip(&mut as_typed) {
            let [firsts, seconds] = rest.each_mut().map(|places| {
                let own;
                (own, *places) = places.split_at(places.iter().take_while(|(chunk, _)| *chunk == scored.chunk).count());
                own
            });
            let gaps =
                firsts.iter().flat_map(|(_, first)| seconds.iter().map(|(_, second)| first.distance_to(*second)));
            let closest = gaps.map(closeness).fold(0.0, f32::max);
            scored.score += WEIGHT * pair[0].worth.min(pair[1].worth) * closest;
            *as_typed &= closest == 1.0;
        }
    }
    as_typed.contains(&true)
}
