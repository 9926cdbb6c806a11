//! Cuts a chunk into segments: a line, a row, or a sentence or two. A chunk is found by any one of them, and its
//! passage is built around the best.

use std::ops::Range;

use super::dialects::is_heading;
use super::front_matter_length;

/// In bytes. A shorter line goes with the next, since it says too little alone.
const SHORTEST: usize = 40;
/// From this length on, a segment ends with its sentence.
const USUAL: usize = 110;
const LONGEST: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Prose,
    /// Of a table, below its head.
    Row,
    TableHead,
    /// Also front matter.
    Code,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub place: Range<usize>,
    pub kind: Kind,
}

impl Segment {
    /// Code is found by its words.
    pub fn has_vector(&self) -> bool {
        matches!(self.kind, Kind::Prose | Kind::Row)
    }

    /// As the embedding model reads it: without the marks of headings and lists, or the addresses of links.
    pub fn gist(&self, chunk: &str) -> String {
        plain(&chunk[self.place.clone()])
    }
}

pub(super) fn is_table_rule(line: &str) -> bool {
    line.contains('|') && line.contains('-') && line.trim().bytes().all(|byte| b"|-: ".contains(&byte))
}

/// Whether a line is the rest of a sentence that was wrapped.
fn continues(previous: &str, line: &str) -> bool {
    line.starts_with(char::is_lowercase) || (line.starts_with(char::is_alphanumeric) && previous.ends_with(','))
}

/// Markdown's words, a line for each of its lines.
pub fn plain(markdown: &str) -> String {
    let lines = markdown.lines().map(|line| line.trim_start_matches(['#', '-', '*', '>', ' ', '\t']));
    let text = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    let mut pieces = text.split("](");
    let first = pieces.next().into_iter();
    let without_addresses: String =
        first.chain(pieces.map(|rest| rest.split_once(')').map_or(rest, |(_, after)| after))).collect();
    without_addresses.replace("**", "").replace(['[', ']'], "")
}

/// In order, without the blank lines between them. A heading belongs to what follows it.
pub fn segments(text: &str) -> Vec<Segment> {
    let body = front_matter_length(text);
    let mut blocks = vec![Segment { place: 0..body, kind: Kind::Code }];
    let (mut at, mut previous, mut is_in_code) = (body, "", false);
    // Of the last block: how much it holds besides headings.
    let mut length = usize::MAX;
    for whole in text[body..].split_inclusive('\n') {
        let (line, place) = (whole.trim(), at..at + whole.trim_end().len());
        at += whole.len();
        if line.is_empty() {
            previous = line;
            continue;
        }
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        let kind = match () {
            _ if is_in_code || is_fence => Kind::Code,
            _ if is_table_rule(line) => Kind::TableHead,
            _ if line.starts_with('|') => Kind::Row,
            _ => Kind::Prose,
        };
        let last = blocks.len() - 1;
        let joins = match (blocks[last].kind, kind) {
            (Kind::Code, Kind::Code) => is_in_code,
            (Kind::Row, Kind::TableHead) => true,
            (Kind::Prose, Kind::Prose) if is_heading(line) => length == 0,
            (Kind::Prose, Kind::Prose) => length < SHORTEST || (!previous.is_empty() && continues(previous, line)),
            _ => false,
        };
        if joins {
            blocks[last] = Segment { place: blocks[last].place.start..place.end, kind };
        } else {
            blocks.push(Segment { place, kind });
            length = 0;
        }
        length += if is_heading(line) { 0 } else { line.len() };
        is_in_code ^= is_fence;
        previous = line;
    }
    let mut segments = Vec::new();
    for Segment { mut place, kind } in blocks {
        while !place.is_empty() {
            let piece = &text[place.clone()];
            let end = place.start + if kind == Kind::Prose { first_sentences(piece) } else { piece.len() };
            segments.push(Segment { place: place.start..end, kind });
            place.start = place.end - text[end..place.end].trim_start().len();
        }
    }
    segments
}

/// The length of the first segment of a paragraph.
fn first_sentences(paragraph: &str) -> usize {
    let room = paragraph.floor_char_boundary(paragraph.len().saturating_sub(SHORTEST).min(LONGEST));
    let bytes = paragraph.as_bytes();
    let ends_sentence = |at: &usize| matches!(bytes[*at], b' ' | b'\n') && matches!(bytes[*at - 1], b'.' | b'?' | b'!');
    match (USUAL..room).find(ends_sentence) {
        Some(end) => end,
        None if paragraph.len() <= LONGEST + SHORTEST => paragraph.len(),
        None => paragraph[..room].rfind([' ', '\n']).filter(|end| *end > USUAL).unwrap_or(room),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_subject_of_a_journal_and_each_row_is_a_segment() {
        let parts = [
            ("---\na: b\n---\n", Kind::Code),
            ("# Monday\n\n- the boiler was mended, and the plumber\n  comes back in June", Kind::Prose),
            ("- short\n- lunch with the bank, who want the accounts by Friday", Kind::Prose),
            ("| a | b |\n|---|---|", Kind::TableHead),
            ("| 1 | 2 |", Kind::Row),
            ("```\n# not a heading\n\nls\n```", Kind::Code),
        ];
        let text = parts.map(|(part, _)| part).join("\n");
        assert_eq!(
            segments(&text).into_iter().map(|found| (&text[found.place], found.kind)).collect::<Vec<_>>(),
            parts
        );
    }

    #[test]
    fn for_any_chunk_the_segments_hold_all_its_text_in_order() {
        let long = "Un mot é. ".repeat(30);
        let pieces =
            ["# A\n", "\n", "- ", "```\n", "| a |\n", "|-|\n", "---\n", "a: b\n", "é", " ", &long, &"語".repeat(200)];
        property::for_strings(&pieces, 3000, |text| {
            let kept: String = segments(text).into_iter().map(|segment| &text[segment.place]).collect();
            assert_eq!(kept.replace(char::is_whitespace, ""), text.replace(char::is_whitespace, ""));
        });
    }
}
