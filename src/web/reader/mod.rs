//! One document, rendered, with its outline and its neighbours.

pub mod body;
pub mod linking;
pub mod parts;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use askama::Template;
use axum::extract::{Path, Query};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use foundation::clock::at;
use index::Entry;
use index::documents::Documents;
use index::format::Format;
use jiff::Timestamp;
use library::notes::Tick;
use serde::Deserialize;
use text::markdown::{Link, TaskState, without_blobs};
use theme::markdown::{self, Dialect, Heading, Marked, Options, Rendered, Role, anchor};
use theme::{Language, render};

use self::body::Place;
use self::linking::{Linker, dialect_of};
use self::parts::Pager;
use super::visit::Visit;
use super::{files, links};

const MOST_LISTED: usize = 200;
const MOST_RELATED: usize = 5;
const DEEPEST_IN_OUTLINE: usize = 3;
/// The page shows these in their own way.
const SHOWN_ELSEWHERE: [&str; 3] = ["title", "tags", "tag"];

#[derive(Template)]
#[template(path = "reader.html")]
struct ReaderPage<'a> {
    lang: Language,
    visit: &'a Visit,
    entry: &'a Entry,
    version: &'a str,
    modified: Timestamp,
    /// That of the heading which it stands for, unless a heading of the text has it.
    title_id: Option<String>,
    /// These three hold HTML.
    title: String,
    properties: BTreeMap<String, Vec<String>>,
    html: String,
    format: Option<Format>,
    is_writable: bool,
    outline: Vec<Heading>,
    backlinks: Vec<&'a Arc<Entry>>,
    related: Vec<Arc<Entry>>,
    pager: Pager,
}

fn properties(
    linker: &mut Linker,
    documents: &Documents,
    entry: &Entry,
    options: Options,
) -> Result<BTreeMap<String, Vec<String>>> {
    let metadata = documents.view.metadata(entry)?;
    let mut properties = BTreeMap::<String, Vec<String>>::new();
    for (key, value) in metadata.properties.into_iter().take(MOST_LISTED) {
        if SHOWN_ELSEWHERE.contains(&key.as_str()) {
            continue;
        }
        // YAML reads an unquoted `[[Target]]` as a list in a list.
        let was_a_link = || {
            let link = value.split('|').next().and_then(|target| Link::read(target, true));
            link.is_some_and(|link| metadata.links.contains(&link))
        };
        let html = if options.dialect == Dialect::Standard {
            markdown::render_plain(&value, options)
        } else if ["[[", "](", "{{"].iter().any(|markup| value.contains(markup))
            || value.split(' ').any(|word| word.len() > 1 && word.starts_with('#'))
        {
            linker.render(&entry.path, &value, options).html
        } else if was_a_link() {
            linker.render(&entry.path, &format!("[[{value}]]"), options).html
        } else {
            markdown::render_plain(&value, options)
        };
        properties.entry(key).or_default().push(html);
    }
    Ok(properties)
}

fn draw(visit: &Visit, documents: &Documents, entry: &Entry, place: &Place) -> Result<Response> {
    let (library, path) = (visit.library(), &entry.path);
    let content = library.read(documents, entry)?;
    let (whole, format, marked) = (without_blobs(&content.text), Format::of(path), Marked::new(&place.mark));
    let (dialect, is_plain) = (dialect_of(path, &whole), format == Some(Format::Text));
    let parts = parts::cut(&whole, if is_plain { 0 } else { body::start(&whole, &entry.title, dialect) });
    let focus = place.focus(&whole, &marked);
    let wanted = focus.or_else(|| (parts.len() > 1).then(|| place.target(&whole))?);
    let holding = wanted.map(|wanted| parts.partition_point(|part| part.place.start <= wanted));
    let pager = Pager::new(place.part.or(holding), parts.len(), "?");
    let part = &parts[pager.part - 1];

    let lines_in = |text: &str| memchr::memchr_iter(b'\n', text.as_bytes()).count();
    let opening = if is_plain { "" } else { part.opening };
    let text = [opening, &whole[part.place.clone()]].concat();
    let is_writable = library.notes().check_writable(&visit.access, path, path).is_ok();
    let first_line = lines_in(&whole[..part.place.start]) - lines_in(opening);
    let around = Options { dialect, role: Role::Embedded { number: 0 }, marked: Some(&marked), focus: None };
    let options = Options {
        role: if is_writable { Role::Tickable { first_line } } else { Role::Page },
        // A hit in the title or the properties opens at the top.
        focus: focus.filter(|focus| part.place.contains(focus)).map(|focus| lines_in(&whole[..focus]) - first_line),
        ..around
    };
    let mut linker = Linker::new(visit, documents, (parts.len() == 1).then_some(path));
    let Rendered { html, headings: mut outline } = match is_plain {
        true => Rendered { html: markdown::render_plain(&text, options), headings: Vec::new() },
        false => linker.render(path, &text, options),
    };
    let properties = properties(&mut linker, documents, entry, around)?;
    for other in BTreeSet::from_iter(&linker.embedded).into_iter().filter(|other| *other != path) {
        library.activity.record(&visit.access, "read", other.as_str(), [other]);
    }

    let title_id = Some(anchor(&entry.title)).filter(|id| outline.iter().all(|heading| heading.id != *id));
    outline.retain(|heading| heading.level <= DEEPEST_IN_OUTLINE && !heading.text.trim().is_empty());
    outline.truncate(MOST_LISTED);
    let backlinks = documents.links(entry)?.incoming;
    let mut related = search::related(&documents.view, entry)?;
    related.retain(|other| backlinks.iter().all(|source| source.id != other.id));
    related.truncate(MOST_RELATED);
    Ok(render(&ReaderPage {
        lang: visit.lang,
        visit,
        entry,
        version: &content.version,
        modified: at(entry.modified),
        title_id,
        title: markdown::render_plain(&entry.title, around),
        properties,
        html,
        format,
        is_writable,
        outline,
        backlinks,
        related,
        pager,
    }))
}

pub async fn show(
    Extension(visit): Extension<Visit>,
    Path(path): Path<String>,
    Query(place): Query<Place>,
) -> Response {
    visit
        .answer(move |visit| {
            let (path, documents) =
                (visit.visible_path(&path)?, Documents::open(&visit.library().index, &visit.access)?);
            match documents.view.at(&path) {
                Some(entry) => draw(visit, &documents, entry, &place),
                None => {
                    let moved =
                        visit.library().notes().moved_to(&visit.access, &path)?.context(visit.no_such_document())?;
                    Ok(Redirect::to(&links::reader(&moved)).into_response())
                }
            }
        })
        .await
}

#[derive(Deserialize)]
pub struct Ticked {
    line: usize,
    text: String,
    version: String,
    done: bool,
}

/// Replies with the note's new version, or with nothing if it holds changes that the page does not show.
pub async fn tick(Extension(visit): Extension<Visit>, Path(path): Path<String>, Form(form): Form<Ticked>) -> Response {
    visit
        .answer(move |visit| {
            let state = if form.done { TaskState::Done } else { TaskState::Open };
            let tick = Tick { line: form.line, version: &form.version, text: &form.text, state };
            let version = visit.library().notes().tick(&visit.access, &visit.visible_path(&path)?, &tick)?;
            Ok(version.unwrap_or_default())
        })
        .await
}
