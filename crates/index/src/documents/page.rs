//! As much of a document as an agent reads at once.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use foundation::refusal;
use text::markdown::{Outline, without_blobs};

use super::{Content, Version, whole_lines};

pub const PAGE_CHARS: usize = 33_000;

pub struct Page {
    pub text: String,
    pub version: Version,
    /// Whether the document holds embedded data, which is left out.
    pub has_blobs: bool,
    /// In characters, of the document or of the section.
    pub total: usize,
    pub next_offset: Option<usize>,
}

fn byte_at(text: &str, chars: usize) -> usize {
    text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at)
}

impl Content {
    /// `offset` counts characters, within the section when one is named.
    pub fn page(&self, section: Option<&str>, offset: usize, most_bytes: usize) -> Result<Page> {
        let shown = without_blobs(&self.text);
        let place = match section {
            Some(section) => Outline::read(&shown).section(section)?.1,
            None => 0..shown.len(),
        };
        let part = &shown[place.clone()];
        let total = part.chars().count();
        ensure!(
            offset == 0 || offset < total,
            refusal!(Invalid, "offset {offset} is past the end: there are {total} characters")
        );
        let rest = &part[byte_at(part, offset)..];
        let mut text = &rest[..byte_at(rest, PAGE_CHARS).min(rest.floor_char_boundary(most_bytes))];
        let is_cut = text.len() < rest.len();
        if is_cut && let Some(line_end) = text.rfind('\n').filter(|end| *end > text.len() / 2) {
            text = &text[..=line_end];
        }
        let has_blobs = matches!(shown, Cow::Owned(_));
        let start = place.end - rest.len();
        let lines = (has_blobs || text.len() < shown.len()).then(|| whole_lines(&shown, start..start + text.len()));
        Ok(Page {
            text: text.into(),
            version: Version { hash: self.version.clone(), lines },
            has_blobs,
            total,
            next_offset: is_cut.then(|| offset + text.chars().count()),
        })
    }
}
