//! Scores some of a query's clauses. On a large index two threads each take a share.

use anyhow::Result;

use super::bm25::Bm25;
use super::chunk_set::ChunkSet;
use super::forms::{Form, Forms};
use super::postings::{Postings, Reader};
use super::spelling;
use crate::text::query::{Clause, Pattern, Query};

/// A corrected word may not be the one that was meant.
const CORRECTED_WEIGHT: f32 = 0.6;
/// In matches: what looking one form up costs, and what waking a thread does.
const LOOKUP_COST: u32 = 200;
const THREAD_COST: u32 = 1500;

pub struct Planned<'a> {
    pub clause: &'a Clause,
    pub forms: Vec<Form>,
}

pub struct Matched<'a> {
    pub clause: &'a Clause,
    pub forms: Vec<Form>,
    pub postings: Postings,
    /// Its weight times its rarity.
    pub worth: f32,
    /// The word that was taken in its place.
    pub meant: Option<String>,
}

pub struct Share<'a> {
    /// By chunk id.
    pub scores: Vec<f32>,
    pub matched: Vec<Matched<'a>>,
}

/// Scores every chunk `within` that holds any of the clauses.
pub fn score<'a>(
    vocabulary: &Forms,
    query: &Query,
    within: &ChunkSet,
    mut planned: Vec<Planned<'a>>,
) -> Result<Share<'a>> {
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
        return score_share(vocabulary, query, within, own);
    };
    let access = vocabulary.access;
    let (mut own, other) = super::alongside(
        || score_share(vocabulary, query, within, own),
        move || score_share(&Forms { snapshot: &twin, access }, query, within, other),
    );
    if let Ok(own) = &mut own {
        let other = other?;
        own.scores.iter_mut().zip(other.scores).for_each(|(score, more)| *score += more);
        own.matched.extend(other.matched);
    }
    own
}

fn score_share<'a>(
    vocabulary: &Forms,
    query: &Query,
    within: &ChunkSet,
    planned: Vec<Planned<'a>>,
) -> Result<Share<'a>> {
    let catalog = &vocabulary.snapshot.catalog;
    let (mut reader, bm25) = (Reader::new(vocabulary.snapshot, within), Bm25::new(query, within));
    let mut share = Share { scores: vec![0.0; catalog.id_limit()], matched: Vec::new() };
    for Planned { clause, mut forms } in planned {
        let (mut postings, mut weight, mut meant) = (reader.read(&forms, true)?, clause.weight, None);
        if let Pattern::Word(term) = &clause.pattern
            && clause.correctable
            && !postings.has_exact
        {
            meant = spelling::corrected_by_stem(vocabulary, term, &forms)?;
            if postings.chunks.is_empty() && !vocabulary.knows_any(&forms)? {
                meant = spelling::correct(vocabulary, term, query.breadth == 1)?;
                forms = meant.clone().map_or(Ok(Vec::new()), |meant| vocabulary.of(&Pattern::Word(meant)))?;
                postings = Postings { has_exact: false, ..reader.read(&forms, true)? };
                weight *= CORRECTED_WEIGHT;
            }
        }
        let worth = weight * bm25.rarity(postings.chunks.len());
        reader.drain(&postings, !clause.required, |chunk, tally| {
            share.scores[chunk as usize] += worth * bm25.strength(tally, catalog.length(chunk));
        });
        let meant = meant.filter(|_| !postings.chunks.is_empty());
        share.matched.push(Matched { clause, forms, postings, worth, meant });
    }
    Ok(share)
}
