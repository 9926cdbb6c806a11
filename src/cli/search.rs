use anyhow::{Context, Result};
use client::Server;
use foundation::access::Access;
use foundation::config::Settings;
use foundation::paths::DocPath;
use index::documents::{Bound, Filter, parse_day, parse_moment};
use jiff::civil::Date;
use library::Library;
use search::{Hit, Mode, Request, Sort};
use serde::{Deserialize, Serialize};

use super::output::{self, line};
use crate::daemon::control::{Operation, perform};
use crate::mcp::SearchReply;

#[derive(clap::Args)]
pub struct Arguments {
    /// A question or key words; "exact phrase", -exclude and prefix* work within quotes
    query: Vec<String>,
    /// How many passages [default: as few as answer]
    #[arg(long)]
    limit: Option<usize>,
    /// Only within this folder
    #[arg(long, value_name = "PATH")]
    folder: Option<DocPath>,
    /// Only notes with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Only notes changed since this date, or within this age, such as 7d
    #[arg(long, value_name = "WHEN", value_parser = parse_moment)]
    modified_after: Option<jiff::Timestamp>,
    /// Only passages dated on or after this day, month or age
    #[arg(long, value_name = "WHEN", value_parser = |typed: &str| parse_day(typed, Bound::After))]
    after: Option<Date>,
    /// Only passages dated on or before it
    #[arg(long, value_name = "WHEN", value_parser = |typed: &str| parse_day(typed, Bound::Before))]
    before: Option<Date>,
    /// The best first, or the newest
    #[arg(long, value_enum, default_value = "relevance")]
    sort: Sort,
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

fn tool_arguments(Request { query, limit, sort, mode, filter, .. }: &Request) -> serde_json::Value {
    let mut arguments = serde_json::json!({
        "query": query, "limit": limit, "mode": mode, "folder": filter.folder, "tag": filter.tag,
        "modified_after": filter.modified_after, "properties": filter.properties,
        "after": filter.after, "before": filter.before,
    });
    // A server that is not upgraded yet refuses an argument that it does not know, unless it is null.
    if *sort != Sort::Relevance {
        arguments["sort"] = serde_json::json!(sort);
    }
    arguments
}

/// In brackets, or nothing.
fn remarks(hit: &Hit) -> String {
    let mut remarks: Vec<String> = hit.date.iter().map(Date::to_string).collect();
    remarks.extend(hit.source.map(|source| format!("{source:?}").to_lowercase()));
    remarks.extend(hit.ocr.then(|| "read by OCR".into()));
    match &hit.superseded_by {
        Some(successor) => remarks.push(format!("superseded by {successor}")),
        None if hit.superseded => remarks.push("superseded".into()),
        None => {}
    }
    remarks.extend(hit.other_versions.iter().map(|version| format!("also {version}")));
    remarks.extend(hit.more_rows.map(|count| format!("{count} more rows")));
    if remarks.is_empty() { String::new() } else { format!("  ({})", remarks.join(", ")) }
}

pub fn run(settings: &Settings, paired: Option<Server>, arguments: Arguments) -> Result<()> {
    let Arguments { query, limit, folder, tag, modified_after, after, before, sort, properties, mode, json } =
        arguments;
    let mut filter =
        Filter { folder: folder.unwrap_or_default(), tag, modified_after, after, before, ..Filter::default() };
    for property in &properties {
        let (key, value) =
            property.split_once('=').with_context(|| format!("--property {property:?} is not KEY=VALUE"))?;
        filter.properties.entry(key.into()).or_default().push(value.into());
    }
    let request = Request { limit, sort, mode, ..Request::new(&query.join(" "), filter) };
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
            "{}:{}  {}{}",
            hit.path,
            hit.lines[0],
            if hit.heading.is_empty() { &hit.title } else { hit.heading.as_str() },
            remarks(hit)
        ))?;
        hit.passage.lines().filter(|text| !text.trim().is_empty()).try_for_each(|text| line(format!("    {text}")))?;
        line("")?;
    }
    if !answer.note.is_empty() {
        eprintln!("{}", output::printable(&answer.note));
    }
    Ok(())
}
