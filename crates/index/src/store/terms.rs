//! The terms of one document, as `chunks_fts` takes them. Adding and deleting both come through here.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};
use foundation::bits::positions;
use foundation::paths::DocPath;
use text::dates::days_in;
use text::markdown::{Context, as_read, tasks_in};
use text::{Languages, SAME_PLACE, push_terms};

use super::labels::{Label, push_labels};
use super::{Entry, StoredChunk};
use crate::format::Metadata;

/// Once a document has added this many terms to the vocabulary, its further chunks add none. Their words, as in a dump
/// of identifiers, are found as they are spelt only.
const MOST_DISTINCT_TERMS: usize = 150_000;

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

    pub fn usages(&self) -> Usages<'_> {
        self.usages_in_first(usize::MAX)
    }

    pub fn usages_in_first(&self, chunks: usize) -> Usages<'_> {
        let mut usages = Usages::for_bytes(self.buffer.len());
        self.rows().take(chunks).for_each(|row| usages.add_chunk(row));
        usages
    }

    /// As many chunks as the vocabulary takes of one document, and their number if they reach its limit.
    pub fn usages_within_limit(&self) -> (Usages<'_>, Option<u32>) {
        let mut usages = Usages::for_bytes(self.buffer.len());
        for row in self.rows() {
            usages.add_chunk(row);
            if usages.by_term.len() >= MOST_DISTINCT_TERMS {
                let counted = usages.chunk_count;
                return (usages, Some(counted));
            }
        }
        (usages, None)
    }
}

/// Where their terms stand in `buffer`, and how many words they are.
fn push_all<'a>(texts: impl IntoIterator<Item = &'a str>, buffer: &mut String) -> (Range<usize>, usize) {
    let start = buffer.len();
    let count = texts.into_iter().map(|text| push_terms(text, buffer)).sum();
    (start..buffer.len(), count)
}

/// How some chunks use their terms.
pub struct Usages<'a> {
    by_term: HashMap<&'a str, Usage>,
    chunk_count: u32,
}

#[derive(Default)]
struct Usage {
    occurrences: u32,
    chunks: u32,
    last_chunk: u32,
}

impl<'a> Usages<'a> {
    fn for_bytes(bytes: usize) -> Self {
        Self { by_term: HashMap::with_capacity((bytes / 16).min(4096)), chunk_count: 0 }
    }

    fn add_chunk(&mut self, [body, heading, name, _labels]: [&'a str; 4]) {
        self.chunk_count += 1;
        for words in [body, heading, name] {
            let mut start = 0;
            for end in term_ends(words.as_bytes()) {
                let usage = self.by_term.entry(&words[start..end]).or_default();
                usage.occurrences += 1;
                usage.chunks += u32::from(usage.last_chunk != self.chunk_count);
                usage.last_chunk = self.chunk_count;
                start = end + 1;
            }
        }
    }

    pub fn occurrences(&self, term: &str) -> usize {
        self.by_term.get(term).map_or(0, |usage| usage.occurrences as usize)
    }

    /// Each term, with the number of chunks that hold it.
    pub fn chunk_counts(&self) -> impl Iterator<Item = (&'a str, u32)> {
        self.by_term.iter().map(|(term, usage)| (*term, usage.chunks))
    }

    /// `text` is what the chunks were cut from.
    pub fn languages(&self, text: &str) -> Languages {
        let word_count = self.by_term.values().map(|usage| usage.occurrences as usize).sum();
        Languages::detect(text, word_count, |term| self.occurrences(term))
    }
}

pub fn term_ends(terms: &[u8]) -> impl Iterator<Item = usize> {
    positions(terms, |byte| byte == b' ' || byte == SAME_PLACE as u8)
}
