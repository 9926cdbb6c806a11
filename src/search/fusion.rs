//! Makes one ranking of the scores by words and by meaning.

use anyhow::Result;

use super::lexical::Lexical;
use super::{Mode, Request, Scored, knob};
use crate::index::{Label, Snapshot};
use crate::text::query::{Pattern, Query};
use crate::text::{fold, words};

pub struct Ranking {
    pub chunks: Vec<Scored>,
    /// Neither the words nor the meaning of the best chunk are close.
    pub weak: bool,
}

pub fn fuse(
    snapshot: &Snapshot,
    query: &Query,
    lexical: &Lexical,
    cosines: Option<&[f32]>,
    request: &Request,
) -> Result<Ranking> {
    let top = lexical.best.iter().fold(f32::MIN_POSITIVE, |top, scored| top.max(scored.score));
    let coverage = top / lexical.par.max(f32::MIN_POSITIVE);
    let mut chunks: Vec<Scored> =
        lexical.best.iter().map(|scored| Scored { score: scored.score / top, ..*scored }).collect();
    let mut weak = coverage < 0.3;

    if let Some(cosines) = cosines {
        let nearest = lexical.eligible.best(&snapshot.catalog, cosines, 0.0, request.shortlist());
        let (lowest, highest) =
            nearest.iter().fold((1f32, 0f32), |(low, high), near| (low.min(near.score), high.max(near.score)));
        if knob("debug", 0.0) > 0.0 {
            let all: Vec<f32> = cosines.iter().copied().filter(|c| !c.is_nan()).collect();
            let mean = all.iter().sum::<f32>() / all.len() as f32;
            let sd = (all.iter().map(|c| (c - mean).powi(2)).sum::<f32>() / all.len() as f32).sqrt();
            eprintln!(
                "DBG top {highest:.3} mean {mean:.3} gap {:.3} z {:.1} cov {coverage:.2} {}",
                highest - mean,
                (highest - mean) / sd,
                query.plain
            );
        }
        let related = knob("related", 0.8);
        let floor = lowest.min(highest - knob("span", 0.08));
        weak &= highest < related;

        let mut share = knob("share", 0.5) + knob("slope", 0.0) * (coverage.min(1.5) - 0.8);
        if query.little == 0 && query.breadth <= 3 && coverage > 0.7 {
            share = 0.25;
        }
        share = share.clamp(knob("lo", 0.2), knob("hi", 0.8));
        if request.mode == Mode::Semantic {
            share = 1.0;
        }
        let listed: foldhash::HashSet<u32> = chunks.iter().map(|scored| scored.chunk).collect();
        for near in nearest.iter().filter(|near| !listed.contains(&near.chunk)) {
            let score = lexical.scores[near.chunk as usize] / top;
            chunks.extend((score > 0.0 || near.score >= related).then_some(Scored { chunk: near.chunk, score }));
        }
        for scored in &mut chunks {
            // A chunk that is not embedded yet is judged on its words alone.
            if let Some(cosine) = cosines.get(scored.chunk as usize).filter(|cosine| !cosine.is_nan()) {
                let meaning = ((cosine - floor) / (highest - floor)).max(knob("neg", 0.0));
                scored.score = (1.0 - share) * scored.score * (coverage / knob("cap", 0.01)).min(1.0) + share * meaning;
            }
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
        for chunk in titled(snapshot, query, lexical)?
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
    Ok(Ranking { chunks, weak })
}

/// The first chunks of the documents whose title, alias or file name is the query.
fn titled(snapshot: &Snapshot, query: &Query, lexical: &Lexical) -> Result<Vec<u32>> {
    let mut entries = snapshot.labelled(Label::Title(&query.plain))?;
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
    Ok(entries.into_iter().map(|entry| entry.id).collect())
}
