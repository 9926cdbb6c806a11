//! Leaves out of a mailbox's quotes what an earlier message says word for word.
//!
//! What is compared is a run: the fewest consecutive paragraphs that are too long to recur by chance, as "Approved" does.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashSet;
use foldhash::fast::RandomState;

use super::QUOTED;

/// In bytes, with single spaces.
const SHORTEST_RUN: usize = 40;
/// In runs. Past this many, `Repeats` starts afresh, so that its memory is bounded.
const MOST_REMEMBERED: usize = 400_000;
const BLOCK_BREAK: &str = "\n\n";
const QUOTED_BREAK: &str = "\n>\n";
const OMISSION: &str = "> […]";

/// What the messages of a mailbox have said so far.
#[derive(Default)]
pub struct Repeats {
    seen: HashSet<u64>,
    hasher: RandomState,
}

impl Repeats {
    /// The Markdown of the next message, with a mark in place of the quoted runs that an earlier one holds.
    pub fn remove_from(&mut self, markdown: &str) -> String {
        let shortened = self.shortened(markdown);
        self.remember(markdown);
        shortened.unwrap_or_else(|| markdown.into())
    }

    /// `None` if it quotes no message.
    fn shortened(&self, markdown: &str) -> Option<String> {
        let heading = format!("## {QUOTED}{BLOCK_BREAK}");
        let (own, rest) = markdown.split_once(&format!("\n{heading}"))?;
        let history = rest.split(BLOCK_BREAK).next()?.trim_end();
        let attachments = &rest[history.len()..];
        let kept = self.without_repeats(history);
        // A mark alone is not worth a section.
        let heading = if kept == OMISSION { "" } else { &heading };
        Some(format!("{own}\n{heading}{kept}{attachments}"))
    }

    fn without_repeats(&self, history: &str) -> String {
        let mut paragraphs: Vec<&str> = history.split(QUOTED_BREAK).collect();
        for (ranks, hash) in self.runs(&paragraphs) {
            if self.seen.contains(&hash) {
                paragraphs[ranks].fill(OMISSION);
            }
        }
        paragraphs.dedup_by(|next, previous| *next == OMISSION && *previous == OMISSION);
        paragraphs.join(QUOTED_BREAK)
    }

    fn remember(&mut self, markdown: &str) {
        if self.seen.len() > MOST_REMEMBERED {
            self.seen.clear();
        }
        let paragraphs: Vec<&str> = markdown.split(BLOCK_BREAK).flat_map(|block| block.split(QUOTED_BREAK)).collect();
        let runs = self.runs(&paragraphs);
        self.seen.extend(runs.into_iter().map(|(_, hash)| hash));
    }

    /// The run that starts at each paragraph: the ranks of its paragraphs, and the hash of its text.
    fn runs(&self, paragraphs: &[&str]) -> Vec<(Range<usize>, u64)> {
        let texts: Vec<String> = paragraphs.iter().map(|paragraph| unwrapped(paragraph)).collect();
        let run_from = |start: usize| {
            let mut length = 0;
            let last = texts[start..].iter().take(SHORTEST_RUN).position(|text| {
                length += text.len();
                length >= SHORTEST_RUN
            })?;
            let ranks = start..start + last + 1;
            Some((ranks.clone(), self.hasher.hash_one(&texts[ranks])))
        };
        (0..texts.len()).filter_map(run_from).collect()
    }
}

/// Without what quoting changes: the mark before each line, and where lines end.
fn unwrapped(paragraph: &str) -> String {
    let lines = paragraph.lines().map(|line| line.strip_prefix('>').unwrap_or(line));
    lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}
