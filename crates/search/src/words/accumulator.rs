//! The arrays in which one thread scores a query's clauses.

use anyhow::Result;
use fixedbitset::FixedBitSet;
use index::{ChunkSet, Position, Variant, View};
use parking_lot::Mutex;

use super::bm25::{Bm25, Tally};
use super::clause::Planned;
use crate::tuning::proximity::POSITIONS_KEPT;

/// The arrays are as long as the index, and allocating them for each search would leave holes in every thread's heap.
static SPARE: Mutex<Vec<Accumulator>> = Mutex::new(Vec::new());
const MOST_SPARE: usize = 4;

#[derive(Clone, Copy)]
pub struct Occurrence {
    pub chunk: u32,
    /// The clause's number in the query.
    pub clause: u8,
    pub position: Position,
}

/// What the index holds of one clause.
pub struct Found {
    pub chunks: usize,
    /// Whether it stands somewhere as it was typed.
    pub has_exact: bool,
    /// For each form, whether a chunk holds it.
    pub matched_forms: Vec<bool>,
}

#[derive(Default)]
pub struct Accumulator {
    /// By chunk id.
    pub scores: Vec<f32>,
    pub occurrences: Vec<Occurrence>,
    /// The chunks that hold the clause in hand.
    pub holding: Vec<u32>,
    /// By chunk id, for the clause in hand.
    tallies: Vec<Tally>,
    /// The first chunks of the documents whose name holds it.
    named: Vec<u32>,
}

impl Accumulator {
    pub fn blank(view: &View) -> Self {
        let mut accumulator = SPARE.lock().pop().unwrap_or_default();
        accumulator.scores.resize(view.id_limit(), 0.0);
        accumulator.tallies.resize(view.id_limit(), Tally::default());
        accumulator
    }

    /// Takes a clause in hand; `score` must follow. Chunks that are not among the `contenders` are only counted.
    pub fn tally(
        &mut self,
        view: &View,
        within: &ChunkSet,
        contenders: Option<&FixedBitSet>,
        planned: &Planned,
    ) -> Result<Found> {
        let Self { occurrences, holding, tallies, named, .. } = self;
        let mut skipped = FixedBitSet::with_capacity(contenders.map_or(0, |_| tallies.len()));
        let (clause, mut has_exact) = (planned.number, false);
        let mut matched_forms = vec![false; planned.forms.len()];
        view.for_each_match(&planned.forms, within, |form, found| {
            let chunk = found.chunk;
            matched_forms[found.phrase] = true;
            has_exact |= form.variant == Variant::Exact;
            if contenders.is_some_and(|contenders| !contenders.contains(chunk as usize)) {
                skipped.insert(chunk as usize);
                return;
            }
            let Some(stored) = tallies.get_mut(chunk as usize) else { return };
            let mut tally = *stored;
            // Without a branch, which the processor could not foresee.
            holding.push(chunk);
            holding.truncate(holding.len() - usize::from(!tally.is_empty()));
            found.positions(|position| {
                tally.count(position.column, form.variant);
                if tally.in_body() <= POSITIONS_KEPT {
                    occurrences.push(Occurrence { chunk, clause, position });
                }
            });
            if tally.is_in_name {
                named.push(chunk);
            }
            *stored = tally;
        })?;
        Ok(Found { chunks: holding.len() + skipped.count_ones(..), has_exact, matched_forms })
    }

    /// Adds the clause in hand to the scores. A document's name is indexed with its first chunk only; `with_names`
    /// counts it for the others too.
    pub fn score(&mut self, view: &View, bm25: &Bm25, worth: f32, with_names: bool) {
        let (scores, tallies) = (&mut self.scores[..], &mut self.tallies[..]);
        for first in self.named.drain(..).filter(|_| with_names) {
            let named = tallies[first as usize];
            for chunk in (first + 1..).take_while(|chunk| view.document_id(*chunk) == first) {
                self.holding.extend(tallies[chunk as usize].is_empty().then_some(chunk));
                tallies[chunk as usize].take_name_from(named);
            }
        }
        for chunk in self.holding.drain(..) {
            let tally = std::mem::take(&mut tallies[chunk as usize]);
            scores[chunk as usize] += worth * bm25.strength(tally, view.length(chunk));
        }
    }
}

impl Drop for Accumulator {
    fn drop(&mut self) {
        let mut spare = SPARE.lock();
        if spare.len() < MOST_SPARE {
            self.occurrences.clear();
            // A query such as `a*` must not set the size for good.
            self.occurrences.shrink_to(self.scores.len() * 2);
            self.scores.clear();
            self.tallies.clear();
            self.holding.clear();
            self.named.clear();
            spare.push(std::mem::take(self));
        }
    }
}
