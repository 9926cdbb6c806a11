//! Rewards words that were typed side by side and stand close together, most of all as they were typed.

use fixedbitset::FixedBitSet;
use text::query::Role;

use super::accumulator::{Accumulator, Occurrence};
use super::clause::Matched;
use crate::best::Scored;
use crate::tuning::proximity::*;

/// `matched` come in the order in which they were typed. When they are enough for a quotation, returns the largest
/// share of their neighbouring pairs that one chunk holds in that order and about as far apart.
pub fn reward(best: &mut [Scored], matched: &[Matched], accumulators: &[&Accumulator]) -> f32 {
    let words: Vec<&Matched> = matched.iter().filter(|word| word.clause.role == Role::Main && word.is_found).collect();
    if words.len() < 2 {
        return 0.0;
    }
    best.sort_unstable_by_key(|scored| scored.chunk);
    let listed: FixedBitSet = best.iter().rev().map(|scored| scored.chunk as usize).collect();
    let mut occurrences: Vec<Occurrence> = Vec::new();
    for accumulator in accumulators {
        occurrences.extend(accumulator.occurrences.iter().filter(|one| listed.contains(one.chunk as usize)));
    }
    occurrences.sort_unstable_by_key(|occurrence| (occurrence.chunk, occurrence.clause));

    let (mut rest, mut most_in_order) = (&occurrences[..], 0);
    for scored in best {
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(|occurrence| occurrence.chunk == scored.chunk).count());
        let occurrences_of = |word: &Matched| {
            &own[own.partition_point(|one| one.clause < word.number)
                ..own.partition_point(|one| one.clause <= word.number)]
        };
        let mut in_order = 0;
        for pair in words.windows(2) {
            let typed_gap = (pair[1].clause.position - pair[0].clause.position) as i32;
            let (firsts, seconds) = (occurrences_of(pair[0]), occurrences_of(pair[1]));
            let mut gaps = firsts
                .iter()
                .flat_map(|first| seconds.iter().filter_map(|second| first.position.distance_to(second.position)));
            let closest = gaps.clone().map(|gap| closeness(gap, typed_gap)).fold(0.0, f32::max);
            scored.score += WEIGHT * pair[0].worth.min(pair[1].worth) * closest;
            if gaps.any(|gap| gap > 0 && (gap - typed_gap).abs() <= WORDS_LEFT_OUT) {
                in_order += 1;
            }
        }
        most_in_order = most_in_order.max(in_order);
    }
    if words.len() >= SHORTEST_QUOTATION { most_in_order as f32 / (words.len() - 1) as f32 } else { 0.0 }
}

/// From 0 to 1.
fn closeness(gap: i32, typed_gap: i32) -> f32 {
    match gap.abs() {
        _ if gap == typed_gap => 1.0,
        distance @ ..=FARTHEST => OUT_OF_PLACE / (distance.max(1) as f32).sqrt(),
        _ => 0.0,
    }
}
