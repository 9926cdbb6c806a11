//! Rewards words that were typed side by side and stand close together, most of all as they were typed.

use super::Scored;
use super::bits::Bits;
use super::clauses::Matched;
use super::sheet::{Occurrence, Sheet};

/// Of the lesser word's worth, for a pair that stands as it was typed.
const WEIGHT: f32 = 0.5;
/// Of that, for neighbours in another order; it falls with the square root of their distance.
const OUT_OF_PLACE: f32 = 0.7;
/// In words.
const FARTHEST: i32 = 20;
/// A sentence is seldom remembered with all its little words.
const WORDS_LEFT_OUT: i32 = 2;

/// `matched` come in the order in which they were typed. When they are three or more, returns the largest share of
/// their neighbouring pairs that one chunk holds in that order and about as far apart.
pub fn reward(best: &mut [Scored], matched: &[Matched], sheets: &[&Sheet]) -> f32 {
    let words: Vec<&Matched> = matched.iter().filter(|word| word.clause.is_main() && word.is_found).collect();
    if words.len() < 2 {
        return 0.0;
    }
    best.sort_unstable_by_key(|scored| scored.chunk);
    let mut listed = Bits::empty(best.last().map_or(0, |last| last.chunk as usize + 1));
    best.iter().for_each(|scored| listed.insert(scored.chunk));
    let mut occurrences: Vec<Occurrence> = Vec::new();
    for sheet in sheets {
        occurrences.extend(sheet.occurrences.iter().filter(|occurrence| listed.contains(occurrence.chunk)));
    }
    occurrences.sort_unstable_by_key(|occurrence| (occurrence.chunk, occurrence.clause));

    let (mut rest, mut most_in_order) = (&occurrences[..], 0);
    for scored in best {
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|occurrence| occurrence.chunk == scored.chunk).count());
        let places = |word: &Matched| {
            let [start, end] = [0, 1].map(|past| own.partition_point(|one| one.clause < word.number + past));
            &own[start..end]
        };
        let mut in_order = 0;
        for pair in words.windows(2) {
            let typed_gap = (pair[1].clause.position - pair[0].clause.position) as i32;
            let closeness = |gap: i32| match gap.abs() {
                _ if gap == typed_gap => 1.0,
                distance @ ..=FARTHEST => OUT_OF_PLACE / (distance.max(1) as f32).sqrt(),
                _ => 0.0,
            };
            let (firsts, seconds) = (places(pair[0]), places(pair[1]));
            let mut gaps =
                firsts.iter().flat_map(|first| seconds.iter().map(|second| first.place.distance_to(second.place)));
            let closest = gaps.clone().map(closeness).fold(0.0, f32::max);
            scored.score += WEIGHT * pair[0].worth.min(pair[1].worth) * closest;
            in_order += usize::from(gaps.any(|gap| gap > 0 && (gap - typed_gap).abs() <= WORDS_LEFT_OUT));
        }
        most_in_order = most_in_order.max(in_order);
    }
    if words.len() >= 3 { most_in_order as f32 / (words.len() - 1) as f32 } else { 0.0 }
}
