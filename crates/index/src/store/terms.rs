//! The terms of one document, as `chunks_fts` takes them. Adding and deleting both come through here.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};
use foundation::bits::set_bits;
use foundation::paths::DocPath;
use text::dates::days_in;
use text::markdown::{Context, as_read, tasks_in};
use text::{Languages, SAME_PLACE, push_terms};

use super::labels::{Label, push_labels};
use super::{Entry, StoredChunk};
use crate::format::Metadata;

/// How many terms one document adds to the vocabulary. Further ones, as in a dump of identifiers, are found as they are
/// spelt only.
pub const MOST_DISTINCT_TERMS: usize = 150_000;

pub struct Terms {
    buffer: String,
    rows: Vec<[Range<usize>; 4]>,
    /// Of each chunk, in words.
    pub lengths: Vec<usize>,
}

impl Terms {
    /// `chunks` gives each chunk's context and its text. Only the first few of a mailbox open their document.
    pub fn new<'a>(
        path: &DocPath,
        title: &str,
        tags: &str,
        metadata: &Metadata,
        opens_document: bool,
        chunks: impl Iterator<Item = (&'a Context, &'a str)> + Clone,
    ) -> Self {
        let mut buffer = String::with_capacity(
            chunks.clone().map(|(context, text)| context.trail.as_str().len() + text.len()).sum::<usize>() + 512,
        );
        let parent = path.parent();
        let stem = Some(path.stem()).filter(|stem| *stem != title && !matches!(*stem, "index" | "README"));
        let (name, _) = push_all([title].into_iter().chain(stem).chain(parent.components().next_back()), &mut buffer);
        // These count as headings of the first chunk, while the name counts for every chunk.
        let mut other_names = metadata.aliases.iter().map(String::as_str).chain(parent.components().rev().skip(1));

        let (mut rows, mut lengths) = (Vec::new(), Vec::new());
        for (context, text) in chunks {
            let (body, length) = push_all([&*as_read(text)], &mut buffer);
            let own_headings = context.sections.iter().filter_map(|(_, trail)| trail.headings().last());
            let headings = [context.trail.below(title), &context.table_head].into_iter().chain(own_headings);
            let (heading, _) = push_all(headings.chain(other_names.by_ref().filter(|_| opens_document)), &mut buffer);
            let (labels_start, is_first) = (buffer.len(), opens_document && rows.is_empty());
            context.properties.iter().for_each(|(key, value)| Label::Property(key, value).push_to(&mut buffer));
            days_in(text).into_iter().for_each(|day| Label::Spells(day).push_to(&mut buffer));
            let mut states: Vec<_> = tasks_in(text, &context.fence).map(|task| task.state).collect();
            states.dedup();
            states.into_iter().for_each(|state| Label::HoldsTask(state).push_to(&mut buffer));
            if is_first {
                push_labels(path, title, tags, metadata, &mut buffer);
            }
            rows.push([body, heading, if is_first { name.clone() } else { 0..0 }, labels_start..buffer.len()]);
            lengths.push(length);
        }
        Self { buffer, rows, lengths }
    }

    pub fn of_stored(entry: &Entry, metadata: &Metadata, opens_document: bool, chunks: &[StoredChunk]) -> Self {
        let texts = chunks.iter().map(|chunk| (&chunk.context, chunk.text.as_str()));
        Self::new(&entry.path, &entry.title, &entry.tags, metadata, opens_document, texts)
    }

    /// Body, heading, name and labels, for each chunk.
    pub fn rows(&self) -> impl Iterator<Item = [&str; 4]> {
        self.rows.iter().map(|row| row.clone().map(|range| &self.buffer[range]))
    }

    pub fn distinct(&self) -> HashMap<&str, Usage> {
        let mut usages = HashMap::<&str, Usage>::with_capacity((self.buffer.len() / 16).min(4096));
        for (number, [body, heading, name, _]) in (1..).zip(self.rows()) {
            for words in [body, heading, name] {
                let mut start = 0;
                for end in term_ends(words.as_bytes()) {
                    let term = &words[start..end];
                    start = end + 1;
                    if usages.len() == MOST_DISTINCT_TERMS && !usages.contains_key(term) {
                        continue;
                    }
                    let usage = usages.entry(term).or_default();
                    usage.occurrences += 1;
                    usage.chunks += u32::from(std::mem::replace(&mut usage.last_chunk, number) != number);
                }
            }
        }
        usages
    }
}

/// Where their terms stand in `buffer`, and how many words they are.
fn push_all<'a>(texts: impl IntoIterator<Item = &'a str>, buffer: &mut String) -> (Range<usize>, usize) {
    let start = buffer.len();
    let count = texts.into_iter().map(|text| push_terms(text, buffer)).sum();
    (start..buffer.len(), count)
}

/// How one document uses one term.
#[derive(Default)]
pub struct Usage {
    occurrences: u32,
    pub chunks: u32,
    last_chunk: u32,
}

pub fn languages(text: &str, usages: &HashMap<&str, Usage>) -> Languages {
    let word_count = usages.values().map(|usage| usage.occurrences as usize).sum();
    Languages::detect(text, word_count, |term| usages.get(term).map_or(0, |usage| usage.occurrences as usize))
}

/// Where each term ends. Terms are so short that a search for each would cost more than it covers, so the
/// separators of 64 bytes are found at once, which the compiler does with vector instructions.
pub fn term_ends(terms: &[u8]) -> impl Iterator<Item = usize> {
    terms.chunks(64).enumerate().flat_map(|(number, block)| {
        let mut flags = [0; 64];
        flags
            .iter_mut()
            .zip(block)
            .for_each(|(flag, byte)| *flag = u8::from(*byte == b' ' || *byte == SAME_PLACE as u8));
        // The multiplication gathers the low bit of eight bytes into one byte.
        let gathered = flags
            .as_chunks()
            .0
            .iter()
            .map(|eight| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56);
        let mask = gathered.enumerate().fold(0, |mask, (index, byte)| mask | byte << (index * 8));
        set_bits(mask).map(move |at| number * 64 + at)
    })
}
