//! Where a note's body starts, and which of its lines a page opens at.

use serde::Deserialize;
use text::markdown::front_matter_length;
use theme::markdown::{Dialect, Marked, place_of, property};

/// In lines: no passage is longer.
const LONGEST_PASSAGE: usize = 2000;

/// After the properties and the title, which a page shows in its own way.
pub fn start(text: &str, title: &str, dialect: Dialect) -> usize {
    let mut body = &text[front_matter_length(text)..];
    while let Some((line, rest)) = body.split_once('\n')
        && dialect == Dialect::Logseq
        && property(line).is_some()
    {
        body = rest;
    }
    let (first_line, rest) = body.trim_start().split_once('\n').unwrap_or((body.trim_start(), ""));
    if first_line.strip_prefix("# ").is_some_and(|heading| heading.trim() == title) {
        body = rest;
    }
    text.len() - body.len()
}

/// Which part of a long document to show, and where in it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Place {
    /// From 1.
    pub part: Option<usize>,
    /// The id of a heading or a block.
    pub at: Option<String>,
    /// Of a hit, from 1: the line that answers best, and the last of its passage.
    line: Option<usize>,
    last: usize,
    /// The words that it was found by.
    pub mark: String,
}

impl Place {
    /// In bytes. A hit opens at the first marked word of the line that has the most.
    pub fn focus(&self, text: &str, marked: &Marked) -> Option<usize> {
        let first = self.line?.max(1);
        let mut end = 0;
        let lines = text.split_inclusive('\n').map(|line| {
            end += line.len();
            (end - line.len(), line)
        });
        let count = (self.last.saturating_sub(first) + 1).min(LONGEST_PASSAGE);
        let (start, line) =
            lines.skip(first - 1).take(count).min_by_key(|(_, line)| std::cmp::Reverse(marked.count_in(line)))?;
        Some(start + marked.places(line).next().map_or(0, |word| word.start))
    }

    pub fn target(&self, text: &str) -> Option<usize> {
        Some(place_of(text, self.at.as_ref()?)?.start)
    }
}
