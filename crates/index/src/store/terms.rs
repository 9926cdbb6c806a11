//! The terms of one document, as `chunks_fts` takes them. Adding and deleting both come through here.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt};
use foundation::bits::set_bits;
use foundation::paths::DocPath;
use text::markdown::Trail;
use text::{Languages, SAME_PLACE, push_terms};

use super::labels::push_labels;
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
    /// `chunks` gives each chunk's trail of headings and its text.
    pub fn new<'a>(
        path: &DocPath,
        title: &str,
        tags: &str,
        metadata: &Metadata,
        chunks: impl Iterator<Item = (&'a Trail, &'a str)> + Clone,
    ) -> Self {
        let mut buffer = String::with_capacity(
            chunks.clone().map(|(heading, text)| heading.as_str().len() + text.len()).sum::<usize>() + 512,
        );
        let mut span = |texts: &mut dyn Iterator<Item = &str>| {
            let start = buffer.len();
            let count: usize = texts.map(|text| push_terms(text, &mut buffer)).sum();
            (start..buffer.len(), count)
        };
        let parent = path.parent();
        let stem = Some(path.stem()).filter(|stem| *stem != title && !matches!(*stem, "index" | "README"));
        let (name, _) = span(&mut [title].into_iter().chain(stem).chain(parent.components().next_back()));
        // These count as headings of the first chunk, while the name counts for every chunk.
        let mut other_names = metadata.aliases.iter().map(String::as_str).chain(parent.components().rev().skip(1));

        let (mut rows, mut lengths) = (Vec::new(), Vec::new());
        for (heading, text) in chunks {
            let (body, length) = span(&mut [text].into_iter());
            let (heading, _) = span(&mut [heading.below(title)].into_iter().chain(&mut other_names));
            rows.push([body, heading, 0..0, 0..0]);
            lengths.push(length);
        }
        let labels_start = buffer.len();
        push_labels(path, title, tags, metadata, &mut buffer);
        if let Some([_, _, first_name, labels]) = rows.first_mut() {
            (*first_name, *labels) = (name, labels_start..buffer.len());
        }
        Self { buffer, rows, lengths }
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
