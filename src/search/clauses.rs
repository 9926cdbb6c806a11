//! Scores some of a query's clauses. On a large index two threads each take a share.

use anyhow::Result;

use super::bm25::Bm25;
use super::chunk_set::ChunkSet;
use super::forms::{Form, Forms};
use super::sheet::Sheet;
use super::spelling;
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

pub struct Matched<'a> {
    pub number: u8,
    pub clause: &'a Clause,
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

pub struct Share<'a> {
    pub sheet: Sheet,
    pub matched: Vec<Matched<'a>>,
}

/// Scores every chunk `within` that holds any of the clauses. The sheet of a second thread comes back for its
/// occurrences only.
pub fn score<'a>(
    vocabulary: &Forms,
    query: &Query,
    within: &ChunkSet,
    mut planned: Vec<Planned<'a>>,
) -> Result<(Share<'a>, Option<Sheet>)> {
    let cost = |one: &Planned| one.forms.iter().map(|form| form.chunks + LOOKUP_COST).sum::<u32>();
    planned.sort_by_cached_key(|one| std::cmp::Reverse(cost(one)));
    let [(mut own, mut own_cost), (mut other, mut other_cost)] = [(Vec::new(), 0), (Vec::new(), THREAD_COST)];
    for one in planned {
        let (share, total) =
            if own_cost <= other_cost { (&mut own, &mut own_cost) } else { (&mut other, &mut other_cost) };
        *total = total.saturating_add(cost(&one));
        share.push(one);
    }
    let twin = if other_cost >= THREAD_COST * 2 { vocabulary.snapshot.twin()? } else { None };
    let Some(twin) = twin else {
        own.append(&mut other);
        return Ok((score_share(vocabulary, query, within, own)?, None));
    };
    let visible = vocabulary.visible;
    let (own, other) = super::alongside(
        || score_share(vocabulary, query, within, own),
        move || score_share(&Forms { snapshot: &twin, visible }, query, within, other),
    );
    let (mut own, other) = (own?, other?);
    own.sheet.scores.iter_mut().zip(&other.sheet.scores).for_each(|(score, more)| *score += more);
    own.matched.extend(other.matched);
    Ok((own, Some(other.sheet)))
}

fn score_share<'a>(
    vocabulary: &Forms,
    query: &Query,
    within: &ChunkSet,
    planned: Vec<Planned<'a>>,
) -> Result<Share<'a>> {
    let chunks = &vocabulary.snapshot.catalog.chunks;
    let (mut sheet, mut matched, bm25) = (Sheet::blank(chunks), Vec::new(), Bm25::new(query, within));
    for Planned { number, clause, mut forms } in planned {
        let (has_exact, mut weight, mut meant) =
            (sheet.tally(vocabulary, within, number, &forms)?, clause.weight, None);
        if let Pattern::Word(term) = &clause.pattern
            && clause.correctable
            && !has_exact
        {
            meant = spelling::corrected_by_stem(vocabulary, term, &forms)?;
            if sheet.holding.is_empty() && !vocabulary.knows_any(&forms)? {
                meant = spelling::correct(vocabulary, term, query.breadth == 1)?;
                forms = meant.clone().map_or(Ok(Vec::new()), |meant| vocabulary.of(&Pattern::Word(meant)))?;
                sheet.tally(vocabulary, within, number, &forms)?;
                weight *= CORRECTED_WEIGHT;
            }
        }
        let (is_found, worth) = (!sheet.holding.is_empty(), weight * bm25.rarity(sheet.holding.len()));
        let required_in = clause.required.then(|| sheet.holding.clone());
        sheet.score(chunks, &bm25, worth, !clause.required);
        let meant = meant.filter(|_| is_found);
        matched.push(Matched { number, clause, forms, is_found, has_exact, required_in, worth, meant });
    }
    Ok(Share { sheet, matched })
}
