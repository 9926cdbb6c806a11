//! Cuts a text into chunks at its headings, and long sections again at the best break near the middle.

use std::ops::Range;

use super::outline::trail_of;
use super::{Outline, Trail};

/// In bytes: about 450 words, enough to answer from.
const LONGEST_CHUNK: usize = 2800;
/// In a huge file, tiny sections are joined, so that its headings cannot take more memory than its text.
const MOST_SECTIONS: usize = 100_000;
const DEEPEST_CUT: u8 = 3;

#[derive(Debug, PartialEq)]
pub struct Chunk {
    pub heading: Trail,
    /// First and last line, from 1.
    pub lines: [u32; 2],
    pub place: Range<usize>,
}

/// Never empty: a text with nothing in it has one empty chunk, through which its name is found.
pub fn cut(text: &str, outline: &Outline) -> Vec<Chunk> {
    let mut sections = Vec::new();
    let (mut start, mut heading) = (0, Trail::default());
    let mut body = super::front_matter_length(text);
    let mut level = 0;
    for trail in outline.trails() {
        let Some(next) = trail.last().filter(|next| next.level <= DEEPEST_CUT && next.place.start >= body) else {
            continue;
        };
        if outline.headings.len() > MOST_SECTIONS && next.place.start - start < text.len() / MOST_SECTIONS {
            continue;
        }
        // Front matter, or a heading with nothing under it, joins the deeper section that follows.
        if next.level <= level || !text[body..next.place.start].trim().is_empty() {
            sections.push((start..next.place.start, heading));
            start = next.place.start;
        }
        (heading, body, level) = (trail_of(&trail), next.place.end, next.level);
    }
    sections.push((start..text.len(), heading));

    let mut chunks = Vec::new();
    let (mut counted, mut line) = (0, 1);
    let mut line_at = |at: usize| {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..at]).count() as u32;
        counted = at;
        line
    };
    for (section, heading) in sections {
        let mut start = section.start;
        while start < section.end {
            let end = start + first_piece(&text[start..section.end]);
            let piece = text[start..end].trim_end();
            let place = start + piece.len() - piece.trim_start_matches('\n').len()..start + piece.len();
            if !place.is_empty() {
                chunks.push(Chunk {
                    heading: heading.clone(),
                    lines: [line_at(place.start), line_at(place.end)],
                    place,
                });
            }
            start = end;
        }
    }
    if chunks.is_empty() {
        chunks.push(Chunk { heading: Trail::default(), lines: [1, 1], place: 0..0 });
    }
    chunks
}

/// The length of the first of the even pieces that `section` falls into.
fn first_piece(section: &str) -> usize {
    if section.len() <= LONGEST_CHUNK {
        return section.len();
    }
    let even = section.len() / section.len().div_ceil(LONGEST_CHUNK);
    let from = section.floor_char_boundary(even / 2);
    let window = &section[from..section.floor_char_boundary((even + even / 4).min(LONGEST_CHUNK))];
    let breaks = [("\n\n#", 2), ("\n\n", 2), ("\n", 1), (". ", 2), ("。", "。".len()), (" ", 1)];
    let best = breaks.into_iter().find_map(|(mark, kept)| Some(window.rfind(mark)? + kept));
    from + best.or_else(|| window.rfind(|c: char| !c.is_alphanumeric())).unwrap_or(window.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::markdown::gist;
    use crate::markdown::without_blobs;

    #[test]
    fn for_any_note_the_chunks_hold_all_the_text_once_with_its_lines() {
        let long = "mot é ".repeat(700);
        let pieces = [
            "# A\n",
            "## B\n",
            "### C\n",
            "#### D\n",
            "T\n===\n",
            "```\n",
            "\n",
            "---\n",
            "a: b\n",
            "- ",
            "東京",
            "> ",
            "[[x]]",
            "#t",
            "[l](a%20b)",
            "#\u{a0}",
            "k:: v\n",
            " ",
            "\r",
            "[r]: x.md\n",
            "[^n]: ",
            "|a|b|\n|-|-|\n",
            ";base64,",
            &long,
        ];
        property::for_strings(&pieces, 1500, |text| {
            assert_eq!(without_blobs(text).matches('\n').count(), text.matches('\n').count());
            let outline = Outline::read(text);
            assert!(outline.links.iter().all(|(_, place)| text.get(place.clone()).is_some()));
            assert!(outline.headings.windows(2).all(|pair| pair[0].place.end <= pair[1].place.start));
            let chunks = cut(text, &outline);
            let kept: String = chunks.iter().map(|chunk| &text[chunk.place.clone()]).collect();
            assert_eq!(kept.replace(char::is_whitespace, ""), text.replace(char::is_whitespace, ""));
            for chunk in chunks {
                assert!(chunk.place.len() <= LONGEST_CHUNK);
                gist("", &chunk.heading, &text[chunk.place.clone()]);
                assert_eq!(chunk.lines[0] as usize, text[..chunk.place.start].matches('\n').count() + 1);
            }
        });
    }
}
