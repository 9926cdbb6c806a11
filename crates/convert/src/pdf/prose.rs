//! Makes headings, items and paragraphs of stacks, by what is usual in the whole document.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use foldhash::HashSet;

use super::layout::Region;
use super::lines::{Line, is_bullet, is_number};
use super::stacks::Stack;
use crate::block::{self, Block};

const HEADING_RATIO: f32 = 1.14;
/// Bold text is a heading from this share of the body's size.
const BOLD_HEADING_RATIO: f32 = 0.95;
const MAX_HEADING_LINES: usize = 3;
const MAX_HEADING_WORDS: usize = 20;
const MAX_HEADING_LEVEL: usize = 4;
/// As multiples of the font size: the room that a wrapped line may leave unused, and the least indent.
const RAGGED_MARGIN: f32 = 2.0;
const INDENT: f32 = 0.8;
/// Only a paragraph of more words than this is taken to go on in the next column.
const SHORT_PARAGRAPH_WORDS: usize = 8;
/// In bytes. Shorter words are as often syllables.
const SHORTEST_WORD: usize = 4;
const SOFT_HYPHEN: char = '\u{ad}';
/// Around these a hyphen belongs to the word, even at the end of a line.
const COMPOUND_STARTS: &str = "sous non après arrière avant demi grand peut quasi self well third long short high low";
const COMPOUND_ENDS: &str = "vous nous elle elles il ils même mêmes être delà dessus dessous based";

pub struct Style {
    body_size: f32,
    /// From the largest, in half points.
    heading_sizes: Vec<u32>,
    lower_case_text: String,
    words: OnceCell<HashSet<Box<str>>>,
}

impl Style {
    pub fn new<'a>(lines: impl Iterator<Item = &'a Line>) -> Self {
        let mut bytes_by_size = BTreeMap::<u32, usize>::new();
        let mut text = String::new();
        for line in lines {
            *bytes_by_size.entry(half_points(line.size)).or_default() += line.text.len();
            // The halves of a broken word stay together, so that neither counts as a word.
            text.extend([line.text.as_str(), if line.text.ends_with('-') { "-" } else { " " }]);
        }
        let body = bytes_by_size.iter().max_by_key(|(_, bytes)| **bytes).map_or(0, |(size, _)| *size) as f32;
        let heading_sizes =
            bytes_by_size.into_keys().rev().filter(|size| *size as f32 >= body * HEADING_RATIO).collect();
        Self { body_size: body / 2.0, heading_sizes, lower_case_text: text.to_lowercase(), words: OnceCell::new() }
    }

    pub fn blocks(&self, regions: Vec<Region>) -> Vec<Block> {
        let mut blocks = Vec::new();
        for region in regions {
            match region {
                Region::Text(stack) => match self.heading_level(&stack) {
                    Some(level) => blocks.push(Block::Heading(level, self.unwrapped(&stack))),
                    None => self.add_paragraphs(&stack, &mut blocks),
                },
                Region::Table(rows) => {
                    let cell = |stacks: &[(usize, Stack)]| {
                        (stacks[0].0, stacks.iter().map(|(_, stack)| Block::Paragraph(self.unwrapped(stack))).collect())
                    };
                    let rows = rows.iter().map(|row| row.chunk_by(|a, b| a.0 == b.0).map(cell).collect());
                    blocks.extend(block::table(rows.collect()));
                }
            }
        }
        blocks
    }

    fn heading_level(&self, stack: &Stack) -> Option<usize> {
        let (first, last) = (stack.first(), stack.last());
        let is_brief = stack.lines.len() <= MAX_HEADING_LINES
            && stack.lines.iter().map(Line::words).sum::<usize>() <= MAX_HEADING_WORDS;
        let has_word = first.text.chars().filter(|character| character.is_alphabetic()).nth(2).is_some();
        if !is_brief || !has_word || is_bullet(first.first_word()) || last.has_leader() {
            return None;
        }
        let by_size = self.heading_sizes.iter().position(|size| *size == half_points(first.size));
        let is_bold_title = stack.lines.iter().all(|line| line.is_bold)
            && first.size > BOLD_HEADING_RATIO * self.body_size
            && !first.starts_in_lower_case()
            && !last.text.ends_with(['.', ',', ';']);
        let place = by_size.map(|place| place.min(MAX_HEADING_LEVEL - 1));
        Some(place.or(is_bold_title.then_some(self.heading_sizes.len().min(MAX_HEADING_LEVEL)))? + 1)
    }

    fn unwrapped(&self, stack: &Stack) -> String {
        let mut text = String::new();
        stack.lines.iter().for_each(|line| self.append(&mut text, ' ', line));
        text
    }

    fn add_paragraphs(&self, stack: &Stack, blocks: &mut Vec<Block>) {
        let mut above = None;
        for line in &stack.lines {
            if let Some(Block::Paragraph(text) | Block::Item { text, .. }) = blocks.last_mut()
                && let Some(separator) = continuation(text, above, line, stack)
            {
                self.append(text, separator, line);
            } else {
                let mut text = String::new();
                self.append(&mut text, ' ', line);
                blocks.push(match text.split_once(' ') {
                    Some((word, rest)) if is_bullet(word) => {
                        Block::Item { depth: 0, label: String::new(), text: rest.into() }
                    }
                    _ => Block::Paragraph(text),
                });
            }
            above = Some(line);
        }
    }

    /// Adds a line to the text above it, mending a word broken between the two.
    fn append(&self, text: &mut String, separator: char, line: &Line) {
        match text.strip_suffix(['-', SOFT_HYPHEN]).filter(|start| start.ends_with(char::is_alphanumeric)) {
            Some(start) if text.ends_with(SOFT_HYPHEN) || self.is_one_word(start, &line.text) => {
                text.truncate(start.len())
            }
            Some(_) => {}
            None if text.is_empty() => {}
            None => text.push(separator),
        }
        match line.leader().map(|start| line.text.split_at(start)) {
            Some((entry, page)) => text.extend([entry, " … ", page.trim_start_matches(['.', ' '])]),
            None => text.push_str(&line.text),
        }
    }

    /// Whether the hyphen between `before` and `after` is only there to break a word, going by the document's other words.
    fn is_one_word(&self, before: &str, after: &str) -> bool {
        let is_separator = |character: char| !character.is_alphabetic();
        let start = before.rsplit(is_separator).next().unwrap_or_default();
        let end = after.split(is_separator).next().unwrap_or_default();
        let is_capitals = |word: &str| word.chars().all(char::is_uppercase);
        if start.chars().count() < 2 || end.is_empty() || (end.starts_with(char::is_uppercase) && !is_capitals(start)) {
            return false;
        }
        let words = self.words.get_or_init(|| {
            let words: HashSet<&str> = self.lower_case_text.split(|c| is_separator(c) && c != '-').collect();
            words.into_iter().map(Box::from).collect()
        });
        let (has_capital_start, start, end) = (is_capitals(start), start.to_lowercase(), end.to_lowercase());
        let is_word = |word: &str| word.len() >= SHORTEST_WORD && words.contains(word);
        let is_compound = has_capital_start
            || is_word(&format!("{start}-{end}"))
            || (is_word(&start) && is_word(&end))
            || COMPOUND_STARTS.split(' ').any(|word| word == start)
            || COMPOUND_ENDS.split(' ').any(|word| word == end);
        is_word(&format!("{start}{end}")) || !is_compound
    }
}

/// What goes between the paragraph `text` and `line`, or `None` if the line opens a new paragraph.
fn continuation(text: &str, above: Option<&Line>, line: &Line, stack: &Stack) -> Option<char> {
    let is_mid_sentence = !text.ends_with(['.', '!', '?', ':', ';']);
    let word = line.first_word();
    let opens_item =
        word.len() < line.text.len() && (is_bullet(word) || (is_number(word) && word.ends_with(['.', ')'])));
    let Some(above) = above else {
        // A sentence goes on from the foot of one column to the head of the next.
        let is_cut =
            text.ends_with('-') || (stack.lines.len() > 1 && text.split(' ').nth(SHORT_PARAGRAPH_WORDS).is_some());
        return (is_cut && is_mid_sentence && line.starts_in_lower_case() && !opens_item).then_some(' ');
    };
    let word_width = (line.right - line.left) * word.len() as f32 / line.text.len() as f32;
    let is_wrapped = above.right + word_width + RAGGED_MARGIN * line.size > stack.right;
    let is_indented = line.left > above.left + INDENT * line.size;
    if opens_item {
        None
    } else if is_wrapped && (is_mid_sentence || line.starts_in_lower_case() || !(is_indented || is_number(word))) {
        Some(' ')
    } else {
        (is_mid_sentence || line.starts_in_lower_case()).then_some('\n')
    }
}

fn half_points(size: f32) -> u32 {
    (size * 2.0).round() as u32
}
