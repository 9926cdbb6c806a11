//! Searching, and the wording of its answers.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use foundation::access::Access;
use foundation::reply_limit::ReplyLimit;
use index::documents::{Bound, Filter, parse_moment};
use library::Library;
use schemars::JsonSchema;
use search::{Answer, Doubt, Hit, Mode, Notice, Sort};
use serde::{Deserialize, Serialize};

use super::arguments::{Count, filter, given};
use super::tool::{Effect, Reply, Tool, json};
use super::{filters, tasks};

/// In bytes.
const LONGEST_CUT_PASSAGE: usize = 2400;
const SHORTEST_CUT_PASSAGE: usize = 200;

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::fitting(
            "search_knowledge",
            Effect::Reads,
            "Search the user's own notes and documents (clients, projects, machines, decisions, style; French and English) by \
             words and meaning. Use it unprompted before answering or drafting anything for this user. Returns dated passages, best first; weak=true means that the notes probably hold no answer.",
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
    /// 1 to 50; by default as few as answer
    limit: Option<Count>,
    folder: Option<String>,
    tag: Option<String>,
    /// A date (2027-01-31) or an age (7d)
    modified_after: Option<String>,
    /// Front matter values, such as ["status=active"]; repeat a key for any of its values
    #[schemars(with = "Option<Vec<String>>")]
    properties: Option<serde_json::Value>,
    mode: Option<Mode>,
    /// By a passage's own date, inclusive: 2027-01-31, 2027-01, 7d
    after: Option<String>,
    before: Option<String>,
    sort: Option<Sort>,
    /// Lists the checkboxes in notes instead
    tasks: Option<tasks::State>,
    /// next_cursor of tasks
    cursor: Option<String>,
}

fn search_knowledge(
    library: &Library,
    access: &Access,
    arguments: SearchArguments,
    reply_limit: ReplyLimit,
) -> Result<Reply> {
    let filter = Filter {
        modified_after: given(&arguments.modified_after).map(parse_moment).transpose()?,
        after: filters::day(&arguments.after, Bound::After)?,
        before: filters::day(&arguments.before, Bound::Before)?,
        properties: filters::properties(arguments.properties)?,
        ..filter(&arguments.folder, &arguments.tag)?
    };
    let filter = filters::checked(library, access, filter)?;
    if let Some(state) = arguments.tasks {
        let (cursor, limit) = (given(&arguments.cursor), arguments.limit.map(|limit| limit.0));
        return tasks::list_tasks(
            library,
            access,
            &filter,
            &arguments.query,
            state,
            tasks::Paging { cursor, limit, reply_limit },
        );
    }
    ensure!(given(&arguments.cursor).is_none(), "cursor goes with tasks; to see more passages, raise limit");
    let request = search::Request {
        limit: arguments.limit.map(|limit| limit.0),
        sort: arguments.sort.unwrap_or_default(),
        mode: arguments.mode.unwrap_or_default(),
        ..search::Request::new(&arguments.query, filter)
    };
    fitted(library.search(access, &request)?, reply_limit)
}

#[derive(Serialize, Deserialize)]
pub struct SearchReply {
    pub results: Vec<Hit>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub weak: bool,
    /// Typed word to the one that was searched in its place.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub corrected: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
}

impl From<Answer> for SearchReply {
    fn from(answer: Answer) -> Self {
        let mut notes: Vec<String> = answer.notices.iter().map(worded).collect();
        if let Some(hit) = answer.hits.iter().find(|hit| hit.more_rows.is_some()) {
            notes.push(format!("More rows match in {}; add words to narrow them, or use get_document.", hit.path));
        }
        let note = notes.join(" ");
        Self { weak: answer.is_weak(), results: answer.hits, corrected: answer.corrected, note }
    }
}

fn worded(notice: &Notice) -> String {
    match notice {
        Notice::NothingIndexed => "No document is indexed yet.".into(),
        Notice::NothingPassesFilters(misses) => filters::nothing_passes(misses),
        Notice::NothingFound => "Nothing relevant was found. Try other words, or the other language.".into(),
        Notice::Weak(Doubt::Unmentioned { names, is_filtered }) => {
            let which = if *is_filtered { " that passes the filters" } else { "" };
            format!("No document{which} mentions {}.", names.join(" or "))
        }
        Notice::Weak(Doubt::NothingClose) => "These are weak matches: the notes may hold nothing on this.".into(),
        Notice::WordsAlone => "Search by meaning is off or not ready, so words alone were used.".into(),
        Notice::StillEmbedding => {
            "Search by meaning is still being prepared, so some notes were searched by words alone.".into()
        }
        Notice::Importing => "Indexing is under way, so some documents are not searchable yet.".into(),
    }
}

/// Shortens the passages, then the list, until the reply is within its limit.
fn fitted(mut answer: Answer, limit: ReplyLimit) -> Result<Reply> {
    let highlighter = std::mem::take(&mut answer.highlighter);
    let (mut worded, mut longest) = (SearchReply::from(answer), LONGEST_CUT_PASSAGE);
    loop {
        let reply = json(&worded)?;
        if reply.fits(limit) || worded.results.is_empty() {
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
            longest = longest.min(limit.bytes() / worded.results.len()) * 3 / 4;
        }
    }
}
