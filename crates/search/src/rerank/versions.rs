//! Versions of one document count once, and a note that is superseded yields to its successor.

use std::sync::Arc;

use anyhow::Result;
use index::documents::Documents;
use index::format::Edition;
use index::{Entry, View};

use crate::candidate::{Candidate, Ranking, Style};
use crate::retrieve::candidate;
use crate::tuning::versions::*;
use crate::understand::Question;

pub fn yield_to_successors(documents: &Documents, question: &Question, ranking: &mut Ranking) -> Result<()> {
    let mut rank = 0;
    while rank < ranking.candidates.len().min(question.request.most_results() + SPARE) {
        settle_versions(&documents.view, question, &mut ranking.candidates, rank);
        if let Some(successor) = declared_successor(documents, &ranking.candidates, rank)? {
            ranking.candidates[rank].superseded_by = Some(successor.path.clone());
            if !question.may_predate(&successor) {
                put_ahead(&documents.view, ranking, rank, &successor);
            }
        }
        rank += 1;
    }
    Ok(())
}

/// Latest first. A name with no mark is the latest beside a `v1` or an `old`, and the first beside a `v2`.
fn versions(view: &View, candidates: &[Candidate], entry: &Entry) -> Vec<Arc<Entry>> {
    let mut versions: Vec<Arc<Entry>> = view.editions_of(entry).into_iter().cloned().collect();
    let editions = || versions.iter().filter_map(|version| version.standing.edition);
    let (Some(first), Some(last)) = (editions().min(), editions().max()) else { return Vec::new() };
    let unmarked = if first < Edition::Numbered(2, 0) && last < Edition::Final(0, 0) {
        Edition::Final(0, 0)
    } else {
        Edition::Draft
    };
    let is_unmarked_kin =
        |other: &&Arc<Entry>| other.standing.family == entry.standing.family && other.standing.edition.is_none();
    versions.extend(candidates.iter().map(|candidate| &candidate.document).filter(is_unmarked_kin).cloned());
    // Someone else's file never passes for a later version of the owner's.
    versions.retain(|version| version.standing.outsider == entry.standing.outsider);
    versions.sort_by_key(|version| {
        std::cmp::Reverse((version.standing.edition.unwrap_or(unmarked), version.standing.date, version.path.clone()))
    });
    versions.dedup_by_key(|version| version.id);
    if is_series(&versions) {
        versions.retain(|version| version.standing.date == entry.standing.date);
    }
    versions
}

/// Whether the dates belie the marks: one comes back, as with each month's signed invoice, or a `v2` is written after
/// the signed one. `versions` are sorted.
fn is_series(versions: &[Arc<Entry>]) -> bool {
    versions.windows(2).any(|pair| {
        let [later, earlier] = [&pair[0].standing, &pair[1].standing];
        let comes_back = later.edition == earlier.edition && later.date != earlier.date;
        let is_out_of_order = later.date.is_some() && later.date < earlier.date;
        (comes_back || is_out_of_order) && pair[0].path.stem() != pair[1].path.stem()
    })
}

/// Keeps one version of the document at `rank`: the latest, unless it lacks what was found.
fn settle_versions(view: &View, question: &Question, candidates: &mut Vec<Candidate>, rank: usize) {
    let versions = versions(view, candidates, &candidates[rank].document);
    let [latest, _, ..] = &versions[..] else { return };
    let Candidate { tier, score, by_words, .. } = candidates[rank];
    let does_as_well = |other: &Candidate| {
        let is_near = other.tier >= tier && other.score > score - REACH && other.by_words >= by_words * LEAST_WORDS;
        other.document.id == latest.id && is_near
    };
    if let Some(offset) =
        candidates[rank..].iter().position(does_as_well).filter(|offset| *offset > 0 && !question.may_predate(latest))
    {
        candidates.swap(rank, rank + offset);
        candidates[rank].overtake(tier, score);
    }
    let shown = candidates[rank].document.id;
    let is_dropped = |other: &Candidate| {
        // The latest is still shown after an earlier one that matched better.
        other.document.id != shown
            && other.document.id != latest.id
            && versions.iter().any(|version| version.id == other.document.id)
    };
    let later_ones = candidates.split_off(rank + 1);
    candidates.extend(later_ones.into_iter().filter(|other| !is_dropped(other)));
    let candidate = &mut candidates[rank];
    if shown != latest.id {
        candidate.superseded_by = Some(latest.path.clone());
    }
    let others = versions.iter().filter(|version| version.id != shown && version.id != latest.id);
    candidate.other_versions = others.take(MOST_NAMED).map(|version| version.path.clone()).collect();
}

/// The note that this one names as its successor, or another candidate that says it replaces this one.
fn declared_successor(documents: &Documents, candidates: &[Candidate], rank: usize) -> Result<Option<Arc<Entry>>> {
    let own = &candidates[rank].document;
    if let Some(link) = own.standing.succession.as_ref().and_then(|succession| succession.successor.as_ref()) {
        return Ok(documents.follow(&own.path, link)?.filter(|successor| successor.id != own.id).cloned());
    }
    for other in
        candidates.iter().filter(|other| other.is_own() && other.document.id != own.id).map(|other| &other.document)
    {
        if let Some(link) = other.standing.succession.as_ref().and_then(|succession| succession.predecessor.as_ref())
            && documents.follow(&other.path, link)?.is_some_and(|predecessor| predecessor.id == own.id)
        {
            return Ok(Some(other.clone()));
        }
    }
    Ok(None)
}

/// Key words ask for the notes that hold them, so there a successor that has none is only named.
fn put_ahead(view: &View, ranking: &mut Ranking, rank: usize, successor: &Entry) {
    let Candidate { tier, score, .. } = ranking.candidates[rank];
    let is_eligible = ranking.eligible.as_ref().is_some_and(|eligible| eligible.contains(successor.id));
    if let Some(known) = ranking.candidates.iter_mut().find(|other| other.document.id == successor.id) {
        known.overtake(tier, score);
    } else if let Some(mut opening) =
        candidate(view, successor.id).filter(|_| is_eligible && ranking.style == Style::Question)
    {
        opening.score = f32::MIN;
        opening.overtake(tier, score);
        ranking.candidates.push(opening);
    }
}
