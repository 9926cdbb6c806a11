//! Reading and browsing.

use std::fmt::Write;

use anyhow::{Result, ensure};
use foundation::access::Access;
use foundation::clock;
use foundation::paths::DocPath;
use index::Entry;
use index::documents::{Documents, PAGE_CHARS, Page, Topics, TopicsRequest};
use library::Library;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::{Count, filter, given};
use super::tool::{Effect, LONGEST_REPLY, Reply, Tool, json};

/// In bytes.
const LONGEST_HEADER: usize = LONGEST_REPLY - PAGE_CHARS;
const LONGEST_LIST: usize = 1500;
const LONGEST_SECTION_NAME: usize = 300;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "get_document",
            Effect::Reads,
            "Read one of the user's documents, or one section, with its version, tags, links and backlinks.",
            get_document,
        ),
        Tool::new(
            "list_topics",
            Effect::Reads,
            "See what the user's knowledge base holds: folders, tags, titles, headings.",
            list_topics,
        ),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetArguments {
    /// A path, file name, title, alias or [[wikilink]]
    #[serde(alias = "path")]
    name: String,
    /// A heading, a trail (A > B), or Page 3, Slide 2, Sheet: Name
    section: Option<String>,
    /// Where to go on in a long document
    offset: Option<Count>,
}

fn get_document(library: &Library, access: &Access, arguments: GetArguments) -> Result<Reply> {
    let documents = Documents::open(&library.index, access)?;
    let (entry, linked_section) = documents.resolve(&arguments.name)?;
    let (section, offset) =
        (given(&arguments.section).or(linked_section), arguments.offset.map_or(0, |offset| offset.0));
    let page = library.read(&documents, entry)?.page(section, offset, PAGE_CHARS)?;
    Ok(Reply::text([&header(&documents, entry, section, offset, &page)?, "\n", &page.text].concat()))
}

/// `key: value` lines.
fn header(documents: &Documents, entry: &Entry, section: Option<&str>, offset: usize, page: &Page) -> Result<String> {
    let mut header = String::new();
    let mut line = |key: &str, value: &str| {
        if !value.is_empty() {
            let _ = writeln!(header, "{key}: {}", value.replace(char::is_control, " "));
        }
    };
    line("path", entry.path.as_str());
    line("version", &page.version.to_string());
    line("title", &entry.title);
    line("modified", &clock::at(entry.modified).to_string());
    line("problem", entry.problem.as_deref().unwrap_or_default());
    if offset == 0 {
        let links = documents.links(entry)?;
        line("tags", &listed(entry.tags()));
        line("links", &listed(links.outgoing.iter().map(|entry| entry.path.as_str())));
        line("backlinks", &listed(links.incoming.iter().map(|entry| entry.path.as_str())));
    }
    if let Some(section) = section {
        line("section", &section[..section.floor_char_boundary(LONGEST_SECTION_NAME)]);
    }
    if page.has_blobs {
        line("omitted", "embedded image or drawing data, shown as …");
    }
    if let Some(next) = page.next_offset {
        let total = page.total;
        line(
            "more",
            &format!("characters {offset} to {next} of {total}; call again with offset={next}, or ask for a section"),
        );
    }
    ensure!(header.len() <= LONGEST_HEADER, "the path of this document is too long to serve");
    Ok(header)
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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TopicsArguments {
    folder: Option<String>,
    tag: Option<String>,
    /// next_cursor of the page before
    cursor: Option<String>,
}

fn list_topics(library: &Library, access: &Access, arguments: TopicsArguments) -> Result<Reply> {
    let request = TopicsRequest {
        filter: filter(&arguments.folder, &arguments.tag)?,
        cursor: given(&arguments.cursor).map(DocPath::parse).transpose()?,
    };
    let topics = library.topics(access, &request)?;
    let Topics { total_documents, folders_left_out, tags_left_out, .. } = topics;
    let note = if total_documents == 0 && !request.filter.is_empty() {
        Some("No document is in this folder or has this tag; call again with neither to see what exists.".into())
    } else if folders_left_out + tags_left_out > 0 {
        Some(format!(
            "{folders_left_out} smaller folders and {tags_left_out} tags are left out; narrow with folder or tag."
        ))
    } else {
        None
    };
    json(TopicsReply { topics, note })
}

#[derive(Serialize)]
struct TopicsReply {
    #[serde(flatten)]
    topics: Topics,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}
