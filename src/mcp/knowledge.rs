//! Searching, reading and browsing.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::LONGEST_REPLY;
use super::arguments::{Count, given};
use super::tool::{Effect, Reply, Tool, json};
use crate::accounts::Access;
use crate::documents::{Documents, Filter, TopicsRequest, parse_moment};
use crate::library::Library;
use crate::paths::DocPath;
use crate::search::{self, Answer, Mode};

/// In bytes.
const LONGEST_CUT_PASSAGE: usize = 2400;
const SHORTEST_CUT_PASSAGE: usize = 200;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "search_knowledge",
            Effect::Reads,
            "Search the user's own notes and documents (clients, projects, machines, decisions, style; French and English) by \
             words and meaning. Use it unprompted before answering or drafting anything for this user. Returns passages, best first.",
            search_knowledge,
        )
        .always_loaded(),
        Tool::new(
            "get_document",
            Effect::Reads,
            "Read one of the user's documents, or one section, with its version, tags, links and backlinks.",
            get_document,
        ),
        Tool::new("list_topics", Effect::Reads, "See what the user's knowledge base holds: folders, tags, titles, headings.", list_topics),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchArguments {
    /// A question or key words; "exact phrase", -exclude, prefix*. Empty with a filter lists the newest notes.
    #[serde(default)]
    query: String,
    /// 1 to 50, default 10
    limit: Option<Count>,
    folder: Option<String>,
    tag: Option<String>,
    /// A date (2027-01-31) or an age (7d)
    modified_after: Option<String>,
    /// Front matter values, such as {"status":"active"}
    properties: Option<serde_json::Map<String, Value>>,
    mode: Option<Mode>,
}

fn filter(folder: &Option<String>, tag: &Option<String>) -> Result<Filter> {
    let folder = DocPath::parse(given(folder).unwrap_or_default().trim_start_matches('/'))?;
    Ok(Filter { folder, tag: given(tag).map(Into::into), ..Filter::default() })
}

fn search_knowledge(library: &Library, access: &Access, arguments: SearchArguments) -> Result<Reply> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let alternatives =
        |value: Value| value.as_array().map_or_else(|| vec![text(&value)], |items| items.iter().map(text).collect());
    let filter = Filter {
        modified_after: given(&arguments.modified_after).map(parse_moment).transpose()?,
        properties: arguments.properties.into_iter().flatten().map(|(key, value)| (key, alternatives(value))).collect(),
        ..filter(&arguments.folder, &arguments.tag)?
    };
    let limit = arguments.limit.map_or(10, |limit| limit.0);
    let request = search::Request {
        limit,
        mode: arguments.mode.unwrap_or_default(),
        ..search::Request::new(&arguments.query, filter)
    };
    fitted(library.search(access, &request)?)
}

/// Shortens the passages, then the list, until the reply is within its limit.
fn fitted(mut answer: Answer) -> Result<Reply> {
    let mut longest = LONGEST_CUT_PASSAGE;
    loop {
        let reply = json(&answer)?;
        if reply.fits() || answer.results.is_empty() {
            return Ok(reply);
        }
        if longest == LONGEST_CUT_PASSAGE {
            answer.add_note(
                "The passages are cut to fit one reply; lower limit, or use get_document, to read them whole.",
            );
        }
        if longest < SHORTEST_CUT_PASSAGE {
            answer.results.pop();
        } else {
            answer.results.iter_mut().for_each(|hit| hit.passage = answer.highlighter.excerpt(&hit.passage, longest));
            longest = longest.min(LONGEST_REPLY / answer.results.len()) * 3 / 4;
        }
    }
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
    let offset = arguments.offset.map_or(0, |offset| offset.0);
    Ok(Reply::text(library.read(access, &arguments.name, given(&arguments.section), offset)?.text))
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
    let topics = Documents::open(&library.index, access)?.topics(&request)?;
    library.activity.record(
        access,
        "list",
        request.filter.folder.as_str(),
        topics.documents.iter().map(|topic| &topic.path),
    );
    json(topics)
}
