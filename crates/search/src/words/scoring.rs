//! Scores a query's clauses. On a large index two threads each take a share.

use anyhow::Result;
use fixedbitset::FixedBitSet;
use index::{ChunkSet, View};
use text::query::Pattern;

use super::accumulator::Accumulator;
use super::bm25::Bm25;
use super::clause::{Matched, Planned};
use super::pruning;
use crate::threads::alongside;
use crate::tuning::bm25::CORRECTED_WEIGHT;
use crate::tuning::threads::{LEAST_SHARE, LOOKUP_COST, THREAD_COST};
use crate::understand::Question;

pub struct Scoring<'a> {
    /// It has all the scores.
    pub accumulator: Accumulator,
    /// That of a second thread, which has the occurrences of its own clauses.
    pub second: Option<Accumulator>,
    pub matched: Vec<Matched<'a>>,
}

/// Scores the chunks that hold any of the clauses. With `best_only`, the scores of all but about that many
/// may be too low.
pub fn score<'a>(
    view: &View,
    question: &Question,
    within: &ChunkSet,
    bm25: &Bm25,
    mut planned: Vec<Planned<'a>>,
    best_only: Option<usize>,
) -> Result<Scoring<'a>> {
    let mut scoring = Scoring { accumulator: Accumulator::blank(view), second: None, matched: Vec::new() };
    let mut common = best_only.map_or_else(Vec::new, |_| pruning::take_common(&mut planned, bm25));
    let (mut round, mut twin) = (Round { question, within, bm25, contenders: None }, None);
    round.share_out(view, &mut twin, planned, &mut scoring)?;
    while let Some(count) = best_only.filter(|_| !common.is_empty()) {
        round.contenders = pruning::contenders(view, within, bm25, &common, &scoring.accumulator.scores, count);
        // Until some chunks have a lead, the rarest clause that is left is scored in full.
        let next = common.split_off(if round.contenders.is_some() { 0 } else { common.len() - 1 });
        round.share_out(view, &mut twin, next, &mut scoring)?;
    }
    Ok(scoring)
}

/// What the clauses that are scored together have in common.
struct Round<'r> {
    question: &'r Question,
    within: &'r ChunkSet,
    bm25: &'r Bm25,
    contenders: Option<FixedBitSet>,
}

impl Round<'_> {
    /// `twin` keeps the second thread's view from one round to the next.
    fn share_out<'a, 'v>(
        &self,
        view: &View<'v>,
        twin: &mut Option<View<'v>>,
        planned: Vec<Planned<'a>>,
        scoring: &mut Scoring<'a>,
    ) -> Result<()> {
        // Sums depend on their order, which must not depend on the words that the caller may not see.
        let [mut own, mut other] = if view.chunks().is_all() { halves(planned) } else { [planned, Vec::new()] };
        if twin.is_none() && !other.is_empty() {
            *twin = view.twin()?;
        }
        let Scoring { accumulator, second, matched } = scoring;
        let Some(twin) = twin.as_mut().filter(|_| !other.is_empty()) else {
            own.append(&mut other);
            matched.extend(self.score_all(view, accumulator, own)?);
            return Ok(());
        };
        let second = second.get_or_insert_with(|| Accumulator::blank(view));
        let theirs = &mut *second;
        let (own, other) =
            alongside(|| self.score_all(view, accumulator, own), move || self.score_all(twin, theirs, other));
        matched.extend(own?.into_iter().chain(other?));
        for (score, more) in accumulator.scores.iter_mut().zip(&mut second.scores) {
            *score += std::mem::take(more);
        }
        Ok(())
    }

    fn score_all<'a>(&self, view: &View, into: &mut Accumulator, share: Vec<Planned<'a>>) -> Result<Vec<Matched<'a>>> {
        share.into_iter().map(|planned| self.score_one(view, into, planned)).collect()
    }

    fn score_one<'a>(&self, view: &View, into: &mut Accumulator, mut planned: Planned<'a>) -> Result<Matched<'a>> {
        let mut tally = |planned: &Planned| into.tally(view, self.within, self.contenders.as_ref(), planned);
        let mut found = tally(&planned)?;
        let has_exact = found.has_exact;
        let (clause, mut weight, mut meant) = (planned.clause, planned.weight, None);
        if let Pattern::Word(term) = &clause.pattern
            && clause.correctable
            && !has_exact
        {
            meant = view.corrected_by_stem(term, &planned.forms)?;
            if found.chunks == 0 && !view.knows_any(&planned.forms)? {
                meant = view.correct(term, self.question.leniency(clause.position))?;
                planned.forms = meant.clone().map_or(Ok(Vec::new()), |meant| view.forms(&Pattern::Word(meant)))?;
                found = tally(&planned)?;
                weight *= CORRECTED_WEIGHT;
            }
        }
        let forms = planned.forms.into_iter().zip(found.matched_forms);
        let forms = forms.filter_map(|(form, is_matched)| is_matched.then_some(form)).collect();
        let (is_found, worth) = (found.chunks > 0, weight * self.bm25.idf(found.chunks));
        let required_in = clause.required.then(|| into.holding.clone());
        into.score(view, self.bm25, worth, !clause.required);
        let meant = meant.filter(|_| is_found);
        Ok(Matched { number: planned.number, clause, forms, is_found, has_exact, required_in, worth, meant })
    }
}

/// Two shares of about equal cost. The second is empty when it would not be worth a thread.
fn halves(mut planned: Vec<Planned>) -> [Vec<Planned>; 2] {
    let cost = |one: &Planned| one.expected_matches + one.forms.len() as u32 * LOOKUP_COST;
    planned.sort_by_cached_key(|one| std::cmp::Reverse(cost(one)));
    let (mut own, mut other) = (Vec::new(), Vec::new());
    let (mut own_cost, mut other_cost) = (0u32, THREAD_COST);
    for one in planned {
        if own_cost <= other_cost {
            own_cost = own_cost.saturating_add(cost(&one));
            own.push(one);
        } else {
            other_cost = other_cost.saturating_add(cost(&one));
            other.push(one);
        }
    }
    if other_cost < LEAST_SHARE {
        own.append(&mut other);
    }
    [own, other]
}
