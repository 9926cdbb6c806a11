//! Searching, and the wording of its answers.

use std::collections::BTreeMap;

use anyhow::Result;
use foundation::access::Access;
use index::documents::{Bound, Filter, parse_day, parse_moment};
use library::Library;
use schemars::JsonSchema;
use search::{Answer, Hit, Mode, Notice};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::arguments::{Count, filter, given};
use super::tool::{Effect, LONGEST_REPLY, Reply, Tool, json};
use super::{filters, tasks};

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
    /// By a passage's own date, inclusive: 2027-01-31, 2027-01, 7d
    after: Option<String>,
    before: Option<String>,
    /// Lists the checkboxes in notes instead
    tasks: Option<tasks::State>,
    /// next_cursor of tasks
    cursor: Option<String>,
}

fn search_knowledge(library: &Library, access: &Access, arguments: SearchArguments) -> Result<Reply> {
    let day = |typed: &Option<String>, bound| given(typed).map(|typed| parse_day(typed, bound)).transpose();
    let filter = Filter {
        modified_after: given(&arguments.modified_after).map(parse_moment).transpose()?,
        after: day(&arguments.after, Bound::After)?,
        before: day(&arguments.before, Bound::Before)?,
        properties: filters::properties(arguments.properties)?,
        ..filter(&arguments.folder, &arguments.tag)?
    };
    let filter = filters::checked(library, access, filter)?;
    if let Some(state) = arguments.tasks {
        let (cursor, limit) = (given(&arguments.cursor), arguments.limit.map(|limit| limit.0));
        return tasks::list_tasks(library, access, &filter, &arguments.query, state, cursor, limit);
    }
    let limit = arguments.limit.map_or(10, |limit| limit.0);
    let request = search::Request {
        limit,
        mode: arguments.mode.unwrap_or_default(),
        ..search::Request::new(&arguments.query, filter)
    };
    fitted(library.search(access, &request)?)
}

#[derive(Serialize, Deserialize)]
pub struct SearchReply {
    pub results: Vec<Hit>,
    /// Typed word to the one that was searched in its place.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub corrected: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
}

impl From<Answer> for SearchReply {
    fn from(answer: Answer) -> Self {
        let note = answer.notices.iter().map(worded).collect::<Vec<_>>().join(" ");
        Self { results: answer.hits, corrected: answer.corrected, note }
    }
}

fn worded(notice: &Notice) -> &'static str {
    match notice {
        Notice::NothingIndexed => "No document is indexed yet.",
        Notice::NothingPassesFilters => "No document passes the filters; list_topics shows the folders and tags.",
        Notice::NothingFound => "Nothing relevant was found. Try other words, or the other language.",
        Notice::WeakMatches => "These are weak matches: the notes may hold nothing on this.",
        Notice::WordsAlone => "Search by meaning is off or not ready, so words alone were used.",
        Notice::Importing => "Indexing is under way, so some documents are not searchable yet.",
    }
}

/// Shortens the passages, then the list, until the reply is within its limit.
fn fitted(mut answer: Answer) -> Result<Reply> {
    let highlighter = std::mem::take(&mut answer.highlighter);
    let (mut worded, mut longest) = (SearchReply::from(answer), LONGEST_CUT_PASSAGE);
    loop {
        let reply = json(&worded)?;
        if reply.fits() || worded.results.is_empty() {
            return Ok(reply);
        }
        if longest == LONGEST_CUT_PASSAGE {
            let cut = "The passages are cut to fit one reply; lower limit, or use get_document, to read them whole.";
            worded.note = format!("{} {cut}", worded.note).trim_start().into();
        }
        if longest < SHORTEST_CUT_PASSAGE {
            worded.results.pop();
        } else {
            worded.results.iter_mut().for_each(|hit| hit.passage = highlighter.excerpt(&hit.passage, longest));
            longest = longest.min(LONGEST_REPLY / worded.results.len()) * 3 / 4;
        }
    }
}
