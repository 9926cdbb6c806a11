//! Cuts a text into chunks: short sections are joined, and long ones cut again at the best break near the middle.

use std::ops::Range;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::outline::trail_of;
use super::properties::Properties;
use super::segments::is_table_rule;
use super::tasks::fence_after;
use super::{Heading, Outline, Trail};
use crate::dates::{Grain, first_date, year_in};

/// In bytes: about 450 words, enough to answer from.
const LONGEST_CHUNK: usize = 2800;
/// Sections are joined up to this length, so that a short note is one chunk.
pub const SHORT_NOTE: usize = 1400;
/// An opening this short is a title and little more, and joins what follows even if that is long.
const BARE_OPENING: usize = 350;
const DEEPEST_CUT: u8 = 3;
const LONGEST_TABLE_HEAD: usize = 600;

#[derive(Debug, PartialEq)]
pub struct Chunk {
    pub context: Context,
    /// That of a dated heading above it, or else its document's.
    pub date: Option<Date>,
    /// First and last line, from 1.
    pub lines: [u32; 2],
    pub place: Range<usize>,
}

/// What a chunk's text does not tell of its surroundings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    /// The trail that it opens under.
    pub trail: Trail,
    /// Where each further section starts in it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sections: Vec<(usize, Trail)>,
    /// The first two lines of a table that it starts inside of.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub table_head: String,
    /// The backticks or tildes that opened a code block that it starts inside of.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub fence: String,
    /// In a mailbox, those of the message that it is part of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub properties: Properties,
}

impl Context {
    pub fn trail_at(&self, offset: usize) -> &Trail {
        self.sections.iter().rfind(|(start, _)| *start <= offset).map_or(&self.trail, |(_, trail)| trail)
    }
}

/// What the cutting needs to know of the whole document.
#[derive(Clone, Copy)]
pub struct Setting {
    pub date: Option<Date>,
    /// For a heading such as `12 mars`.
    pub year: Option<i16>,
    /// Whether a heading opens a page, a slide, a sheet or an attachment, which is never joined to the one before.
    pub opens_part: fn(&str) -> bool,
}

struct Section {
    place: Range<usize>,
    trail: Trail,
    date: Option<Date>,
    opens_part: bool,
}

/// A day or a week anywhere in the heading, but a month only if that is all it says.
fn date_of(heading: &Heading, year: Option<i16>) -> Option<Date> {
    let (text, written) = (&heading.text, first_date(&heading.text, year)?);
    // As in `Step 2 may fail`.
    let is_verb = text[..written.place.end].ends_with(" may") && written.place.end < text.len();
    let is_whole = written.place.len() == text.len();
    (!written.is_deadline_in(text) && !is_verb && (written.grain != Grain::Month || is_whole))
        .then_some(written.first_day)
}

fn sections(text: &str, outline: &Outline, setting: Setting) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut open = Section { place: 0..text.len(), trail: Trail::default(), date: setting.date, opens_part: false };
    let (mut body, mut level) = (super::front_matter_length(text), 0);
    // A lone first-level heading is the title, which dates the document only when nothing else does.
    let has_title = outline.headings.iter().filter(|heading| heading.level == 1).count() == 1;
    for headings in outline.trails() {
        let Some(next) = headings.last().filter(|next| next.place.start >= body) else { continue };
        if next.place.start - open.place.start < outline.shortest_section {
            continue;
        }
        let (mut date, mut year) = (setting.date, setting.year);
        for heading in headings.iter().filter(|heading| heading.text.contains(|c: char| c.is_ascii_digit())) {
            year = year_in(&heading.text).or(year);
            date = date_of(heading, year).filter(|_| !(has_title && heading.level == 1)).or(date);
        }
        if next.level > DEEPEST_CUT && date == open.date && !(setting.opens_part)(&next.text) {
            continue;
        }
        let (mut start, mut opens_part) = (open.place.start, (setting.opens_part)(&next.text));
        // Front matter, or a heading with nothing under it, is part of the deeper section that follows.
        if next.level <= level || !text[body..next.place.start].trim().is_empty() {
            start = next.place.start;
            sections.push(Section { place: open.place.start..start, ..open });
        } else {
            opens_part |= open.opens_part;
        }
        open = Section { place: start..text.len(), trail: trail_of(&headings), date, opens_part };
        (body, level) = (next.place.end, next.level);
    }
    sections.push(open);
    sections
}

/// How many of these sections, from the first, are read as one. They have the date of the last.
fn joined(sections: &[Section], body: usize) -> usize {
    let first = &sections[0];
    let is_bare_opening = first.place.start == 0 && first.place.end <= body + BARE_OPENING;
    let joins = |(number, pair): &(usize, &[Section])| {
        let (previous, next, follows_opening) = (&pair[0], &pair[1], is_bare_opening && *number == 0);
        let fits = next.place.end - first.place.start <= SHORT_NOTE || follows_opening;
        let keeps_date = next.date == previous.date || (follows_opening && previous.date.is_none());
        fits && keeps_date && !next.opens_part
    };
    1 + sections.windows(2).enumerate().take_while(joins).count()
}

/// Never empty: a text with nothing in it has one empty chunk, through which its name is found.
pub fn cut(text: &str, outline: &Outline, setting: Setting) -> Vec<Chunk> {
    let mut chunks = Vec::new();
    let (mut counted, mut line) = (0, 1);
    let mut line_at = |at: usize| {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..at]).count() as u32;
        counted = at;
        line
    };
    let sections = sections(text, outline, setting);
    let (mut rest, body) = (&sections[..], super::front_matter_length(text));
    while !rest.is_empty() {
        let group;
        (group, rest) = rest.split_at(joined(rest, body));
        let last = &group[group.len() - 1];
        let (mut start, group_end, mut table_head) = (group[0].place.start, last.place.end, "");
        let mut fence = "";
        while start < group_end {
            let end = start + first_piece(&text[start..group_end]);
            let piece = text[start..end].trim_end();
            let place = start + piece.len() - piece.trim_start_matches('\n').len()..start + piece.len();
            if !place.is_empty() {
                let mut own =
                    group.iter().filter(|section| section.place.start < place.end && section.place.end > place.start);
                let context = Context {
                    trail: own.next().map(|section| section.trail.clone()).unwrap_or_default(),
                    sections: own.map(|section| (section.place.start - place.start, section.trail.clone())).collect(),
                    table_head: if piece.starts_with('|') { table_head.into() } else { String::new() },
                    fence: fence.into(),
                    properties: Properties::new(),
                };
                let lines = [line_at(place.start), line_at(place.end)];
                chunks.push(Chunk { context, date: last.date, lines, place });
            }
            if end < group_end {
                table_head = open_table_head(&text[start..end], table_head);
                fence = fence_after(&text[start..end], fence);
            }
            start = end;
        }
    }
    if chunks.is_empty() {
        chunks.push(Chunk { context: Context::default(), date: setting.date, lines: [1, 1], place: 0..0 });
    }
    chunks
}

/// The head of the table that `piece` ends inside of, given that of the table that it starts inside of.
fn open_table_head<'a>(piece: &'a str, mut head: &'a str) -> &'a str {
    let (mut at, mut previous) = (0, 0);
    for line in piece.split_inclusive('\n') {
        if is_table_rule(line) {
            head = Some(piece[previous..at + line.len()].trim_end())
                .filter(|head| head.len() <= LONGEST_TABLE_HEAD)
                .unwrap_or_default();
        } else if !line.starts_with('|') {
            head = "";
        }
        (previous, at) = (at, at + line.len());
    }
    head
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
            "## 2026-03-12\n",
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
            let chunks = cut(text, &outline, Setting { date: None, year: None, opens_part: |_| false });
            let kept: String = chunks.iter().map(|chunk| &text[chunk.place.clone()]).collect();
            assert_eq!(kept.replace(char::is_whitespace, ""), text.replace(char::is_whitespace, ""));
            for chunk in chunks {
                assert!(chunk.place.len() <= LONGEST_CHUNK);
                gist("", &chunk.context.trail, &text[chunk.place.clone()]);
                assert_eq!(chunk.lines[0] as usize, text[..chunk.place.start].matches('\n').count() + 1);
            }
        });
    }
}
