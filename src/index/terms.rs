//! The terms of one document, as `chunks_fts` takes them. Adding and deleting both come through here.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use super::catalog::{ChunkRecord, chunk_record};
use super::labels::push_labels;
use crate::formats::Metadata;
use crate::paths::DocPath;
use crate::text::{Languages, SAME_PLACE, push_terms};

pub struct Terms {
    buffer: String,
    rows: Vec<[Range<usize>; 4]>,
    /// Where the words end and the labels begin.
    labels_start: usize,
    pub records: Vec<ChunkRecord>,
}

impl Terms {
    /// `chunks` gives each chunk's trail of headings and its text.
    pub fn new<'a>(
        path: &DocPath,
        title: &str,
        tags: &str,
        metadata: &Metadata,
        chunks: impl Iterator<Item = (&'a str, &'a str)> + Clone,
    ) -> Self {
        let mut buffer = String::with_capacity(
            chunks.clone().map(|(heading, text)| heading.len() + text.len()).sum::<usize>() + 512,
        );
        let mut span = |texts: &mut dyn Iterator<Item = &str>| {
            let start = buffer.len();
            let count: usize = texts.map(|text| push_terms(text, &mut buffer)).sum();
            (start..buffer.len(), count)
        };
        // Every chunk is found by its document's name and folder; the first also by its aliases and its whole path.
        let parent = path.parent();
        let stem = Some(path.stem()).filter(|stem| *stem != title && !matches!(*stem, "index" | "README"));
        let (name, _) = span(&mut [title].into_iter().chain(stem).chain(parent.components().next_back()));
        let (more, _) = span(&mut metadata.aliases.iter().map(String::as_str).chain(parent.components().rev().skip(1)));

        let (mut rows, mut records) = (Vec::new(), Vec::new());
        for (heading, text) in chunks {
            let below_title = heading.strip_prefix(title).filter(|rest| rest.is_empty() || rest.starts_with(" > "));
            let (body, length) = span(&mut [text].into_iter());
            let (heading, _) = span(&mut [below_title.unwrap_or(heading)].into_iter());
            rows.push([body, heading, name.clone(), 0..0]);
            records.push(chunk_record(length, text));
        }
        let labels_start = buffer.len();
        push_labels(path, title, tags, metadata, &mut buffer);
        if let Some([_, _, first_name, labels]) = rows.first_mut() {
            (*first_name, *labels) = (name.start..more.end, labels_start..buffer.len());
        }
        Self { buffer, rows, labels_start, records }
    }

    /// Body, heading, name and labels, for each chunk.
    pub fn rows(&self) -> impl Iterator<Item = [&str; 4]> {
        self.rows.iter().map(|row| row.clone().map(|range| &self.buffer[range]))
    }

    /// Each term, with the number of times that it occurs.
    pub fn distinct(&self) -> HashMap<&str, u32> {
        let words = &self.buffer[..self.labels_start];
        let mut counts = HashMap::with_capacity((words.len() / 12).min(4096));
        let mut start = 0;
        for end in memchr::memchr2_iter(b' ', SAME_PLACE as u8, words.as_bytes()) {
            *counts.entry(&words[start..end]).or_default() += 1;
            start = end + 1;
        }
        counts
    }

    pub fn languages(&self, text: &str, distinct: &HashMap<&str, u32>) -> Languages {
        let word_count = distinct.values().sum::<u32>() as usize;
        Languages::detect(text, word_count, |term| distinct.get(term).map_or(0, |count| *count as usize))
    }
}
