//! What is a document called?

use std::borrow::Cow;

use foundation::paths::DocPath;
use percent_encoding::percent_decode_str;
use text::clean;
use text::markdown::properties::Properties;
use text::markdown::{Outline, front_matter_length};

/// In words.
const LONGEST_KEY: usize = 2;

/// The first-level heading that opens the text. One further down only heads a section.
pub fn opening_heading<'a>(
    path: &DocPath,
    text: &str,
    outline: &'a Outline,
    properties: &Properties,
) -> Option<&'a str> {
    let heading = outline.headings.first().filter(|heading| heading.level == 1)?;
    let above = text.get(front_matter_length(text)..heading.place.start)?;
    let is_block_of_an_outline = text[heading.place.start..].trim_start().starts_with("- ");
    let is_drawing =
        path.stem().ends_with(".excalidraw") || properties.iter().any(|(key, _)| key == "excalidraw-plugin");
    let is_alone = outline.headings.iter().filter(|heading| heading.level == 1).count() == 1;
    // Where others follow, it more likely heads a section, and what is above it is the note's own opening.
    let may_precede =
        |line: &str| if is_alone { is_ornament(line) || is_field(line) } else { is_ornament(line) && !is_embed(line) };
    (above.lines().all(may_precede) && !is_block_of_an_outline && !is_drawing).then_some(&heading.text)
}

/// What people put above a title: tags, fields, a banner, links to other notes, a comment or a rule.
fn is_ornament(line: &str) -> bool {
    let line = line.trim();
    let is_tags = line.split_whitespace().all(|word| word.starts_with('#'));
    let is_links = line.starts_with('[') && line.ends_with([']', ')']);
    is_tags
        || is_links
        || line.contains(":: ")
        || line.starts_with(['<', '!', '%'])
        || !line.contains(char::is_alphanumeric)
}

/// `Date: 2026-01-05`
fn is_field(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(key, _)| key.split_whitespace().count() <= LONGEST_KEY)
}

fn is_embed(line: &str) -> bool {
    line.trim_start().starts_with("![")
}

/// Logseq writes `/` as `___` in a file's name, and `?` or `:` as in an address.
pub fn from_name(path: &DocPath) -> String {
    let name = path.stem().replace("___", "/");
    clean(&percent_decode_str(&name).decode_utf8().unwrap_or(Cow::Borrowed(&name))).into_owned()
}
