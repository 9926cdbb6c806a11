//! Reading and browsing.

use anyhow::{Context, Result, ensure};
use foundation::access::Access;
use foundation::paths::DocPath;
use foundation::reply_limit::ReplyLimit;
use index::documents::{Documents, Named, Topics, TopicsRequest};
use library::Library;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::{Count, filter, given};
use super::filters::{checked, nothing_passes};
use super::header::{Header, PATH_TOO_LONG};
use super::several::{self, MOST_DOCUMENTS};
use super::tool::{Effect, Reply, Tool, json};

/// In bytes.
const LONGEST_LIST: usize = 1500;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::fitting(
            "get_document",
            Effect::Reads,
            "Read the user's documents: one, a section, several or a folder, with version, tags, links and backlinks.",
            get_document,
        ),
        Tool::fitting(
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
    /// A path, file name, title, alias or [[wikilink]]; or a folder/, read newest first
    #[serde(alias = "path")]
    name: Option<String>,
    /// Several at once
    #[serde(alias = "paths")]
    names: Option<Vec<String>>,
    /// A heading, a trail (A > B), or Page 3, Slide 2, Sheet: Name
    section: Option<String>,
    /// Where to go on, as the reply says
    offset: Option<Count>,
}

fn get_document(library: &Library, access: &Access, arguments: GetArguments, limit: ReplyLimit) -> Result<Reply> {
    let listed = arguments.names.iter().flatten().map(String::as_str).filter(|name| !name.trim().is_empty());
    let names: Vec<&str> = given(&arguments.name).into_iter().chain(listed).collect();
    ensure!(!names.is_empty(), "the name is empty; give a path, a file name, a title or a folder, or several as names");
    ensure!(names.len() <= MOST_DOCUMENTS, "give at most {MOST_DOCUMENTS} names in one call, or their folder");
    let (section, offset) = (given(&arguments.section), arguments.offset.map_or(0, |offset| offset.0));
    let documents = Documents::open(&library.index, access)?;
    let mut named: Vec<_> = names.iter().map(|name| documents.named(name)).collect();
    if let [Err(_)] = named[..] {
        named.remove(0)?;
    }
    let [Ok(Named::Document(entry, linked_section))] = named[..] else {
        return Ok(Reply::text(several::read(library, &documents, named, section, offset, limit)?));
    };
    let section = section.or(linked_section);
    let header = Header { entry, section, offset, longest_list: limit.scaled(LONGEST_LIST) };
    let room = header.room_for_text(limit.bytes()).context(PATH_TOO_LONG)?;
    // It is on the record even if the page is refused: that refusal tells the headings or the length.
    let page = library.read_for(&documents, entry, section)?.page(section, offset, room)?;
    Ok(Reply::text([&header.written(&documents, &page)?, "\n", &page.text].concat()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TopicsArguments {
    folder: Option<String>,
    tag: Option<String>,
    /// next_cursor of the page before
    cursor: Option<String>,
}

fn list_topics(library: &Library, access: &Access, arguments: TopicsArguments, limit: ReplyLimit) -> Result<Reply> {
    let request = TopicsRequest {
        filter: checked(library, access, filter(&arguments.folder, &arguments.tag)?)?,
        cursor: given(&arguments.cursor).map(DocPath::parse).transpose()?,
        limit,
    };
    let topics = library.topics(access, &request)?;
    let Topics { total_documents, folders_left_out, tags_left_out, .. } = topics;
    let note = if total_documents == 0 && !request.filter.is_empty() {
        Some(nothing_passes(&request.filter.near_misses(&library.index.view(access)?)?))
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
