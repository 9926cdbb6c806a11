//! Tells a sender's own words from the earlier messages that they quote.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use text::{fold, name_key};

use super::QUOTED;
use crate::block::Block;

/// How programs announce an earlier message, folded and without punctuation.
const ANNOUNCEMENTS: [&str; 8] = [
    "original message",
    "message d origine",
    "message original",
    "mail original",
    "forwarded message",
    "begin forwarded message",
    "message transfere",
    "debut du message reexpedie",
];
/// Past this many, `Repeats` starts afresh, so that its memory is bounded.
const MOST_REMEMBERED: usize = 400_000;

/// The sender's own blocks, and the quoted ones. A quote that is answered just below stays with its answer.
pub fn split(mut blocks: Vec<Block>) -> (Vec<Block>, Vec<Block>) {
    let copied = split_off_copy(&mut blocks);
    let is_signature =
        |block: &Block| matches!(block, Block::Paragraph(text) if text.lines().next().map(str::trim) == Some("--"));
    let signature = blocks.iter().position(is_signature).unwrap_or(blocks.len());
    let last_answer = blocks[..signature].iter().rposition(|block| !matches!(block, Block::Quote(_)));
    let (mut own, mut quoted) = (Vec::new(), Vec::new());
    for (rank, block) in blocks.into_iter().enumerate() {
        match block {
            Block::Quote(inner) if last_answer.is_some_and(|answer| rank < answer) => {
                let (older, answered): (Vec<_>, Vec<_>) =
                    inner.into_iter().partition(|block| matches!(block, Block::Quote(_)));
                quoted.extend(older);
                own.push(Block::Quote(answered));
            }
            Block::Quote(inner) => {
                quoted.extend(own.pop_if(|last| is_attribution(last)));
                quoted.extend(inner);
            }
            block => own.push(block),
        }
    }
    quoted.extend(copied);
    (own, quoted)
}

/// `On Monday, Ana wrote:`, as a paragraph of its own.
fn is_attribution(block: &Block) -> bool {
    let Block::Paragraph(text) = block else { return false };
    let words = name_key(text);
    (words.starts_with("on ") && words.ends_with(" wrote")) || (words.starts_with("le ") && words.ends_with(" a ecrit"))
}

/// Outlook, and any forward, copies the earlier message below with no marks. All from its first line on is taken out.
fn split_off_copy(blocks: &mut Vec<Block>) -> Vec<Block> {
    let found = blocks.iter().enumerate().find_map(|(rank, block)| match block {
        Block::Paragraph(text) => Some((rank, start_of_copy(text)?)),
        _ => None,
    });
    let Some((rank, start)) = found else { return Vec::new() };
    let mut copied = blocks.split_off(rank);
    if let Block::Paragraph(text) = &mut copied[0] {
        blocks.extend(Some(Block::Paragraph(text.drain(..start).collect())).filter(|own| !own.is_blank()));
    }
    copied
}

fn start_of_copy(paragraph: &str) -> Option<usize> {
    let has_key = |line: &str, keys: &[&str]| {
        line.split_once(':')
            .is_some_and(|(key, _)| keys.contains(&fold(key).trim_matches(|c: char| !c.is_alphabetic())))
    };
    let mut start = 0;
    for line in paragraph.split_inclusive('\n') {
        let mut following = paragraph[start + line.len()..].lines().take(3);
        let opens_headers =
            has_key(line, &["from", "de"]) && following.any(|next| has_key(next, &["sent", "envoye", "date"]));
        if opens_headers || ANNOUNCEMENTS.contains(&name_key(line).as_str()) {
            return Some(start);
        }
        start += line.len();
    }
    None
}

/// What the messages of a mailbox have said so far, so that quoting it again adds nothing.
#[derive(Default)]
pub struct Repeats {
    seen: HashSet<u64>,
    hasher: RandomState,
}

impl Repeats {
    /// The Markdown of the next message, without the quoted paragraphs that an earlier one holds.
    pub fn remove_from(&mut self, markdown: &str) -> String {
        if self.seen.len() > MOST_REMEMBERED {
            self.seen.clear();
        }
        let heading = format!("## {QUOTED}\n");
        let mut kept = String::new();
        let blocks: Vec<&str> = markdown.split_inclusive("\n\n").collect();
        for (rank, block) in blocks.iter().enumerate() {
            let is_history = rank > 0 && blocks[rank - 1].trim_end() == heading.trim_end();
            let mut paragraphs: Vec<&str> = block.trim_end().split("\n>\n").collect();
            paragraphs.retain(|paragraph| self.is_new(paragraph));
            if !is_history {
                kept.push_str(block);
            } else if paragraphs.is_empty() {
                kept.truncate(kept.len() - blocks[rank - 1].len());
            } else {
                kept.extend([&paragraphs.join("\n>\n"), "\n\n"]);
            }
        }
        kept
    }

    /// By its words alone, since quoting wraps lines again. It is remembered.
    fn is_new(&mut self, paragraph: &str) -> bool {
        self.seen.insert(self.hasher.hash_one(name_key(paragraph)))
    }
}
