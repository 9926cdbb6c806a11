//! One document, rendered, with its outline and its backlinks.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use askama::Template;
use axum::Extension;
use axum::extract::{Path, Query};
use axum::response::Response;
use foundation::clock::at;
use foundation::paths::DocPath;
use index::Entry;
use index::documents::Documents;
use index::format::Format;
use jiff::Timestamp;
use serde::Deserialize;
use text::markdown::{Link, as_meant, display_options, front_matter_length, without_blobs};
use theme::markdown::{self, Heading, Reference, Target, anchor, anchor_of};
use theme::{Language, render};

use super::visit::Visit;
use super::{links, parts};

const MOST_LISTED: usize = 200;
const DEEPEST_IN_OUTLINE: usize = 3;
/// The page shows these in their own way.
const SHOWN_ELSEWHERE: [&str; 3] = ["title", "tags", "tag"];

/// Which part of a long document to show: by its number, or the one that holds a line or a heading.
#[derive(Deserialize)]
pub struct Place {
    part: Option<usize>,
    line: Option<usize>,
    heading: Option<String>,
}

#[derive(Template)]
#[template(path = "reader.html")]
struct ReaderPage<'a> {
    lang: Language,
    visit: &'a Visit,
    entry: &'a Entry,
    modified: Timestamp,
    properties: BTreeMap<String, Vec<String>>,
    has_history: bool,
    /// Plain text has no `html`.
    text: &'a str,
    html: Option<String>,
    outline: Vec<Heading>,
    backlinks: Vec<&'a Arc<Entry>>,
    /// From 1.
    part: usize,
    parts: usize,
}

impl Place {
    fn start_of_line(&self, text: &str) -> Option<usize> {
        // Lines count from 1, so the first line feed opens line 2.
        memchr::memchr_iter(b'\n', text.as_bytes()).nth(self.line?.checked_sub(2)?).map(|end| end + 1)
    }

    fn start_of_heading(&self, text: &str) -> Option<usize> {
        let wanted = self.heading.as_ref()?;
        let mut starts = memchr::memmem::find_iter(text.as_bytes(), "\n#").map(|at| at + 1);
        starts.find(|start| text[*start..].lines().next().is_some_and(|line| anchor(line) == *wanted))
    }
}

fn follow(documents: &Documents, source: &DocPath, reference: &Reference) -> Option<Target> {
    let link = Link::read(reference.destination, reference.wiki)?;
    if Format::of(&DocPath::default().child(&link.target)) == Some(Format::Image) {
        return documents.follow_image(source, &link).map(|path| Target::Image(links::image(&path)));
    }
    let entry = documents.follow(source, &link).ok()??;
    let heading = anchor_of(reference.destination).unwrap_or_default();
    Some(Target::Page(links::with_query(&links::reader(&entry.path), &[("heading", &heading)])))
}

fn draw(visit: &Visit, path: &str, place: &Place) -> Result<Response> {
    let library = visit.library();
    let documents = Documents::open(&library.index, &visit.access)?;
    let entry =
        DocPath::parse(path).ok().and_then(|path| documents.view.at(&path)).context(visit.no_such_document())?;
    let content = library.read(&documents, entry)?;
    let whole = without_blobs(&content.text);
    let plain = Format::of(&entry.path) == Some(Format::Text);
    let parts = parts::cut(&whole, if plain { 0 } else { front_matter_length(&whole) });
    let focus = place.start_of_line(&whole);
    let wanted = focus.or_else(|| (parts.len() > 1).then(|| place.start_of_heading(&whole))?);
    let holding = wanted.map(|wanted| parts.partition_point(|part| part.place.start <= wanted));
    let number = place.part.or(holding).unwrap_or(1).clamp(1, parts.len());
    let part = &parts[number - 1];
    let mut text = &whole[part.place.clone()];
    // The page has the title already.
    if let Some((first, rest)) = text.trim_start().split_once('\n')
        && !plain
        && first.strip_prefix("# ").is_some_and(|heading| heading.trim() == &*entry.title)
    {
        text = rest;
    }
    let focus =
        focus.and_then(|focus| focus.checked_sub(part.place.end - text.len())).map(|focus| focus + part.opening.len());
    let mut targets = foldhash::HashMap::default();
    let follow = |reference: &Reference| {
        let known = targets.entry((reference.destination.to_owned(), reference.wiki));
        known.or_insert_with(|| follow(&documents, &entry.path, reference)).clone()
    };
    let rendered = (!plain)
        .then(|| markdown::render(&as_meant(&[part.opening, text].concat()), display_options(text), focus, follow));
    let (html, outline) = rendered.map(|rendered| (rendered.html, rendered.headings)).unzip();

    let mut properties = BTreeMap::<String, Vec<String>>::new();
    for (key, value) in documents.view.metadata(entry)?.properties.into_iter().take(MOST_LISTED) {
        if !SHOWN_ELSEWHERE.contains(&key.as_str()) {
            properties.entry(key).or_default().push(value);
        }
    }
    let outline = outline
        .into_iter()
        .flatten()
        .filter(|heading| heading.level <= DEEPEST_IN_OUTLINE && !heading.text.trim().is_empty());
    Ok(render(&ReaderPage {
        lang: visit.lang,
        visit,
        entry,
        modified: at(entry.modified),
        properties,
        has_history: Format::of(&entry.path) == Some(Format::Markdown),
        text,
        html,
        outline: outline.take(MOST_LISTED).collect(),
        backlinks: documents.links(entry)?.incoming,
        part: number,
        parts: parts.len(),
    }))
}

pub async fn show(
    Extension(visit): Extension<Visit>,
    Path(path): Path<String>,
    Query(place): Query<Place>,
) -> Response {
    visit.answer(move |visit| draw(visit, &path, &place)).await
}
