//! The ids of headings and blocks, and the text that each stands for.

use std::ops::Range;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag};
use text::markdown::{Outline, as_meant, markdown_options};

use super::logseq::{block_reference, property};
use super::syntax::block_id;

/// The prefixes keep a note from taking the id of a part of the page.
const HEADING: &str = "h-";
const BLOCK: &str = "b-";
/// In bytes: how much text on either side of a block's id is parsed to find the block.
const AROUND_BLOCK: usize = 100_000;

/// The id of a heading.
pub fn anchor(heading: &str) -> String {
    let lower = text::fold(heading);
    let words: Vec<_> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!("{HEADING}{}", words.join("-"))
}

pub fn block_anchor(id: &str) -> String {
    format!("{BLOCK}{}", id.to_ascii_lowercase())
}

/// The id of the heading or the block that a link names.
pub fn anchor_of(destination: &str) -> Option<String> {
    if let Some(id) = block_reference(destination) {
        return Some(block_anchor(id));
    }
    let name = percent_decode_str(destination.rsplit_once('#')?.1).decode_utf8_lossy();
    let name = name.trim_end_matches('\\').trim();
    (!name.is_empty()).then(|| name.strip_prefix('^').map_or_else(|| anchor(name), block_anchor))
}

/// Where in `text` the section or the block of this id is.
pub fn place_of(text: &str, id: &str) -> Option<Range<usize>> {
    if id.starts_with(BLOCK) { block(text, id) } else { section(text, id) }
}

/// That section or block, as a text by itself.
pub fn excerpt_at(text: &str, id: &str) -> Option<String> {
    let excerpt = &text[place_of(text, id)?];
    let indent = &excerpt[..excerpt.len() - excerpt.trim_start_matches([' ', '\t']).len()];
    Some(excerpt.split_inclusive('\n').map(|line| line.strip_prefix(indent).unwrap_or(line)).collect())
}

fn section(text: &str, id: &str) -> Option<Range<usize>> {
    // GitHub makes `whats-new` of "What's new".
    let letters = |id: &str| id.replace('-', "");
    let (headings, wanted) = (Outline::read(text).headings, letters(id));
    let name = |heading: &str| letters(&anchor(block_id(heading).map_or(heading, |(_, name)| name)));
    let number = headings.iter().position(|heading| name(&heading.text) == wanted)?;
    let next = headings[number + 1..].iter().find(|next| next.level <= headings[number].level);
    Some(headings[number].place.start..next.map_or(text.len(), |next| next.place.start))
}

/// The innermost list item that holds the id, or else its block. Alone in a paragraph, it is that of the block before.
fn block(text: &str, id: &str) -> Option<Range<usize>> {
    let mut end = 0;
    let line = text.split_inclusive('\n').find(|line| {
        end += line.len();
        let declared = property(line.trim_start_matches([' ', '\t', '-'])).filter(|(key, _)| *key == "id");
        let own = declared.map(|(_, id)| id).or_else(|| Some(block_id(line)?.0));
        own.is_some_and(|own| block_anchor(own) == id)
    })?;
    let at = end - line.len() + line.trim_end().len() - 1;
    let start_of_line = |at: usize| text[..text.floor_char_boundary(at)].rfind('\n').map_or(0, |end| end + 1);
    let from = start_of_line(at.saturating_sub(AROUND_BLOCK));
    let around = as_meant(&text[from..text.floor_char_boundary(at + AROUND_BLOCK)]);

    let (mut item, mut at_top, mut depth) = (None, [None, None], 0);
    for (event, place) in Parser::new_ext(&around, markdown_options()).into_offset_iter() {
        let place = from + place.start..from + place.end;
        match event {
            Event::Start(_) if place.start > at => break,
            Event::Start(tag) => {
                if depth == 0 {
                    at_top = [at_top[1].take(), Some(place.clone())];
                }
                if tag == Tag::Item && place.contains(&at) {
                    item = Some(place);
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    let [before, own] = at_top;
    let is_alone =
        own.as_ref().is_some_and(|own| text[own.clone()].trim() == line.trim() && line.trim_start().starts_with('^'));
    let place = item.or(before.filter(|_| is_alone)).or(own)?;
    // The parser may start an item at the end of the line before.
    let first_mark = place.end - text[place.clone()].trim_start().len();
    Some(start_of_line(first_mark)..place.end)
}
