//! Spares the work on chunks that hold only a query's commonest words, when others are already far ahead.

use super::bits::Bits;
use super::bm25::Bm25;
use super::chunk_set::{ChunkSet, for_each_above};
use super::clauses::Planned;
use crate::index::Catalog;

/// For a clause with fewer matches, a second round costs more than it saves.
const FEWEST_MATCHES: u32 = 4000;
/// The common clauses make up at most this much of what the query is worth.
const COMMON_SHARE: f32 = 0.4;
/// A chunk stays in contention if it could catch up by holding every common clause with this strength.
const STRENGTH: f32 = 1.5;

/// Its worth as the vocabulary foretells it.
fn worth(one: &Planned, bm25: &Bm25) -> f32 {
    one.clause.weight * bm25.rarity(one.forms.iter().map(|form| form.chunks).max().unwrap_or(0) as usize)
}

/// Takes the commonest clauses out of `planned`, and gives them with the commonest first.
pub fn take_common<'a>(planned: &mut Vec<Planned<'a>>, bm25: &Bm25) -> Vec<Planned<'a>> {
    planned.sort_by_cached_key(|one| std::cmp::Reverse(one.matches()));
    let mut allowance = COMMON_SHARE * planned.iter().map(|one| worth(one, bm25)).sum::<f32>();
    let is_common = |one: &&Planned| {
        allowance -= worth(one, bm25);
        allowance >= 0.0 && one.matches() >= FEWEST_MATCHES
    };
    let count = planned.iter().take_while(is_common).count();
    planned.drain(..count).collect()
}

/// The chunks that the `common` clauses may still lift among the best `count`, given their `scores` for the other
/// clauses. `None` when they may lift any.
pub fn contenders(
    catalog: &Catalog,
    within: &ChunkSet,
    bm25: &Bm25,
    common: &[Planned],
    scores: &[f32],
    count: usize,
) -> Option<Bits> {
    let reach = STRENGTH * common.iter().map(|one| worth(one, bm25)).sum::<f32>();
    let leaders = within.best(catalog, scores, reach, count);
    let last = leaders.iter().map(|scored| scored.score).reduce(f32::min).filter(|_| leaders.len() == count)?;
    let (mut contenders, floor) = (Bits::empty(scores.len()), last - reach);
    for_each_above(scores, floor, |chunk, _| {
        contenders.insert(chunk);
        // A document's name is indexed with its first chunk.
        contenders.insert(catalog.chunks.document_id(chunk));
        floor
    });
    Some(contenders)
}
