//! The best few of a large array of scores.

use std::cmp::Ordering;

use foundation::bits::set_bits;
use index::{ChunkSet, View};

use crate::tuning::retrieve::CHUNKS_PER_DOCUMENT;

#[derive(Clone, Copy, Debug)]
pub struct Scored {
    pub chunk: u32,
    pub score: f32,
}

/// Ties go as between candidates.
fn best_first(view: &View, a: &Scored, b: &Scored) -> Ordering {
    let place = |scored: &Scored| (view.document_of(scored.chunk).map(|entry| &entry.path), scored.chunk);
    b.score.total_cmp(&a.score).then_with(|| place(a).cmp(&place(b)))
}

/// Cuts the end of `scored`, from `start` on, down to its best `count`, in no order.
pub fn keep_best(view: &View, scored: &mut Vec<Scored>, start: usize, count: usize) {
    if scored.len() - start > count {
        scored[start..].select_nth_unstable_by(count - 1, |a, b| best_first(view, a, b));
        scored.truncate(start + count);
    }
}

/// The `count` chunks `within` that have the highest `scores` (by chunk id) above `floor`, with only a few from one
/// document.
pub fn best(view: &View, within: &ChunkSet, scores: &[f32], mut floor: f32, count: usize) -> Vec<Scored> {
    let (mut kept, mut document, mut document_start) = (Vec::new(), 0, 0);
    for_each_above(scores, floor, |chunk, score| {
        if !within.contains(chunk) {
            return floor;
        }
        if view.document_id(chunk) != document {
            keep_best(view, &mut kept, document_start, CHUNKS_PER_DOCUMENT);
            if kept.len() / 2 > count {
                keep_best(view, &mut kept, 0, count);
                // One that ties with the last may still come before it.
                floor = kept[count - 1].score.next_down();
            }
            (document, document_start) = (view.document_id(chunk), kept.len());
        }
        kept.push(Scored { chunk, score });
        floor
    });
    keep_best(view, &mut kept, document_start, CHUNKS_PER_DOCUMENT);
    keep_best(view, &mut kept, 0, count);
    kept
}

/// Visits the chunks whose score is above `floor`, in order. `visit` returns the floor from there on.
pub fn for_each_above(scores: &[f32], mut floor: f32, mut visit: impl FnMut(u32, f32) -> f32) {
    const BLOCK: usize = 16;
    // Ids come in whole pages, so no score is left over.
    for (first, block) in (0..).step_by(BLOCK).zip(scores.as_chunks::<BLOCK>().0) {
        // Without a branch, so that the whole block is compared at once.
        let above = block.iter().enumerate().fold(0u16, |bits, (at, score)| bits | u16::from(*score > floor) << at);
        for at in set_bits(above.into()) {
            floor = visit(first + at as u32, block[at]);
        }
    }
}
