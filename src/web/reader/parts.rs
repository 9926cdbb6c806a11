//! Cuts a long document into parts that a browser draws at once, without parsing it.

use std::ops::Range;

/// In bytes. Past each of these, a part ends: before a heading, at an empty line, at any line, and within a line.
const AT_HEADING: usize = 100_000;
const AT_EMPTY_LINE: usize = 125_000;
const AT_ANY_LINE: usize = 150_000;
const LONGEST: usize = 200_000;
/// In bytes, of what is repeated at the start of a part.
const LONGEST_FENCE: usize = 200;
const LONGEST_TABLE_HEAD: usize = 10_000;
const FENCE_MARKS: usize = 3;

#[derive(Debug, Default)]
pub struct Part<'a> {
    pub place: Range<usize>,
    /// What to put before it: the fence of a code block, or the head of a table, that it starts inside of.
    pub opening: &'a str,
}

/// Which part a page shows.
pub struct Pager {
    /// From 1.
    pub part: usize,
    pub parts: usize,
    /// Each part's address is this, then `part=N`.
    pub address: String,
}

impl Pager {
    pub fn new(wanted: Option<usize>, parts: usize, address: &str) -> Self {
        Self { part: wanted.unwrap_or(1).clamp(1, parts), parts, address: address.into() }
    }
}

/// The line under a table's head.
fn is_table_rule(line: &str) -> bool {
    line.starts_with('|') && line.chars().all(|mark| matches!(mark, '|' | '-' | ':' | ' '))
}

/// At least one part; together they are the text from `start` on.
pub fn cut(text: &str, start: usize) -> Vec<Part<'_>> {
    let (mut parts, mut part) = (Vec::new(), Part { place: start..start, opening: "" });
    let (mut fence, mut table_head, mut previous) = ("", "", 0);
    for line in text[start..].split_inclusive('\n') {
        let (at, length, bare) = (part.place.end, part.place.len(), line.trim());
        if !bare.starts_with('|') {
            table_head = "";
        }
        let between_blocks = fence.is_empty() && (line.starts_with('#') || (bare.is_empty() && length > AT_EMPTY_LINE));
        let opening = if fence.is_empty() { table_head } else { fence };
        if (length > AT_HEADING && between_blocks) || length > AT_ANY_LINE {
            parts.push(std::mem::replace(&mut part, Part { place: at..at, opening }));
        }
        part.place.end += line.len();
        while part.place.len() > LONGEST {
            let end = text.floor_char_boundary(part.place.start + AT_ANY_LINE);
            parts.push(Part { place: part.place.start..end, opening: part.opening });
            part = Part { place: end..part.place.end, opening };
        }
        let marks = bare.bytes().take_while(|byte| matches!(byte, b'`' | b'~')).count();
        if !fence.is_empty() {
            let open = fence.trim_start();
            let closes = marks == bare.len()
                && marks >= FENCE_MARKS
                && open.starts_with(&bare[..FENCE_MARKS])
                && !matches!(open.as_bytes().get(marks), Some(b'`' | b'~'));
            if closes {
                fence = "";
            }
        } else if marks >= FENCE_MARKS && line.len() < LONGEST_FENCE && !bare[marks..].contains('`') {
            fence = line;
        } else if table_head.is_empty() && is_table_rule(bare) {
            table_head = Some(&text[at - previous..at + line.len()])
                .filter(|head| head.len() < LONGEST_TABLE_HEAD)
                .unwrap_or_default();
        }
        previous = line.len();
    }
    parts.push(part);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_bounded_and_lose_no_text() {
        let pieces =
            ["# Title\n", "\n", "```é\n", "````\n", "```\n", "| a |\n|---|\n", "| é |\n", "é", "words and words\n"];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..20 {
            let mut repeated =
                |_| pieces[random.usize(..pieces.len())].repeat([1, 1, 1, 2, 1, 60_000][random.usize(..6)]);
            let text: String = (0..12).map(&mut repeated).collect();
            let parts = cut(&text, 0);
            assert!(parts.iter().all(|part| part.place.len() <= LONGEST));
            assert!(parts.iter().map(|part| &text[part.place.clone()]).collect::<String>() == text);
        }
    }

    #[test]
    fn a_code_block_or_a_table_goes_on_in_the_next_part() {
        for (opening, line) in [("```sh\n", "# not a heading\n"), ("| a | b |\n|---|--:|\n", "| 1 | 2 |\n")] {
            let text = opening.to_owned() + &line.repeat(30_000);
            assert_eq!(cut(&text, 0)[1].opening, opening);
        }
    }
}
