//! Spares the work on chunks that hold only a query's commonest words, when others are already far ahead.

use fixedbitset::FixedBitSet;
use index::{ChunkSet, View};

use super::bm25::Bm25;
use super::clause::Planned;
use crate::best::{best, for_each_above};
use crate::tuning::pruning::*;

/// Its worth as the vocabulary foretells it.
fn worth(one: &Planned, bm25: &Bm25) -> f32 {
    one.weight * bm25.idf(one.commonest_form as usize)
}

/// Takes the commonest clauses out of `planned`, and gives them with the commonest first.
pub fn take_common<'a>(planned: &mut Vec<Planned<'a>>, bm25: &Bm25) -> Vec<Planned<'a>> {
    planned.sort_by_cached_key(|one| std::cmp::Reverse(one.expected_matches));
    let mut allowance = COMMON_SHARE * planned.iter().map(|one| worth(one, bm25)).sum::<f32>();
    let is_common = |one: &&Planned| {
        allowance -= worth(one, bm25);
        allowance >= 0.0 && one.expected_matches >= FEWEST_MATCHES
    };
    let count = planned.iter().take_while(is_common).count();
    planned.drain(..count).collect()
}

/// The chunks that the `common` clauses may still lift among the best `count`, given their `scores` for the other
/// clauses. `None` when they may lift any.
pub fn contenders(
    view: &View,
    within: &ChunkSet,
    bm25: &Bm25,
    common: &[Planned],
    scores: &[f32],
    count: usize,
) -> Option<FixedBitSet> {
    let reach = STRENGTH * common.iter().map(|one| worth(one, bm25)).sum::<f32>();
    let leaders = best(view, within, scores, reach, count);
    let last = leaders.iter().map(|scored| scored.score).reduce(f32::min).filter(|_| leaders.len() == count)?;
    let (mut contenders, floor) = (FixedBitSet::with_capacity(scores.len()), last - reach);
    for_each_above(scores, floor, |chunk, _| {
        contenders.insert(chunk as usize);
        // A document's name is indexed with its first chunk.
        contenders.insert(view.document_id(chunk) as usize);
        floor
    });
    Some(contenders)
}
