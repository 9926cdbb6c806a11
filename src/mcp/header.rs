//! The `key: value` lines above a document's text.

use std::fmt::Write;

use anyhow::Result;
use foundation::clock;
use index::Entry;
use index::documents::{Documents, Page};

/// In bytes.
const LONGEST_SECTION_NAME: usize = 300;
/// What the keys, the version, the dates and the advice take.
const FIXED_BYTES: usize = 500;
/// A shorter page is not worth a call.
pub const SHORTEST_PAGE: usize = 1000;

pub const PATH_TOO_LONG: &str = "the path of this document is too long to serve";

pub struct Header<'a> {
    pub entry: &'a Entry,
    pub section: Option<&'a str>,
    pub offset: usize,
    /// In bytes, of the tags, of the links and of the backlinks.
    pub longest_list: usize,
}

impl Header<'_> {
    /// In bytes: what it may take, whatever the page.
    pub fn longest(&self) -> usize {
        let Entry { path, title, problem, .. } = self.entry;
        let texts = path.as_str().len() + title.len() + problem.as_deref().map_or(0, str::len);
        FIXED_BYTES + texts + self.section.map_or(0, |_| LONGEST_SECTION_NAME) + 3 * self.longest_list
    }

    /// What it leaves of `room` bytes, if that is enough for a page.
    pub fn room_for_text(&self, room: usize) -> Option<usize> {
        room.checked_sub(self.longest()).filter(|left| *left >= SHORTEST_PAGE)
    }

    pub fn written(&self, documents: &Documents, page: &Page) -> Result<String> {
        let Self { entry, section, offset, longest_list } = *self;
        let mut header = String::new();
        let mut line = |key: &str, value: &str| push_line(&mut header, key, value);
        line("path", entry.path.as_str());
        line("version", &page.version.to_string());
        line("title", &entry.title);
        line("date", &documents.date(entry).map(|date| date.to_string()).unwrap_or_default());
        line("modified", &clock::at(entry.modified).to_string());
        line("problem", entry.problem.as_deref().unwrap_or_default());
        if offset == 0 {
            let links = documents.links(entry)?;
            line("tags", &listed(entry.tags(), longest_list));
            line("links", &listed(links.outgoing.iter().map(|entry| entry.path.as_str()), longest_list));
            line("backlinks", &listed(links.incoming.iter().map(|entry| entry.path.as_str()), longest_list));
        }
        if let Some(section) = section {
            line("section", &section[..section.floor_char_boundary(LONGEST_SECTION_NAME)]);
        }
        if page.has_blobs {
            line("omitted", "embedded image or drawing data, shown as …");
        }
        if let Some(next) = page.next_offset {
            let shown = format!("characters {offset} to {next} of {}", page.total);
            line("more", &format!("{shown}; call again with this path and offset={next}, or ask for a section"));
        }
        Ok(header)
    }
}

/// Nothing for an empty value.
pub fn push_line(header: &mut String, key: &str, value: &str) {
    if !value.is_empty() {
        let _ = writeln!(header, "{key}: {}", value.replace(char::is_control, " "));
    }
}

/// As many as fit `longest` bytes, and the number of the others.
pub fn listed<'a>(items: impl Iterator<Item = &'a str>, longest: usize) -> String {
    let (mut list, mut left_out) = (String::new(), 0);
    for item in items {
        if list.len() + item.len() > longest {
            left_out += 1;
        } else {
            list.extend([if list.is_empty() { "" } else { ", " }, item]);
        }
    }
    if left_out > 0 { format!("{list} and {left_out} more") } else { list }
}
