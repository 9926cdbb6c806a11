//! Each reply of a thread quotes the earlier ones. A sentence is shown once, in the message that said it if that is there.

use anyhow::Result;
use index::View;
use index::format::{Outsider, QUOTED};
use text::name_key;

use crate::candidate::Ranking;
use crate::tuning::quotes::MOST_COMPARED;

struct Message {
    rank: usize,
    words: String,
    /// Of quoted text, the words of the paragraph for which it was found.
    quote: Option<String>,
}

pub fn drop_repeated(view: &View, ranking: &mut Ranking) -> Result<()> {
    let mail = ranking
        .candidates
        .iter()
        .enumerate()
        .filter(|(_, found)| found.document.standing.outsider == Some(Outsider::Mail));
    let mut messages = Vec::new();
    for (rank, candidate) in mail.take(MOST_COMPARED) {
        let chunk = view.chunk(candidate.chunk)?;
        let paragraphs =
            chunk.text.split("\n>\n").flat_map(|part| part.split("\n\n")).filter(|part| part.starts_with('>'));
        let best =
            paragraphs.max_by_key(|paragraph| (ranking.answer.highlighter.matches(paragraph).count(), paragraph.len()));
        let is_quoted = chunk.context.trail.headings().last() == Some(QUOTED);
        messages.push(Message { rank, words: name_key(&chunk.text), quote: best.filter(|_| is_quoted).map(name_key) });
    }
    let mut repeated = Vec::new();
    for message in &messages {
        let Some(quote) = &message.quote else { continue };
        let is_preferred =
            |other: &&Message| other.quote.is_none() || (other.rank < message.rank && !repeated.contains(&other.rank));
        let holders = messages.iter().filter(is_preferred).filter(|other| other.words.contains(quote));
        let Some(kept) = holders.min_by_key(|other| other.quote.is_some()) else { continue };
        if kept.rank > message.rank {
            let (tier, score) = (ranking.candidates[message.rank].tier, ranking.candidates[message.rank].score);
            ranking.candidates[kept.rank].overtake(tier, score);
        }
        repeated.push(message.rank);
    }
    for rank in repeated.into_iter().rev() {
        ranking.candidates.remove(rank);
    }
    Ok(())
}
