//! Makes one ranking of the scores by words and by meaning.

use anyhow::Result;

use super::chunk_set::ChunkSet;
use super::lexical::Lexical;
use super::{Mode, Request, Scored};
use crate::index::{Label, Snapshot};
use crate::text::query::{Pattern, Query};
use crate::text::{fold, words};

/// Affinities, as the model gives them. A chunk that shares no word with the query must reach `RELATED`; the best
/// chunk is doubtful below `CLOSE`, and earns the full score for meaning only from `CLEAR`.
const RELATED: f32 = 0.387;
const CLOSE: f32 = 0.405;
const CLEAR: f32 = 0.435;
/// A chunk this far below the best earns nothing for meaning.
const AFFINITY_RANGE: f32 = 0.1;
/// Words count in full once the best chunk scores as much as this many words that no other chunk holds.
const FULL_EVIDENCE: f32 = 2.5;
/// Against meaning's 1: the weight of a name or of key words that are found together, and of a sentence that is found
/// word for word.
const KEY_WORDS_WEIGHT: f32 = 3.0;
const QUOTATION_WEIGHT: f32 = 6.0;
/// How many passages a doubtful answer gives.
const DOUBTFUL_RESULTS: usize = 3;

pub struct Ranking {
    pub chunks: Vec<Scored>,
    pub limit: usize,
    /// Neither the words nor the meaning of the best chunk are close.
    pub weak: bool,
}

/// How much a sentence's words count against meaning's 1. Codes, rare terms and quotations want words; everyday
/// questions want meaning.
fn weight_of_sentence(lexical: &Lexical, top: f32) -> f32 {
    let evidence = top / (lexical.eligible.count as f32 + 1.0).ln() / FULL_EVIDENCE;
    let weight = if lexical.has_code { 1.0 } else { evidence.min(1.0) };
    let quoted = if lexical.as_typed { lexical.quoted.powi(3) } else { 0.0 };
    weight + (QUOTATION_WEIGHT - weight) * quoted
}

/// `affinities` go by chunk id, and are NaN for a chunk that is not embedded yet.
pub fn fuse(
    snapshot: &Snapshot,
    visible: &ChunkSet,
    query: &Query,
    lexical: &Lexical,
    affinities: Option<&[f32]>,
    request: &Request,
) -> Result<Ranking> {
    let top = lexical.best.iter().fold(f32::MIN_POSITIVE, |top, scored| top.max(scored.score));
    let coverage = top / lexical.par.max(f32::MIN_POSITIVE);
    let mut chunks: Vec<Scored> =
        lexical.best.iter().map(|scored| Scored { score: scored.score / top, ..*scored }).collect();
    let (mut weak, mut doubtful) = (coverage < 0.3, false);

    if let Some(affinities) = affinities {
        let nearest = lexical.eligible.best(&snapshot.catalog, affinities, 0.0, request.shortlist());
        let highest = nearest.iter().fold(0.0, |highest, near| near.score.max(highest));
        weak &= highest < CLOSE;
        doubtful = weak && chunks.iter().all(|scored| !affinities[scored.chunk as usize].is_nan());
        let listed: foldhash::HashSet<u32> = chunks.iter().map(|scored| scored.chunk).collect();
        for near in nearest.iter().filter(|near| !listed.contains(&near.chunk)) {
            let score = lexical.sheet.scores[near.chunk as usize] / top;
            chunks.extend((score > 0.0 || near.score >= RELATED).then_some(Scored { chunk: near.chunk, score }));
        }
        let weight = if request.mode == Mode::Semantic {
            0.0
        } else if (query.breadth == 1 && lexical.as_typed) || (query.is_key_words() && coverage > 0.7) {
            // Squared, so that meaning reorders less among those that hold all the words, and more among the rest.
            chunks.iter_mut().for_each(|scored| scored.score *= scored.score);
            KEY_WORDS_WEIGHT
        } else {
            weight_of_sentence(lexical, top)
        };
        // A chunk that is not embedded yet is judged on its words alone.
        for scored in chunks.iter_mut().filter(|scored| !affinities[scored.chunk as usize].is_nan()) {
            let shortfall = highest.max(CLEAR) - affinities[scored.chunk as usize];
            // The last term keeps the order among chunks that earn nothing.
            let meaning = (1.0 - shortfall / AFFINITY_RANGE).max(0.0) + 0.001 * (1.0 - shortfall);
            scored.score = (weight * scored.score + meaning) / (weight + 1.0);
        }
    }

    if request.mode != Mode::Semantic {
        // Fused scores end at 1, so these two come before all others.
        if query.breadth <= 2 {
            chunks
                .iter_mut()
                .filter(|scored| lexical.literal.contains(&scored.chunk))
                .for_each(|scored| scored.score += 1.0);
        }
        for chunk in titled(snapshot, visible, query, lexical)?
            .into_iter()
            .filter(|chunk| lexical.eligible.contains(*chunk))
            .take(request.limit)
        {
            match chunks.iter_mut().find(|scored| scored.chunk == chunk) {
                Some(scored) => scored.score += 3.0,
                None => chunks.push(Scored { chunk, score: 3.0 }),
            }
            weak = false;
        }
    }
    let limit = if weak && doubtful { request.limit.min(DOUBTFUL_RESULTS) } else { request.limit };
    Ok(Ranking { chunks, limit, weak })
}

/// The first chunks of the documents whose title, alias or file name is the query.
fn titled(snapshot: &Snapshot, visible: &ChunkSet, query: &Query, lexical: &Lexical) -> Result<Vec<u32>> {
    let mut entries = snapshot.labelled(Label::Title(&query.plain))?;
    entries.retain(|entry| visible.contains(entry.id));
    // Labels drop accents and punctuation, which are all that tells `resume` from `Résumé`, or `.env` from `Env`.
    match &query.clauses[..] {
        [only] if lexical.as_typed => entries.retain(|entry| {
            let title = words(&entry.title).next().map(|word| word.term());
            !matches!((&only.pattern, title), (Pattern::Word(term), Some(title)) if title != *term && fold(&title) == fold(term))
        }),
        [first, ..] if query.breadth == 1 && !lexical.literal.is_empty() && matches!(first.pattern, Pattern::Literal { .. }) => {
            entries.retain(|entry| lexical.literal.contains(&entry.id));
        }
        _ => {}
    }
    if entries.is_empty() {
        entries = snapshot.labelled(Label::FileName(&query.plain))?;
        entries.retain(|entry| entry.path.file_name().to_lowercase().starts_with(&query.plain.to_lowercase()));
    }
    entries.sort_by_key(|entry| &entry.path);
    Ok(entries.into_iter().map(|entry| entry.id).collect())
}
