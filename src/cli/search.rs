use anyhow::{Context, Result};
use client::Server;
use foundation::access::Access;
use foundation::config::Settings;
use foundation::paths::DocPath;
use index::documents::{Filter, parse_moment};
use library::Library;
use search::{Mode, Request};
use serde::{Deserialize, Serialize};

use super::output::{self, line};
use crate::daemon::control::{Operation, perform};
use crate::mcp::SearchReply;

#[derive(clap::Args)]
pub struct Arguments {
    /// A question or key words; "exact phrase", -exclude and prefix* work within quotes
    query: Vec<String>,
    /// How many passages
    #[arg(long, default_value_t = 10)]
    limit: usize,
    /// Only within this folder
    #[arg(long, value_name = "PATH")]
    folder: Option<DocPath>,
    /// Only notes with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Only notes changed since this date, or within this age, such as 7d
    #[arg(long, value_name = "WHEN", value_parser = parse_moment)]
    modified_after: Option<jiff::Timestamp>,
    /// Only notes with this front matter value (may be repeated)
    #[arg(long = "property", value_name = "KEY=VALUE")]
    properties: Vec<String>,
    /// Rank by words, by meaning, or both
    #[arg(long, value_enum, default_value = "auto")]
    mode: Mode,
    /// Print JSON, as search_knowledge gives it
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Search(Request);

impl Operation for Search {
    const NAME: &str = "search";
    type Reply = SearchReply;

    fn run(self, library: &Library) -> Result<SearchReply> {
        library.search(&Access::operator(), &self.0).map(SearchReply::from)
    }

    fn run_alone(self, library: &Library) -> Result<SearchReply> {
        eprintln!("The daemon is not running, so this searches by words only.");
        library.index.settle()?;
        self.run(library)
    }
}

fn tool_arguments(Request { query, limit, mode, filter, .. }: &Request) -> serde_json::Value {
    serde_json::json!({
        "query": query, "limit": limit, "mode": mode, "folder": filter.folder, "tag": filter.tag,
        "modified_after": filter.modified_after, "properties": filter.properties,
    })
}

pub fn run(settings: &Settings, paired: Option<Server>, arguments: Arguments) -> Result<()> {
    let Arguments { query, limit, folder, tag, modified_after, properties, mode, json } = arguments;
    let mut filter = Filter { folder: folder.unwrap_or_default(), tag, modified_after, ..Filter::default() };
    for property in &properties {
        let (key, value) =
            property.split_once('=').with_context(|| format!("--property {property:?} is not KEY=VALUE"))?;
        filter.properties.entry(key.into()).or_default().push(value.into());
    }
    let request = Request { limit, mode, ..Request::new(&query.join(" "), filter) };
    let answer = match paired {
        Some(server) => server.call_for("search_knowledge", tool_arguments(&request))?,
        None => perform(settings, Search(request))?,
    };
    if json {
        return output::json(&answer);
    }
    for (typed, meant) in &answer.corrected {
        eprintln!("Searched for {meant:?} in place of {typed:?}.");
    }
    for hit in &answer.results {
        line(format!(
            "{}:{}  {}",
            hit.path,
            hit.lines[0],
            if hit.heading.is_empty() { &hit.title } else { hit.heading.as_str() }
        ))?;
        hit.passage.lines().filter(|text| !text.trim().is_empty()).try_for_each(|text| line(format!("    {text}")))?;
        line("")?;
    }
    if !answer.note.is_empty() {
        eprintln!("{}", output::printable(&answer.note));
    }
    Ok(())
}
