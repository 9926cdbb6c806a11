//! Which other documents are about the same thing? Those that its own first words find.

use std::sync::Arc;

use anyhow::Result;
use foundation::conversations::is_conversation;
use index::documents::Filter;
use index::{Entry, View};
use text::markdown::gist;
use text::{is_stop_word, words};

use crate::tuning::related::*;
use crate::understand::{Intent, understand};
use crate::{Request, fuse, retrieve};

/// The closest first.
pub fn related(view: &View, entry: &Entry) -> Result<Vec<Arc<Entry>>> {
    let chunk = view.chunk(entry.id)?;
    let opening = gist(&entry.title, &chunk.context.trail, &chunk.text);
    let mut telling = Vec::new();
    for term in words(&opening).map(|word| word.term()) {
        let is_a_word = LETTERS.contains(&term.chars().count()) && term.chars().all(char::is_alphabetic);
        if is_a_word && telling.len() < WORDS && !is_stop_word(&term) && !telling.contains(&term) {
            telling.push(term);
        }
    }
    if telling.is_empty() {
        return Ok(Vec::new());
    }
    let request = Request::new(&telling.join(" "), Filter::default());
    let Intent::Find(question, within) = understand(view, &request)? else { return Ok(Vec::new()) };
    let mut ranking = fuse::fuse(&question, retrieve::retrieve(view, &question, &within)?);
    ranking.sort();
    let best_by_words = ranking.candidates.iter().map(|candidate| candidate.by_words).fold(0.0, f32::max);
    let mut related = Vec::<Arc<Entry>>::new();
    for candidate in ranking.candidates {
        let shares_words = candidate.by_words >= best_by_words * LEAST_SHARE_OF_WORDS;
        let is_close = shares_words || candidate.by_meaning.is_some_and(|affinity| affinity >= LEAST_AFFINITY);
        let document = candidate.document;
        let is_new = document.id != entry.id && related.iter().all(|known| known.id != document.id);
        if is_close && is_new && !is_conversation(&document.path) {
            related.push(document);
        }
    }
    Ok(related)
}
