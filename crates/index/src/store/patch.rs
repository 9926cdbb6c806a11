//! Finds the few chunks of a long document that have changed, so that a line added to a log, or a message to a mailbox,
//! is all that is indexed.

use std::sync::Arc;

use anyhow::Result;
use jiff::civil::Date;

use super::chunk_table::{ChunkRecord, FEWEST_WITH_SPARE_IDS};
use super::terms::Terms;
use super::{Entry, Shared, Snapshot, StoredChunk};
use crate::format::Metadata;

/// When more than one chunk in so many has changed, the whole document is indexed again.
const CHUNKS_PER_CHANGE: u32 = 4;
/// A patch is held in memory, and a mailbox may be of any size.
const MOST_CHANGED: u32 = 5000;

pub struct Patch {
    /// The document that it applies to.
    pub earlier: Arc<Entry>,
    /// Each with its id. The first chunk is always among them, since it holds the document's labels.
    pub changed: Vec<(u32, StoredChunk)>,
}

/// Compares `chunks`, each with its date, to those that the index holds at that path. Also gives the records of all of
/// them. `None` when the document is to be indexed whole.
pub fn find(
    shared: &Shared,
    entry: &Entry,
    metadata: &Metadata,
    chunks: impl Iterator<Item = Result<(StoredChunk, Option<Date>)>>,
) -> Result<Option<(Patch, Vec<ChunkRecord>)>> {
    if entry.chunk_count < FEWEST_WITH_SPARE_IDS || shared.catalog().get(&entry.path).is_none() {
        return Ok(None);
    }
    let snapshot = Snapshot::take(shared)?;
    // The title shapes the terms of every chunk.
    let can_take_it = |earlier: &&Arc<Entry>| {
        earlier.title == entry.title && entry.chunk_count as usize <= earlier.reserved_ids().len()
    };
    let Some(earlier) = snapshot.catalog.get(&entry.path).filter(can_take_it) else { return Ok(None) };
    let (mut changed, mut records) = (Vec::new(), Vec::new());
    for (id, dated) in (earlier.id..).zip(chunks) {
        let (chunk, date) = dated?;
        let is_first = id == earlier.id;
        let stored = earlier.chunks().contains(&id).then(|| snapshot.chunk(id)).transpose()?;
        if !is_first && stored.as_ref() == Some(&chunk) {
            let length = snapshot.catalog.chunks.length(id).into();
            records.push(entry.record_of(&chunk.context.trail, &chunk.text, length, date));
            continue;
        }
        let terms_of = |chunk| Terms::of_stored(entry, metadata, is_first, std::slice::from_ref(chunk));
        let foreign_marks = |terms: &Terms| {
            let usages = terms.usages();
            earlier.languages.marks_of_others(|term| usages.occurrences(term))
        };
        let terms = terms_of(&chunk);
        // One more may make it a further language of the document, which gives every word a further stem.
        let is_more_foreign = foreign_marks(&terms) > stored.as_ref().map_or(0, |old| foreign_marks(&terms_of(old)));
        if is_more_foreign || changed.len() as u32 >= MOST_CHANGED.min(entry.chunk_count / CHUNKS_PER_CHANGE) {
            return Ok(None);
        }
        records.push(entry.record_of(&chunk.context.trail, &chunk.text, terms.lengths[0], date));
        changed.push((id, chunk));
    }
    Ok(Some((Patch { earlier: earlier.clone(), changed }, records)))
}
