//! Scores a query's clauses. On a large index two threads each take a share.

use anyhow::Result;

use super::bits::Bits;
use super::bm25::Bm25;
use super::chunk_set::ChunkSet;
use super::forms::{Form, Forms};
use super::sheet::{Found, Sheet};
use super::{skipping, spelling};
use crate::index::Snapshot;
use crate::text::query::{Clause, Pattern, Query};

/// A corrected word may not be the one that was meant.
const CORRECTED_WEIGHT: f32 = 0.6;
/// In matches: what looking one form up costs, and what waking a thread does.
const LOOKUP_COST: u32 = 200;
const THREAD_COST: u32 = 1500;

pub struct Planned<'a> {
    /// Tells this clause's occurrences from the others'.
    pub number: u8,
    pub clause: &'a Clause,
    pub forms: Vec<Form>,
}

impl Planned<'_> {
    /// As far as the vocabulary tells.
    pub fn matches(&self) -> u32 {
        self.forms.iter().map(|form| form.chunks).sum()
    }
}

pub struct Matched<'a> {
    pub number: u8,
    pub clause: &'a Clause,
    /// Those that were found.
    pub forms: Vec<Form>,
    pub is_found: bool,
    /// Whether it was found as it was typed.
    pub has_exact: bool,
    /// The chunks that hold it, if it is required.
    pub required_in: Option<Vec<u32>>,
    /// Its weight times its rarity.
    pub worth: f32,
    /// The word that was taken in its place.
    pub meant: Option<String>,
}

pub struct Scoring<'a> {
    /// It has all the scores.
    pub sheet: Sheet,
    /// That of a second thread, which has the occurrences of its own clauses.
    pub second_sheet: Option<Sheet>,
    pub matched: Vec<Matched<'a>>,
}

/// Scores the chunks `within` that hold any of the clauses. With `best_only`, the scores of all but about that many
/// may be too low.
pub fn score<'a>(
    vocabulary: &Forms,
    query: &Query,
    bm25: &Bm25,
    within: &ChunkSet,
    mut planned: Vec<Planned<'a>>,
    best_only: Option<usize>,
) -> Result<Scoring<'a>> {
    let catalog = &vocabulary.snapshot.catalog;
    let mut scoring = Scoring { sheet: Sheet::blank(&catalog.chunks), second_sheet: None, matched: Vec::new() };
    let mut common = best_only.map_or_else(Vec::new, |_| skipping::take_common(&mut planned, bm25));
    let (mut round, mut twin) = (Round { query, bm25, within, contenders: None }, None);
    round.share_out(vocabulary, &mut twin, planned, &mut scoring)?;
    while let Some(count) = best_only.filter(|_| !common.is_empty()) {
        round.contenders = skipping::contenders(catalog, within, bm25, &common, &scoring.sheet.scores, count);
        // Until some chunks have a lead, the rarest clause that is left is scored in full.
        let next = common.split_off(if round.contenders.is_some() { 0 } else { common.len() - 1 });
        round.share_out(vocabulary, &mut twin, next, &mut scoring)?;
    }
    Ok(scoring)
}

/// What the clauses that are scored together have in common.
struct Round<'r> {
    query: &'r Query,
    bm25: &'r Bm25,
    within: &'r ChunkSet,
    contenders: Option<Bits>,
}

impl Round<'_> {
    /// `twin` keeps the second thread's view of the index from one round to the next.
    fn share_out<'a, 's>(
        &self,
        vocabulary: &Forms<'s>,
        twin: &mut Option<Snapshot<'s>>,
        planned: Vec<Planned<'a>>,
        scoring: &mut Scoring<'a>,
    ) -> Result<()> {
        // Sums depend on their order, which must not depend on the counts of words that the caller may not see.
        let [mut own, mut other] = if vocabulary.visible.is_all() { halves(planned) } else { [planned, Vec::new()] };
        if twin.is_none() && !other.is_empty() {
            *twin = vocabulary.snapshot.twin()?;
        }
        let Scoring { sheet, second_sheet, matched } = scoring;
        let Some(snapshot) = twin.as_mut().filter(|_| !other.is_empty()) else {
            own.append(&mut other);
            matched.extend(self.score_all(vocabulary, sheet, own)?);
            return Ok(());
        };
        let (visible, second) = (vocabulary.visible, &mut *second_sheet);
        let (own, other) = super::alongside(
            || self.score_all(vocabulary, sheet, own),
            move || {
                let sheet = second.get_or_insert_with(|| Sheet::blank(&snapshot.catalog.chunks));
                self.score_all(&Forms { snapshot, visible }, sheet, other)
            },
        );
        matched.extend(own?.into_iter().chain(other?));
        if let Some(second) = second_sheet {
            sheet.scores.iter_mut().zip(&mut second.scores).for_each(|(score, more)| *score += std::mem::take(more));
        }
        Ok(())
    }

    fn score_all<'a>(
        &self,
        vocabulary: &Forms,
        sheet: &mut Sheet,
        share: Vec<Planned<'a>>,
    ) -> Result<Vec<Matched<'a>>> {
        share.into_iter().map(|planned| self.score_one(vocabulary, sheet, planned)).collect()
    }

    fn score_one<'a>(&self, vocabulary: &Forms, sheet: &mut Sheet, mut planned: Planned<'a>) -> Result<Matched<'a>> {
        let mut tally = |planned: &Planned| sheet.tally(vocabulary, self.within, self.contenders.as_ref(), planned);
        let mut found = tally(&planned)?;
        let has_exact = found.has_exact;
        let (clause, mut weight, mut meant) = (planned.clause, planned.clause.weight, None);
        if let Pattern::Word(term) = &clause.pattern
            && clause.correctable
            && !has_exact
        {
            meant = spelling::corrected_by_stem(vocabulary, term, &planned.forms)?;
            if found.chunks == 0 && !vocabulary.knows_any(&planned.forms)? {
                meant = spelling::correct(vocabulary, term, self.query.breadth == 1)?;
                planned.forms = meant.clone().map_or(Ok(Vec::new()), |meant| vocabulary.of(&Pattern::Word(meant)))?;
                found = tally(&planned)?;
                weight *= CORRECTED_WEIGHT;
            }
        }
        let Found { chunks, matched_forms, .. } = found;
        let mut matched_forms = matched_forms.into_iter();
        planned.forms.retain(|_| matched_forms.next() == Some(true));
        let (is_found, worth) = (chunks > 0, weight * self.bm25.rarity(chunks));
        let required_in = clause.required.then(|| sheet.holding.clone());
        sheet.score(&vocabulary.snapshot.catalog.chunks, self.bm25, worth, !clause.required);
        let (Planned { number, forms, .. }, meant) = (planned, meant.filter(|_| is_found));
        Ok(Matched { number, clause, forms, is_found, has_exact, required_in, worth, meant })
    }
}

/// Two shares of about equal cost. The second is empty when it would not be worth a thread.
fn halves(mut planned: Vec<Planned>) -> [Vec<Planned>; 2] {
    let cost = |one: &Planned| one.matches() + one.forms.len() as u32 * LOOKUP_COST;
    planned.sort_by_cached_key(|one| std::cmp::Reverse(cost(one)));
    let [(mut own, mut own_cost), (mut other, mut other_cost)] = [(Vec::new(), 0), (Vec::new(), THREAD_COST)];
    for one in planned {
        let (share, total) =
            if own_cost <= other_cost { (&mut own, &mut own_cost) } else { (&mut other, &mut other_cost) };
        *total = total.saturating_add(cost(&one));
        share.push(one);
    }
    if other_cost < THREAD_COST * 3 {
        own.append(&mut other);
    }
    [own, other]
}
