//! Rewards words that were typed side by side and stand close together, most of all as they were typed.

use super::accumulator::Occurrence;
use super::clause::Matched;
use crate::tuning::proximity::*;

/// What one chunk earns.
#[derive(Default)]
pub struct Proximity {
    pub reward: f32,
    /// When the words are enough for a quotation, the share of their neighbouring pairs that it holds in the typed order
    /// and about as far apart.
    pub quoted: f32,
}

/// `words` come in the order in which they were typed, and the chunk's `own` occurrences by clause.
pub fn proximity(words: &[&Matched], own: &[Occurrence]) -> Proximity {
    let mut proximity = Proximity::default();
    let occurrences_of = |word: &Matched| {
        &own[own.partition_point(|one| one.clause < word.number)..own.partition_point(|one| one.clause <= word.number)]
    };
    let mut in_order = 0;
    for pair in words.windows(2) {
        let typed_gap = (pair[1].clause.position - pair[0].clause.position) as i32;
        let (firsts, seconds) = (occurrences_of(pair[0]), occurrences_of(pair[1]));
        let mut gaps = firsts
            .iter()
            .flat_map(|first| seconds.iter().filter_map(|second| first.position.distance_to(second.position)));
        let closest = gaps.clone().map(|gap| closeness(gap, typed_gap)).fold(0.0, f32::max);
        proximity.reward += WEIGHT * pair[0].worth.min(pair[1].worth) * closest;
        if gaps.any(|gap| gap > 0 && (gap - typed_gap).abs() <= WORDS_LEFT_OUT) {
            in_order += 1;
        }
    }
    if words.len() >= SHORTEST_QUOTATION {
        proximity.quoted = in_order as f32 / (words.len() - 1) as f32;
    }
    proximity
}

/// From 0 to 1.
fn closeness(gap: i32, typed_gap: i32) -> f32 {
    match gap.abs() {
        _ if gap == typed_gap => 1.0,
        distance @ ..=FARTHEST => OUT_OF_PLACE / (distance.max(1) as f32).sqrt(),
        _ => 0.0,
    }
}
