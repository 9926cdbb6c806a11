//! A document's text, read from the disk, and the pages that it is served in.

use std::borrow::Cow;
use std::fmt::Write;

use anyhow::{Result, anyhow, bail, ensure};

use super::{Documents, Version, version_of, whole_lines};
use crate::corpus::{self, Stamp};
use crate::formats::{self, Format, Outline, convert};
use crate::index::Entry;
use crate::paths::DocPath;

/// In characters. Claude Code turns a longer tool result into a file.
pub const LONGEST_REPLY: usize = 40_000;
const LONGEST_HEADER: usize = 7_000;
pub const PAGE_CHARS: usize = LONGEST_REPLY - LONGEST_HEADER;
const LONGEST_LIST: usize = 1500;

pub struct Content {
    /// Markdown or plain text, with `\n` line ends and with its blobs.
    pub text: String,
    pub version: String,
}

pub struct Page {
    pub path: DocPath,
    /// A header, an empty line, then the text.
    pub text: String,
}

impl Documents<'_> {
    /// Text and version come from one read.
    pub fn content(&self, entry: &Entry) -> Result<Content> {
        let failure = |error: std::io::Error| match self.index.unavailable(&entry.path) {
            Some(_) => anyhow!(
                "{} cannot be read while its folder is unavailable; search still gives its passages",
                entry.path
            ),
            None => anyhow!("{}: {}", entry.path, corpus::explain(&error)),
        };
        let format = Format::of(&entry.path).unwrap_or(Format::Text);
        let (file, metadata) = self.index.corpus().open(&entry.path).map_err(failure)?;
        if format != Format::Converted {
            let bytes = corpus::read_within(&file, &metadata, format.size_limit()).map_err(failure)?;
            return Ok(Content {
                text: crate::text::decode(&bytes).replace("\r\n", "\n").replace('\r', "\n"),
                version: version_of(&bytes),
            });
        }
        let text = match self.snapshot.converted(entry)?.filter(|_| entry.stamp == Stamp::of(&metadata)) {
            Some(text) => text,
            None => {
                convert::convert(&entry.path.extension(), file)
                    .map_err(|cause| anyhow!("{}: {cause}", entry.path))?
                    .markdown
            }
        };
        Ok(Content { version: version_of(text.as_bytes()), text })
    }

    /// `offset` counts characters, within the section when one is named.
    pub fn page(&self, name: &str, section: Option<&str>, offset: usize) -> Result<Page> {
        let (entry, linked_section) = self.resolve(name)?;
        let Content { text, version } = self.content(entry)?;
        let shown = formats::without_blobs(&text);
        let section = section.filter(|section| !section.trim().is_empty()).or(linked_section);
        let place = match section {
            Some(section) => Outline::read(&shown).section(section)?.1,
            None => 0..shown.len(),
        };
        let part = &shown[place.clone()];
        let total = part.chars().count();
        ensure!(offset == 0 || offset < total, "offset {offset} is past the end: there are {total} characters");
        let byte_at = |text: &str, chars: usize| text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at);
        let rest = &part[byte_at(part, offset)..];
        let mut body = &rest[..byte_at(rest, PAGE_CHARS)];
        if body.len() < rest.len() {
            body = body.rfind('\n').filter(|end| *end > body.len() / 2).map_or(body, |end| &body[..=end]);
        }
        let has_blobs = matches!(shown, Cow::Owned(_));
        let start = place.end - rest.len();
        let lines = (has_blobs || body.len() < shown.len()).then(|| whole_lines(&shown, start..start + body.len()));

        let mut header = String::new();
        let mut line = |key: &str, value: &str| {
            if !value.is_empty() {
                let _ = writeln!(header, "{key}: {}", value.replace(char::is_control, " "));
            }
        };
        line("path", entry.path.as_str());
        line("version", &Version { hash: version, lines }.to_string());
        line("title", &entry.title);
        line("modified", &crate::health::at(entry.modified).to_string());
        line("problem", entry.problem.as_deref().unwrap_or_default());
        if offset == 0 {
            let links = self.links(entry)?;
            line("tags", &listed(entry.tags()));
            line("links", &listed(links.outgoing.iter().map(|entry| entry.path.as_str())));
            line("backlinks", &listed(links.incoming.iter().map(|entry| entry.path.as_str())));
        }
        line("section", section.map_or("", |section| &section[..section.floor_char_boundary(300)]));
        line("omitted", if has_blobs { "embedded image or drawing data, shown as …" } else { "" });
        if body.len() < rest.len() {
            let next = offset + body.chars().count();
            line(
                "more",
                &format!(
                    "characters {offset} to {next} of {total}; call again with offset={next}, or ask for a section"
                ),
            );
        }
        if header.len() > LONGEST_HEADER {
            bail!("the path of this document is too long to serve");
        }
        Ok(Page { path: entry.path.clone(), text: [&header, "\n", body].concat() })
    }
}

fn listed<'a>(items: impl Iterator<Item = &'a str>) -> String {
    let (mut list, mut left_out) = (String::new(), 0);
    for item in items {
        if list.len() + item.len() > LONGEST_LIST {
            left_out += 1;
        } else {
            list.extend([if list.is_empty() { "" } else { ", " }, item]);
        }
    }
    if left_out > 0 { format!("{list} and {left_out} more") } else { list }
}
